"""What must hold for each tenant after every turn. Deliveries take a moment, so each may come true late."""
from collections import Counter
from datetime import datetime
from typing import Callable, Iterable
from xml.etree import ElementTree

from harness import fetch
from harness.tidings import Json

from .publishers import name_of, revision_of
from .readers import read_backward, read_forward
from .tenants import QUERIES, Tenant
from .world import World

Invariant = Callable[[World, Tenant], None]
INVARIANTS: dict[str, Invariant] = {}
OUTPUT_LENGTH = 50


def invariant(check: Invariant) -> Invariant:
    INVARIANTS[check.__name__] = check
    return check


def _names(items: Iterable[Json]) -> set[str]:
    return set(map(name_of, items))


def _show(items: Iterable[Json]) -> list[str]:
    return sorted(f"{item.get('title', item['id'])} as {item['key']}" for item in items)


def _age(item: Json) -> int:
    """In whole seconds, when it arrived."""
    arrived, published = (datetime.fromisoformat(item[name]) for name in ("received_at", "date_published"))
    return int((arrived - published).total_seconds())


def _check_same(way: str, got: list[Json], wanted: list[Json]) -> None:
    have, want = Counter(_show(got)), Counter(_show(wanted))
    assert have == want, f"{way} lacks {list(want - have)}, and has besides {list(have - want)}"


@invariant
def only_its_own(world: World, tenant: Tenant) -> None:
    followed = {name for publication in tenant.following for name in publication.names()}
    ever = {name for publication in tenant.ever_followed for name in publication.names()}
    assert not (strays := _names(tenant.listing) - followed), f"it lists {strays}"
    for reader, items in {**tenant.readers(), "updates": tenant.updates.items}.items():
        assert not (strays := _names(items) - ever), f"{reader} gave {strays}"


@invariant
def subscriptions_stay(world: World, tenant: Tenant) -> None:
    listed = tenant.client.get("/v1/subscriptions").expect(200)["subscriptions"]
    have = {f"/v1/subscriptions/{subscription['id']}" for subscription in listed}
    want = {following.path for following in tenant.following.values()}
    assert have == want, f"it has {have} instead of {want}"


@invariant
def nothing_twice(world: World, tenant: Tenant) -> None:
    for reader, items in {**tenant.readers(), "the listing": tenant.listing}.items():
        for name, count in Counter(map(name_of, items)).items():
            assert count == 1 or (name in tenant.excused and items is not tenant.listing), \
                f"{reader} gave {_show(item for item in items if name_of(item) == name)}"
    late = (tenant.passed & _names(tenant.pages.items)) - tenant.excused
    assert not late, f"pages gave {late} as new, which it had listed before"


@invariant
def nothing_lost(world: World, tenant: Tenant) -> None:
    articles, news, paged = world.articles(), tenant.news(), _names(tenant.pages.items)
    due = {name for name in news & set(tenant.fetched)
           if not articles[name].deleted and not world.may_be_pruned(tenant, articles[name])}
    assert not (lost := due - paged), f"pages never gave {lost}"
    for reader in "stream", "webhook":
        lost = (paged & news) - _names(tenant.readers()[reader])
        assert not lost, f"the {reader} never gave {lost}"


@invariant
def a_chat_loses_nothing(world: World, tenant: Tenant) -> None:
    if not (chat := tenant.chat):
        return
    status = tenant.client.get(chat.path).expect(200)["status"]
    assert not status["skipped"], f"its chat skipped {status['last_skipped']}"
    if chat.in_order:
        assert not status["lag"], f"its chat is behind: {status}"
        articles, sent = world.articles(), {word.rpartition("r")[0] for word in chat.words}
        lost = {name for name in (_names(tenant.pages.items) & tenant.news()) - chat.earlier - sent
                if not articles[name].deleted and not world.may_be_pruned(tenant, articles[name])}
        assert not lost, f"its chat never got {lost}"


@invariant
def listing_is_current(world: World, tenant: Tenant) -> None:
    articles, listing = world.articles(), {name_of(item): item for item in tenant.listing}
    for name in tenant.fetched.keys() - tenant.excused:
        fetched, item = tenant.fetched[name], listing.get(name)
        if item:
            assert not fetched.deleted, f"it lists {_show([item])}, which was deleted"
            assert revision_of(item) >= fetched.revision, f"it lists {_show([item])}, not r{fetched.revision}"
        else:
            assert articles[name].deleted or world.may_be_pruned(tenant, fetched), f"it does not list {name}"


@invariant
def old_items_go(world: World, tenant: Tenant) -> None:
    if list(world.settings) == ["keep_days"] and not world.has_own_retention:
        limit = world.calendar.day - world.settings["keep_days"]
        old = {name for name, day in tenant.renewed.items() if day < limit} & tenant.news()
        assert not (kept := old & _names(tenant.listing)), f"it still lists {kept}"


def _check_copy(world: World, tenant: Tenant, events: list[Json]) -> None:
    copy = {name_of(event): event for event in events}
    listing = {name_of(item): item for item in tenant.listing}
    for name in tenant.news() & copy.keys():
        title, fetched = copy[name].get("title"), tenant.fetched.get(name)
        if name in listing:
            assert title == listing[name]["title"], f"its copy has {title}, for {_show([listing[name]])}"
        elif fetched and fetched.deleted and not world.may_be_pruned(tenant, fetched):
            assert copy[name]["event"] == "deleted", f"it was not told that {name} was deleted"


@invariant
def changes_arrive(world: World, tenant: Tenant) -> None:
    """Whoever keeps a copy by reading `updates` has what is listed, and nothing that was deleted."""
    _check_copy(world, tenant, tenant.updates.items)


@invariant
def only_tags_are_minor(world: World, tenant: Tenant) -> None:
    """So a reader who leaves out minor edits still has every title."""
    for edit in (event for event in tenant.updates.items if event["event"] == "updated"):
        has_new_words = bool({"title", "content_html"} & set(edit["changed"]))
        assert edit["minor"] != has_new_words, f"{_show([edit])} has minor={edit['minor']}: {edit['changed']}"
    assert not any(event.get("minor") for event in tenant.major_updates.items), "minor=false gave a minor one"
    _check_copy(world, tenant, tenant.major_updates.items)


@invariant
def filters_apply(world: World, tenant: Tenant) -> None:
    """A new filter holds for later events. It may or may not be tried on earlier ones."""
    articles, sent = world.articles(), _names(tenant.picky.items)
    for name in tenant.news() & tenant.queries.keys():
        colour, queries = articles[name].colour, tenant.queries[name]
        if name in sent:
            assert colour in map(QUERIES.get, tenant.later_queries[name]), f"{colour} {name} passed {queries}"
        else:
            assert {QUERIES[query] for query in queries} != {colour}, f"{name} never passed {queries}"


@invariant
def views_agree(world: World, tenant: Tenant) -> None:
    client, listing = tenant.client, tenant.listing
    _check_same("paging backward", read_backward(client), listing)
    _check_same("a search", read_forward(client, q="story")[0], listing)
    _check_same("the timeline", read_backward(client, order="published"), listing)
    _check_same("a search in the timeline", read_backward(client, order="published", q="story"), listing)
    for item in listing[len(listing) // 2:][:1]:
        _check_same("a search for one title", read_forward(client, q=item["title"])[0], [item])
        _check_same("its key", [client.get(f"/v1/items/{item['key']}").expect(200)], [item])
        since = item["date_published"]
        later = [each for each in listing if each["date_published"] >= since]
        _check_same("since", read_forward(client, since=since)[0], later)
        _check_same("since in the timeline", read_backward(client, since=since, order="published"), later)


@invariant
def narrower_filters_agree(world: World, tenant: Tenant) -> None:
    """An article's link and title are its own, so `unique` must not hide it behind its other copies."""
    client, listing = tenant.client, tenant.listing
    _check_same("unique=story", read_forward(client, unique="story")[0], listing)
    for item in listing[:1]:
        path = item["url"].rpartition("x")[0] + "x"
        others = [each for each in listing if not each["url"].startswith(path)]
        _check_same("leaving out a path", read_forward(client, q=f"-site:{path}")[0], others)
        young = [each for each in listing if _age(each) <= _age(item)]
        _check_same("max_age", read_forward(client, max_age=_age(item) + 1)[0], young)


@invariant
def text_agrees(world: World, tenant: Tenant) -> None:
    """Also where another copy of an article stands in for it."""
    for item in read_forward(tenant.client, fields="content_html,content_text")[0]:
        assert f"<p>{item['content_text']}</p>" == item["content_html"], item


@invariant
def output_agrees(world: World, tenant: Tenant) -> None:
    have = sorted(item["title"] for item in fetch(tenant.output).expect(200)["items"])
    want = sorted(item["title"] for item in tenant.listing[-OUTPUT_LENGTH:])
    assert have == want, f"the output has {have}, and the listing {want}"
    for format, path in ("atom", "{*}entry/{*}title"), ("rss", "channel/item/title"):
        document = ElementTree.fromstring(fetch(tenant.output.removesuffix("json") + format).body)
        have = sorted(title.text or "" for title in document.findall(path))
        assert have == want, f"the output's {format} has {have}, and the listing {want}"


@invariant
def nodes_agree(world: World, tenant: Tenant) -> None:
    if tenant.node is not world.admin:
        logs = [node.items(updates=True, feed_events=True) for node in (tenant.node, world.admin)]
        assert logs[0] == logs[1], "its node has another log than the first"
