"""More than the server can take."""
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench import probes, sites, tools
from harness import Hub, Nginx, Site, Tidings, wait_for

from .checks import check_store, is_healthy


@dataclass
class Flood:
    times: float  # what was offered, over what the server can take
    accepted: int
    refused: int
    peak_mib: float


def flood(tidings: Tidings, targets: list[str], usual: int, connections: int, ms: int) -> Flood:
    """Finds the rate that `usual` connections are served at, and then offers ten times that."""
    capacity = tools.load(tidings.port, targets, connections=usual, ms=ms // 2).all_were(204).rate
    before = probes.stored_items(tidings)
    count = round(capacity * 10 * ms / 1000)
    with probes.Peak(lambda: probes.anonymous_mib(tidings)) as peak:
        load = tools.load(tidings.port, targets, connections=connections, rate=round(capacity * 10),
                          count=count, ahead=count)
    assert set(load.statuses) == {"204", "503"}, f"at ten times {capacity:.0f} a second: {load.statuses}"
    assert load.with_retry_after == load.statuses["503"]
    assert probes.stored_items(tidings) - before == load.statuses["204"]

    tools.load(tidings.port, targets, connections=usual, count=usual * 2).all_were(204)
    assert is_healthy(tidings)
    return Flood(load.rate / capacity, load.statuses["204"], load.statuses["503"], peak.value)


@dataclass
class LargeFeeds:
    pushes: int  # that were answered while the feeds were being read
    slowest_push_s: float
    seconds: float
    growth_mib: float


def large_feeds(tidings: Tidings, site: Site, hub: Hub, folder: Path, count: int, size: int) -> LargeFeeds:
    """Fetches `count` feeds of nearly `size` bytes at once, and pushes to another all the while."""
    entries = size // 10200
    written = (folder / "feed.xml").write_bytes(tools.tool("corpus", entries=entries, least=10000))
    assert size * 0.95 < written <= size
    pushed = site.feed(hub=hub)
    tidings.wait_for_push_state(tidings.subscribe(pushed))
    waits: list[float] = []

    def push_and_look() -> bool:
        sent = time.monotonic()
        hub.publish(pushed.add_entry("meanwhile")).expect(204)
        waits.append(time.monotonic() - sent)
        return probes.polls(tidings, "changed") + probes.polls(tidings, "failed") > count

    before, start = probes.anonymous_mib(tidings), time.monotonic()
    with (closing(Nginx(folder, f"root {folder}; sendfile on;")) as nginx,
          probes.Peak(lambda: probes.anonymous_mib(tidings)) as peak):
        sites.import_feeds(tidings, [f"{nginx.url}/feed.xml?{number}" for number in range(count)])
        wait_for(push_and_look, timeout=600)
    seconds = time.monotonic() - start
    assert probes.stored_items(tidings) == count * entries + len(waits), tidings.log[-2000:]
    check_store(tidings)
    return LargeFeeds(len(waits), max(waits), seconds, peak.value - before)
