"""Reading pages of items."""
from functools import partial
from typing import Iterator
from urllib.parse import urlencode

from harness import Nginx, Port, Tidings, wait_for
from harness.client import with_query

from .. import probes, sites, stores, tools
from ..run import Run
from ..table import Line


def beside_nginx(run: Run) -> Iterator[Line]:
    """One page again and again, which a cache holds; and many in turn, which it does not."""
    tidings = stores.with_items(run, run.pick(100000, 20000)).serve(run)
    folder, after = run.new_folder(), "0"
    paths, files, sizes = [], [], []
    for number in range(200):
        paths.append(f"/v1/items?after={after}&limit=100")
        files.append(f"/{number}.json")
        reply = tidings.get(paths[-1])
        assert len(reply.expect(200)["items"]) == 100
        sizes.append((folder / f"{number}.json").write_bytes(reply.body))
        after = reply.json["next"]
    nginx = run.keep(Nginx(folder, f"root {folder}; sendfile on; keepalive_requests 1000000000;"))

    def rate(port: Port, targets: list[str]) -> float:
        load = tools.load(port, targets, connections=16, ms=run.pick(2000, 700), token=tidings.token)
        assert load.all_were(200).received_bytes == sum(sizes[n % len(targets)] for n in range(load.count))
        return load.rate

    def ours(count: int) -> float:
        with run.profiling(tidings):
            return rate(tidings.port, paths[:count])

    static, same, in_turn = run.medians(partial(rate, nginx.port, files[:1]), partial(ours, 1),
                                        partial(ours, len(paths)))
    yield Line("the same page of 100 items, again and again", "a second", same, "nginx", static, least=0.25)
    yield Line("200 different pages in turn", "a second", in_turn, "the same page", same, least=0.5)


def _milliseconds(run: Run, tidings: Tidings, paths: list[str]) -> float:
    with run.profiling(tidings):
        load = tools.load(tidings.port, paths, connections=1, ms=run.pick(1000, 400), token=tidings.token)
    return load.all_were(200).answer_us["p50"] / 1000


def in_a_large_store(run: Run) -> Iterator[Line]:
    few, many = run.pick((100000, 1000000), (20000, 100000))
    small, large = (stores.with_items(run, count).serve(run) for count in (few, many))
    limit = few // stores.LEASED_FEEDS
    feeds = small.get("/v1/feeds", limit=1000).expect(200)["feeds"]
    filters = {
        "feed": [{"feed": feed["id"]} for feed in feeds if feed["items"] >= limit][:200],
        "subscriber": [{"subscriber": name} for name in sites.subscriber_names(stores.LEASED_FEEDS)],
        "word": [{"q": word} for word in tools.tool("corpus", words=5000).decode().split()[100::25]],
    }

    for name, queries in filters.items():
        paths = [f"/v1/items?{urlencode({**query, 'limit': limit})}" for query in queries]
        for tidings in small, large:
            for path in paths:
                assert len(tidings.get(path).expect(200)["items"]) == limit, f"{path} is not a full page"
        theirs, ours = run.medians(*(partial(_milliseconds, run, side, paths) for side in (small, large)))
        yield Line(f"a page of {limit} by {name}, {many:,} items stored", "ms", ours, f"at {few:,}", theirs,
                   most=1.5)


def among_many_feeds(run: Run) -> Iterator[Line]:
    """Without the item cache: a reader asks for a page once, and not again and again."""
    many, path = run.pick(100000, 10000), "/v1/items?subscriber=reader"
    servers = [stores.with_a_reader(run, count).serve(run, item_cache=0) for count in (200, many)]
    for tidings in servers:
        assert len(tidings.get(path).expect(200)["items"]) == 100
    theirs, ours = run.medians(*(partial(_milliseconds, run, tidings, [path]) for tidings in servers))
    yield Line(f"a page of a subscriber's 200 feeds, among {many:,}", "ms", ours, "among 200", theirs,
               most=1.5)


def _readers_requests(tidings: Tidings) -> dict[str, list[str]]:
    """Every page of the reader's timeline, and a lookup of each tenth item on them."""
    wait_for(lambda: probes.index_lag(tidings) == 0)
    pages: list[str] = []
    items, before = [], None
    while before or not pages:
        pages.append(with_query("/v1/items?subscriber=reader&order=published", {"before": before}))
        page = tidings.get(pages[-1]).expect(200)
        items += page["items"][::10]
        before = page["next"]
    assert len(items) == 200
    links = [with_query("/v1/items", {"url": item["url"]}) for item in items]
    assert [tidings.get(path).expect(200)["items"] for path in links] == [[item] for item in items]
    return {"a page of a subscriber's timeline": pages,
            "the same with unique": [f"{path}&unique=true" for path in pages],
            "an item by its key": [f"/v1/items/{item['key']}" for item in items],
            "an item by its link": links}


def for_a_reader(run: Run) -> Iterator[Line]:
    few, many = 1000, run.pick(100000, 10000)
    servers = [stores.with_a_timeline(run, count).serve(run, item_cache=0) for count in (few, many)]
    requests = [_readers_requests(tidings) for tidings in servers]
    for work in requests[0]:
        theirs, ours = run.medians(*(partial(_milliseconds, run, tidings, paths[work])
                                     for tidings, paths in zip(servers, requests)))
        yield Line(f"{work}, {10 * many:,} items of {many:,} feeds", "ms", ours, f"at {10 * few:,}", theirs,
                   most=2)
