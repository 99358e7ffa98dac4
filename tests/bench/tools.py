"""The C tools, which are built beside the binary. Their options are described atop their sources."""
import itertools
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Any, Iterable

from harness import BINARY, Port

# Every run of pushes has a seed of its own, so that its items are new to a store that is reused.
_seeds = itertools.count(time.time_ns() // 1000000)


@dataclass
class Load:
    statuses: dict[str, int]  # "0" counts connections that ended without an answer
    answer_us: dict[str, int]  # count, p50, p90, p99, p100
    stream_us: dict[str, int]
    with_retry_after: int
    sent_bytes: int
    received_bytes: int
    elapsed_us: int
    cpu_us: int

    @property
    def count(self) -> int:
        return sum(self.statuses.values())

    @property
    def seconds(self) -> float:
        return self.elapsed_us / 1e6

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    def all_were(self, status: int) -> "Load":
        assert set(self.statuses) == {str(status)}, f"not every answer was {status}: {self.statuses}"
        return self


def tool(name: str, **options: object) -> bytes:
    arguments = [f"{key.replace('_', '-')}={value}" for key, value in options.items() if value is not None]
    return subprocess.check_output([BINARY.parent / "tests" / "bench" / name, *arguments])


def _with_lines(name: str, option: str, lines: Iterable[str], **options: object) -> Any:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("\n".join(lines))
        file.flush()
        return json.loads(tool(name, **{option: file.name}, **options))


def load(ports: Port | list[Port], targets: Iterable[str], **options: object) -> Load:
    numbers = ",".join(str(port.number) for port in (ports if isinstance(ports, list) else [ports]))
    return Load(**_with_lines("load", "targets", targets, ports=numbers, seed=next(_seeds), **options))


def fetch_loop(urls: Iterable[str], **options: object) -> dict[str, float]:
    return dict(_with_lines("fetch_loop", "urls", urls, **options))
