"""Pages of search results, in either order, beside plain pages in that order."""
import itertools
from functools import partial
from typing import Iterator

from harness import Tidings, wait_for
from harness.client import with_query

from .. import probes, stores, tools
from ..run import Run
from ..table import Line

PAGES = 10  # that are asked for in turn


def _searches(items: int) -> dict[str, list[str]]:
    """The word of rank R is in about 20 / R of the items."""
    words = tools.tool("corpus", words=50000).decode().split()

    def around(rank: int) -> list[str]:
        return [word for word in words[rank:] if word.isascii() and (rank < 100 or len(word) > 6)][:PAGES]

    ranks = {"a word in most items": 10, "a word in 1 of 10": 200, "a word in 1 of 100": 2000,
             "a word in 1 of 1,000": 20000}
    return {**{name: around(rank) for name, rank in ranks.items() if 20 * items // rank >= 200},
            "a word, but not another": [f"{a} -{b}" for a, b in zip(around(200), around(300))],
            "a prefix": [f"{word[:-1]}*" for word in around(1000)]}


def _plain_pages(tidings: Tidings, order: str | None) -> list[str]:
    paths: list[str] = []
    before = None
    while len(paths) < PAGES:
        paths.append(with_query("/v1/items", {"order": order, "before": before}))
        before = tidings.get(paths[-1]).expect(200)["next"]
    return paths


def _cpu_milliseconds(run: Run, tidings: Tidings, paths: list[str]) -> float:
    with run.profiling(tidings):
        before = probes.cpu_seconds(tidings)
        load = tools.load(tidings.port, paths, connections=1, ms=run.pick(400, 200), token=tidings.token)
        return 1000 * (probes.cpu_seconds(tidings) - before) / load.all_were(200).count


def _beside_plain_pages(run: Run, order: str | None) -> Iterator[Line]:
    """Both sides with the item cache, as pages that are asked for again; and both without, as new ones."""
    for count, cached in itertools.product(run.pick((20000, 1000000), (20000,)), (True, False)):
        store = stores.with_items(run, count)
        tidings = store.serve(run) if cached else store.serve(run, item_cache=0)
        wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)
        plain = _plain_pages(tidings, order)
        for name, searches in _searches(count).items():
            paths = [with_query("/v1/items", {"order": order, "q": q}) for q in searches]
            for path in 2 * (plain + paths):  # the item cache keeps what is asked for twice
                assert len(tidings.get(path).expect(200)["items"]) == 100, f"{path} is not a full page"
            theirs, ours = run.medians(*(partial(_cpu_milliseconds, run, tidings, side)
                                         for side in (plain, paths)))
            yield Line(f"CPU for a {'timeline' if order else 'page'} of 100: {name}, {count:,} items stored"
                       + ("" if cached else ", uncached"),
                       "ms", ours, "without q", theirs, most=3)
        tidings.stop()


def in_log_order(run: Run) -> Iterator[Line]:
    return _beside_plain_pages(run, None)


def by_date(run: Run) -> Iterator[Line]:
    return _beside_plain_pages(run, "published")
