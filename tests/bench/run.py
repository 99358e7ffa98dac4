"""What a row is given: its options, a folder, and ways to start servers and to take medians."""
import itertools
import shutil
import signal
import statistics
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Protocol, TypeVar

from harness import Tidings

from .table import figure


class Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
C = TypeVar("C", bound=Closable)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass
class Run:
    binary: Path
    scratch: Path  # outlasts the run
    folder: Path  # this row's own
    stores: Path  # where prepared stores are
    settings: dict[str, Any]
    quick: bool
    rounds: int
    feeds: int | None  # how many the row day follows
    profile: Path | None
    miniflux: Path | None
    _stack: ExitStack = field(default_factory=ExitStack)
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def __enter__(self) -> None:
        self.folder.mkdir()
        self._stack.callback(shutil.rmtree, self.folder)

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def pick(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def new_folder(self) -> Path:
        folder = self.folder / str(next(self._numbers))
        folder.mkdir()
        return folder

    def keep(self, thing: C) -> C:
        """Closes it when the row ends."""
        return self._stack.enter_context(closing(thing))

    def tidings(self, **settings: Any) -> Tidings:
        return self.keep(Tidings(self.new_folder(), binary=self.binary, **{**settings, **self.settings}))

    def medians(self, *sides: Callable[[], float], rounds: int | None = None) -> list[float]:
        """Each side's median. The sides take turns, so that the machine's moods meet them all."""
        taken = []
        for _ in range(rounds or self.rounds):
            taken.append([side() for side in sides])
            say("  round: " + " beside ".join(map(figure, taken[-1])))
        return [statistics.median(values) for values in zip(*taken)]

    @contextmanager
    def profiling(self, tidings: Tidings) -> Iterator[None]:
        """With --profile, records the server. The row's last recording is the one that stays."""
        if not self.profile:
            yield
            return
        command = ["perf", "record", "--quiet", "-F2000", f"--output={self.profile}", f"--pid={tidings.pid}"]
        with subprocess.Popen(command) as perf:
            try:
                yield
            finally:
                perf.send_signal(signal.SIGINT)
        say(f"  perf report -i {self.profile}")
