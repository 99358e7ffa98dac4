"""What it costs to follow very many feeds."""
import time
from functools import partial
from typing import Iterator

from harness import Tidings

from .. import probes, stores
from ..run import Run
from ..table import Line
from . import polls


def _start_up_ms(tidings: Tidings) -> float:
    """Until it has answered a query."""
    start = time.monotonic()
    tidings.start()
    assert tidings.get("/v1/feeds", limit=1).expect(200)["feeds"]
    elapsed = time.monotonic() - start
    tidings.stop()
    return elapsed * 1000


def _at_rest(tidings: Tidings, seconds: float) -> tuple[float, float]:
    """RssAnon, and the percentage of one processor that it uses."""
    tidings.start()
    time.sleep(0.5)
    cpu = probes.cpu_seconds(tidings)
    time.sleep(seconds)
    return probes.anonymous_mib(tidings), (probes.cpu_seconds(tidings) - cpu) / seconds * 100


def _overdue(run: Run, store: stores.Store) -> Iterator[Line]:
    """Years later every feed is due, in the random order of its jitter: each poll writes pages of its own."""
    assert store.site
    tidings = store.serve_copy(run, start=False, allow_net="127.0.0.0/8")
    tidings.start(advance=4100 * 86400)
    polling = polls.watch(tidings, store.site, run.pick(20000, 1500))
    yield Line("polls answered 304 with all those feeds overdue", "a second", polling.polls / polling.seconds)
    yield Line("CPU for each of them", "µs", polling.cpu_seconds * 1e6 / polling.polls)
    yield Line("RssAnon meanwhile", "MiB", probes.anonymous_mib(tidings), under=64)


def many(run: Run) -> Iterator[Line]:
    count, beside = run.pick(1000000, 30000), "1,000 feeds"
    store, small_store = stores.with_feeds(run, count), stores.with_feeds(run, 1000)
    servers = store.serve(run), small_store.serve(run)
    for tidings in servers:
        tidings.stop()
    start_up = run.medians(*(partial(_start_up_ms, tidings) for tidings in servers), rounds=run.rounds * 3)
    memory, cpu = zip(*(_at_rest(tidings, run.pick(3, 1)) for tidings in servers))
    if store.filling_mib:
        yield Line(f"RssAnon at its peak, importing and polling {count:,} feeds", "MiB", store.filling_mib[0])
        yield Line("RssAnon after that", "MiB", store.filling_mib[1], under=64)
    yield Line(f"RssAnon with {count:,} feeds, restarted", "MiB", memory[0], beside, memory[1], under=64)
    yield Line(f"start-up with {count:,} feeds", "ms", start_up[0], beside, start_up[1], most=2)
    yield Line(f"CPU with {count:,} feeds and nothing due", "%", cpu[0], beside, cpu[1], under=1)
    yield Line("disk for each feed, without items", "bytes", (store.data / "data.mdb").stat().st_size / count)
    if store.site:
        yield from _overdue(run, store)
