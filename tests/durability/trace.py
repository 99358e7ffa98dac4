"""The order of a server's system calls, from strace."""
import os
import re
from pathlib import Path

from harness import Tidings

_CALLS = "pwrite64,writev,fdatasync,recvfrom,sendto,sendmsg"


def strace(output: Path) -> list[str]:
    """A wrapper that logs each call when it has returned.

    It holds back the store's calls, so that an answer that did not wait for them would overtake them.
    """
    return ["strace", "--daemonize", "--follow-forks", "--decode-fds=path", "--successful-only",
            f"--output={output}", f"--trace={_CALLS}", "--inject=pwrite64,fdatasync:delay_enter=5ms"]


def syncing_descriptors(tidings: Tidings) -> set[str]:
    """Those opened with O_DSYNC: a write to one is on disk when it returns."""
    folder = Path(f"/proc/{tidings.pid}")
    stores = [link.name for link in (folder / "fd").iterdir() if link.resolve().name == "data.mdb"]
    return {name for name in stores
            if int((folder / "fdinfo" / name).read_text().partition("flags:")[2].split()[0], 8) & os.O_DSYNC}


def steps_of_pushes(trace: str, syncing: set[str]) -> list[list[str]]:
    """For each push, what was done to the store between its arrival and its 204. Repeats are run together."""
    pushes: list[list[str]] = []
    steps: list[str] = []
    for line in trace.splitlines():
        if '"POST /websub/' in line:
            steps = []
        elif '"HTTP/1.1 204' in line:
            pushes.append(steps.copy())
        elif call := re.search(r"(\w+)\((\d+)<[^>]*/data\.mdb>", line):
            step = "sync" if call[1] == "fdatasync" else "synced write" if call[2] in syncing else "write"
            steps += [step] if steps[-1:] != [step] else []
    return pushes
