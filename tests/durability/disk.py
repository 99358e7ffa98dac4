"""A disk that fails, by way of faults.c."""
import errno
import random
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness import BINARY, Hub, Site, Tidings, wait_for

from .checks import check_store, is_healthy
from .workload import Workload

FAULTS = {
    "data write fails": ("write", errno.EIO),
    "data write finds no space": ("write", errno.ENOSPC),
    "data write is cut short": ("short", 1000),
    "sync fails": ("sync", errno.EIO),
    "meta page write fails": ("meta", errno.EIO),
}


class Disk:
    """Give `env` to the server."""

    def __init__(self, folder: Path) -> None:
        self._orders = folder / "faults"
        library = BINARY.parent / "tests" / "durability" / "libfaults.so"
        assert library.exists(), f"{library} has not been built"
        self.env = {"LD_PRELOAD": str(library), "FAULTS_FILE": str(self._orders)}

    @contextmanager
    def fault(self, step: str, value: int, period: int = 1) -> Iterator[None]:
        self._orders.write_text(f"{step} {value} {period}")
        try:
            yield
        finally:
            self._orders.unlink()


def fail_repeatedly(tidings: Tidings, disk: Disk, site: Site, hub: Hub, seed: int, spells: int) -> str:
    """In each spell some or all calls of one kind fail. Some spells end in a kill."""
    chance = random.Random(seed)
    faults = chance.sample(list(FAULTS.values()), len(FAULTS))
    with Workload(tidings, site, hub, seed) as workload:
        for spell in range(spells):
            goal = workload.counts["refused"] + chance.randint(3, 10)
            with disk.fault(*faults[spell % len(faults)], period=chance.choice([1, 2, 7])):
                workload.wait_until(lambda: workload.counts["refused"] >= goal)
                if chance.random() < 0.3:
                    tidings.kill()
                    check_store(tidings)
                    tidings.start()
            workload.wait_for_progress(5)
        wait_for(lambda: is_healthy(tidings))
        workload.wait_for_every_kind_of_work()
    check_store(tidings)
    return f"{spells:,} spells of faults: {workload.verify()}"
