"""What a running server is doing, from its metrics, its API and /proc."""
import os
import re
import threading
import time
from pathlib import Path
from typing import Callable

from harness import Tidings


def metric(tidings: Tidings, *names: str) -> float:
    """Their sum. A name includes the labels, as they are written."""
    text = tidings.get("/metrics").text
    found = [re.search(rf"^{re.escape(name)} (\S+)$", text, re.MULTILINE) for name in names]
    assert all(found), f"/metrics lacks one of {names}"
    return sum(float(line[1]) for line in found if line)


def polls(tidings: Tidings, *outcomes: str) -> int:
    """Counted once they are committed."""
    return int(metric(tidings, *(f'tidings_polls_total{{outcome="{outcome}"}}' for outcome in outcomes)))


def index_lag(tidings: Tidings) -> int:
    return int(metric(tidings, "tidings_search_lag_events"))


def stored_items(tidings: Tidings) -> int:
    page = tidings.get("/v1/feeds", limit=1000).expect(200)
    feeds = page["feeds"]
    while page["next"] and page["feeds"]:
        page = tidings.get("/v1/feeds", limit=1000, after=page["next"]).expect(200)
        feeds += page["feeds"]
    return sum(feed["items"] for feed in feeds)


def anonymous_mib(tidings: Tidings) -> float:
    """RssAnon. The whole RSS would count the store's map, which is only the page cache."""
    status = Path(f"/proc/{tidings.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def written_bytes(tidings: Tidings) -> int:
    """What it has passed to write calls since it started.

    The counter write_bytes would count a whole large folio of the page cache for each page that is changed.
    """
    return int(Path(f"/proc/{tidings.pid}/io").read_text().partition("\nwchar:")[2].split()[0])


def descriptors(tidings: Tidings) -> int:
    return len(os.listdir(f"/proc/{tidings.pid}/fd"))


def cpu_seconds(tidings: Tidings) -> float:
    return process_cpu_seconds(tidings.pid)


def process_cpu_seconds(pid: int) -> float:
    """Of all its threads, past and present."""
    return time.clock_gettime((~pid << 3) | 2)  # the clock that clock_getcpuclockid(3) names


class Peak:
    """The highest value that `probe` gives while a `with` block runs."""

    def __init__(self, probe: Callable[[], float]) -> None:
        self.value = probe()
        self._probe, self._ended = probe, threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "Peak":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._ended.wait(0.05):
            self.value = max(self.value, self._probe())
