"""A virtual machine with Debian and real systemd, which runs one program of guest/ at each boot.

It has no network. The program reports over a serial port, and finds its files in /trial.
"""
import compileall
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Mapping

from harness import ROOT

LONGEST_RUN_S = 1800


def _accelerators() -> list[str]:
    """qemu takes the first that it can open.

    Without the processor's help, a KVM such as PVM opens too, but Debian's kernel then hangs.
    """
    has_help = {"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split())
    return ["-accel", "kvm", "-accel", "tcg"] if has_help else ["-accel", "tcg"]


class Machine:
    """Its disk lasts from one boot to the next."""

    def __init__(self, folder: Path, system: Path, program: str, files: Mapping[str, Path]) -> None:
        self.folder, self.system = folder, system
        self.last_lines: list[str] = []  # whole ones that were still unread at the last cut
        subprocess.run(["cp", "--sparse=always", system / "root.img", folder], check=True)
        trial = folder / "trial"
        shutil.copytree(ROOT / "tests" / "harness", trial / "harness")
        shutil.copytree(Path(__file__).parent / "guest", trial / "guest")
        compileall.compile_dir(trial, quiet=1)
        for name, path in files.items():
            shutil.copy(path, trial / name)
        (trial / "run").write_text(f"#!/bin/sh\ncd /trial && exec python3 -u -m guest.{program}\n")
        (trial / "run").chmod(0o755)
        subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", trial, folder / "trial.img", "64M"], check=True,
                       stdout=subprocess.DEVNULL)

    @contextmanager
    def boot(self) -> Iterator[Iterator[str]]:
        """Gives the lines that the program prints. The end of the block cuts the power."""
        command = [
            "qemu-system-x86_64", *_accelerators(), "-m", "1G", "-nodefaults", "-no-reboot",
            "-display", "none", "-nic", "none", "-device", "virtio-rng-pci",
            "-kernel", f"{self.system}/kernel", "-initrd", f"{self.system}/initrd",
            "-append", "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off",
            "-drive", f"file={self.folder}/root.img,format=raw,if=virtio,cache=none",
            "-drive", f"file={self.folder}/trial.img,format=raw,if=virtio,readonly=on",
            "-serial", f"file:{self.folder}/console.log", "-serial", "stdio",
        ]
        with (self.folder / "qemu.log").open("w") as log, subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as qemu:
            assert qemu.stdout
            watchdog = threading.Timer(LONGEST_RUN_S, qemu.kill)
            watchdog.start()
            try:
                yield (line.rstrip() for line in qemu.stdout)
            finally:
                watchdog.cancel()
                qemu.kill()
                self.last_lines = [line.rstrip() for line in qemu.stdout if line.endswith("\n")]
