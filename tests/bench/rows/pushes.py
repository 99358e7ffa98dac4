"""Signed pushes over a thousand feeds."""
import statistics
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

from harness import Tidings, wait_for

from .. import baseline, probes, stores, tools
from ..run import Run, say
from ..table import Line


def push(run: Run, tidings: Tidings, **options: object) -> tools.Load:
    """Pushes of one entry each, which must all be acknowledged and stored."""
    before, cpu = probes.stored_items(tidings), probes.cpu_seconds(tidings)
    with run.profiling(tidings):
        load = tools.load(tidings.port, stores.leased(run).targets, **options).all_were(204)
    cpu = probes.cpu_seconds(tidings) - cpu
    assert probes.stored_items(tidings) - before == load.count
    say(f"  {load.count:,} pushes; CPU for each {cpu * 1e6 / load.count:.0f} µs, and "
        f"{load.cpu_us / load.count:.0f} µs in the generator; answers p50 {load.answer_us['p50']:,} µs, "
        f"p99 {load.answer_us['p99']:,} µs")
    return load


def _rate(run: Run, tidings: Tidings, connections: int) -> float:
    """With search on, the time that the index then needs to catch up counts too."""
    count = run.pick(60000, 20000) // (1 if connections > 1 else 4)
    load = push(run, tidings, connections=connections, count=count, ahead=count, ms=run.pick(5000, 2000))
    ended, catching_up = time.monotonic(), 0.0
    if tidings.settings["search"]:
        lag = probes.index_lag(tidings)
        wait_for(lambda: probes.index_lag(tidings) == 0, timeout=300)
        catching_up = time.monotonic() - ended
        say(f"  the index was {lag:,} behind, for {catching_up:.2f} s")
        newest = tidings.get("/v1/items", limit=1).expect(200)["items"][0]
        found = tidings.get("/v1/items", limit=1, q=newest["title"]).expect(200)["items"]
        assert [item["key"] for item in found] == [newest["key"]]
    return load.count / (load.seconds + catching_up)


def _empty_store_rate(run: Run, search: bool, connections: int) -> float:
    tidings = stores.leased(run).serve_copy(run, search=search)
    rate = _rate(run, tidings, connections)
    tidings.stop()
    return rate


def _beside_baseline(run: Run, work: str, least: float, search: bool, connections: int) -> Iterator[Line]:
    ours, theirs = run.medians(lambda: _empty_store_rate(run, search, connections),
                               lambda: baseline.push_rate(run, connections, ms=run.pick(3000, 1000)))
    yield Line(work, "a second", ours, baseline.NAME, theirs or None, least=least)


def without_search(run: Run) -> Iterator[Line]:
    return _beside_baseline(run, "2 KB pushes, 64 connections, search off", 8, search=False, connections=64)


def with_search(run: Run) -> Iterator[Line]:
    return _beside_baseline(run, "the same with search on, all indexed", 10, search=True, connections=64)


def on_one_connection(run: Run) -> Iterator[Line]:
    return _beside_baseline(run, "2 KB pushes, one connection", 1, search=False, connections=1)


def into_a_large_store(run: Run) -> Iterator[Line]:
    """A feed's indexes are written with every 32nd event, so each round gives each feed a multiple of that.

    In memory a sync costs nothing, which leaves the processors as the limit.
    """
    count, pushes = run.pick(1000000, 100000), run.pick(64, 32) * stores.LEASED_FEEDS

    def rate(tidings: Tidings) -> float:
        return push(run, tidings, connections=64, count=pushes, ahead=pushes).rate

    def rate_when_empty(place: Path) -> float:
        with closing(stores.leased(run).serve_copy(run, place, search=False)) as tidings:
            return rate(tidings)

    for where, parent in ("on disk", run.folder), ("in memory", Path("/dev/shm")):
        with TemporaryDirectory(dir=parent) as place, closing(
                stores.with_items(run, count).serve_copy(run, Path(place), search=False)) as large:
            theirs, ours = run.medians(partial(rate_when_empty, Path(place)), partial(rate, large))
        yield Line(f"2 KB pushes with {count:,} items stored {where}", "a second", ours,
                   "an empty store", theirs, least=0.8)


def to_a_stream(run: Run) -> Iterator[Line]:
    tidings, rate, count = stores.leased(run).serve_copy(run), 1000, run.pick(3000, 1500)
    loads = [push(run, tidings, rate=rate, count=count, ahead=count, stream=1, token=tidings.token)
             for _ in range(run.rounds)]
    assert all(load.stream_us["count"] == count for load in loads)
    yield Line(f"a push reaching an open stream, p99 at {rate:,} a second", "ms",
               statistics.median(load.stream_us["p99"] for load in loads) / 1000, "its own answer",
               statistics.median(load.answer_us["p99"] for load in loads) / 1000, most=1.5)


def disk_space(run: Run) -> Iterator[Line]:
    """The whole data folder, feeds and free pages included, beside the items as the API serves them."""
    tidings, count = stores.leased(run).serve_copy(run, search=False), run.pick(30000, 10000)
    push(run, tidings, count=count, least=1000, most=10000)
    served, size, after = 0, 0, "0"
    while served < count:
        reply = tidings.get("/v1/items", after=after, limit=1000)
        page = reply.expect(200)
        assert page["items"], f"the log ends after {served} items"
        served, size, after = served + len(page["items"]), size + len(reply.body), page["next"]
    used = sum(file.stat().st_size for file in tidings.data.iterdir())
    yield Line(f"disk for {count:,} items of 1 to 10 KB, search off", "MB", used / 1e6,
               "their JSON", size / 1e6, most=1)
