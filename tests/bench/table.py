"""The results, as Markdown."""
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Line:
    """The targets bound the ratio of `ours` to `theirs`, except `under`, which bounds `ours` itself."""
    work: str
    unit: str
    ours: float
    beside: str = ""
    theirs: float | None = None
    least: float | None = None
    most: float | None = None
    under: float | None = None

    def cells(self) -> list[str]:
        ratio = self.ours / self.theirs if self.theirs else None
        target, met = "", None
        if self.under is not None:
            target, met = f"under {self.under:g} {self.unit}", self.ours < self.under
        elif ratio is not None and self.least is not None:
            target, met = f"at least {self.least:g}", ratio >= self.least
        elif ratio is not None and self.most is not None:
            target, met = f"at most {self.most:.3g}", ratio <= self.most
        theirs = "" if self.theirs is None else f"{self.beside}: {figure(self.theirs)} {self.unit}"
        verdict = {None: "", True: "yes", False: "**no**"}[met]
        return [self.work, f"{figure(self.ours)} {self.unit}", theirs,
                "" if ratio is None else figure(ratio), target, verdict]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(lines: list[Line]) -> str:
    rows = [["work", "tidings", "beside", "ratio", "target", "met"], ["---"] * 6]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows + [line.cells() for line in lines])


def hardware(folder: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = subprocess.check_output(["df", "--output=fstype", folder], text=True).split()[-1]
    return (f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()}), "
            f"{memory:.0f} GiB, {file_system}, {platform.freedesktop_os_release()['PRETTY_NAME']}, "
            f"Linux {platform.release().split('-')[0]}. "
            f"The load average before the run was {os.getloadavg()[0]:.1f}.")
