"""Mirrors of a large feed merge into it one by one, and then a whole platform's blogs into one feed.

The last merges may cost at most twice the first, no push may wait half a second for one, and afterwards a
poll of the target may cost at most twice what it did before.
"""
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, Callable

from harness import Feed, Tidings, redirect

from ..checks import check_store
from . import Trial

OPTIONS = {"mirrors": 20, "items": 5000, "blogs": 500}


def cpu_of(tidings: Tidings, work: Callable[[], object]) -> float:
    """The server's, in milliseconds."""
    clock = (~tidings.pid << 3) | 2
    before = time.clock_gettime(clock)
    work()
    return (time.clock_gettime(clock) - before) * 1000


def merge_mirrors(trial: Trial, tidings: Tidings) -> None:
    site, hub = trial.site, trial.hub
    pushed = site.feed(hub=hub)
    tidings.wait_for_push_state(tidings.subscribe(pushed))
    target = site.feed(entries=[f"article {number}" for number in range(trial.options.items)])
    tidings.subscribe(target)
    costs, waits = [], []
    for _ in range(trial.options.mirrors):
        mirror = site.feed()
        mirror.entries = target.entries
        feed = tidings.subscribe(mirror)
        site.route(mirror.path, redirect(301, target.path))
        with ThreadPoolExecutor() as pool:
            merge = pool.submit(cpu_of, tidings, lambda: tidings.refresh(feed))
            while not merge.done():
                sent = time.monotonic()
                hub.publish(pushed.add_entry("meanwhile")).expect(204)
                waits.append(time.monotonic() - sent)
                time.sleep(0.02)
            costs.append(merge.result())
    first, last = statistics.median(costs[:3]), statistics.median(costs[-3:])
    print(f"a merge of {trial.options.items:,} items: {first:.0f} ms of CPU at first, {last:.0f} ms at last; "
          f"the slowest push beside one took {max(waits):.3f} s")
    assert last < 2 * first and max(waits) < 0.5
    assert len(tidings.items(q="article", fields="id")) == trial.options.items


def cost_of_a_poll(tidings: Tidings, source: Feed, feed: dict[str, Any]) -> float:
    costs = []
    for _ in range(50):
        source.add_entry(f"notice {time.monotonic()}")
        del source.entries[20:]
        costs.append(cpu_of(tidings, lambda: tidings.refresh(feed)))
    return statistics.median(costs)


def close_a_platform(trial: Trial, tidings: Tidings) -> None:
    source = trial.site.feed(entries=["goodbye"])
    target = tidings.subscribe(source)
    with tidings.open("/v1/stream", q="absent"):
        before = cost_of_a_poll(tidings, source, target)
        for number in range(trial.options.blogs):
            blog = trial.site.feed(entries=[f"post {post} of blog {number}" for post in range(20)])
            feed = tidings.subscribe(blog, subscriber=f"reader {number}")
            trial.site.route(blog.path, redirect(301, source.path))
            assert tidings.refresh(feed)["merged_into"] == target["id"]
        after = cost_of_a_poll(tidings, source, target)
    print(f"a poll with a new entry: {before:.2f} ms of CPU, "
          f"and {after:.2f} ms after {trial.options.blogs} merges")
    assert after < 2 * before


def run(trial: Trial) -> None:
    for part in merge_mirrors, close_a_platform:
        with closing(Tidings(trial.folder / part.__name__)) as tidings:
            part(trial, tidings)
            check_store(tidings)
