"""What can happen. A step does nothing where it does not apply, so any list of steps can be played."""
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Callable, Sequence, TypeVar
from urllib.parse import urlsplit

from durability import flips
from harness import Feed, Reply, wait_for
from harness.exports import miniflux

from .publishers import COLOURS, DAY, IMPORTED, LISTED, PAGE, Article, Mirror, Publication, name_of, render
from .readers import Chat, read_forward
from .tenants import QUERIES, Tenant
from .world import LEAP, World

T = TypeVar("T")


@dataclass
class Cast:
    """Whom and what a step is about."""
    world: World
    tenant: Tenant
    publication: Publication
    number: int  # from 0 to 5, for all else that it has to choose

    def choose(self, options: Sequence[T]) -> T:
        return options[self.number % len(options)]


class Races(IntEnum):
    """What may happen at the same time. The steps of a race are about different tenants."""
    NOTHING = 0
    OTHER_STEPS = 1
    KILLS_TOO = 2  # the model stays true even if it is cut off at any point


@dataclass
class Step:
    run: Callable[[Cast], None]
    weight: float
    races: Races


STEPS: dict[str, Step] = {}


def step(weight: float, races: Races) -> Callable[[Callable[[Cast], None]], Callable[[Cast], None]]:
    def register(run: Callable[[Cast], None]) -> Callable[[Cast], None]:
        STEPS[run.__name__] = Step(run, weight, races)
        return run
    return register


def _refresh_feeds_at(world: World, *mirrors: Mirror) -> None:
    for feed in world.feeds_at(*(mirror.url for mirror in mirrors)):
        if feed["subscribers"]:
            world.admin.post(f"/v1/feeds/{feed['id']}/refresh").expect(200, 404, 409)  # a race may erase it


# Publishers

@step(12, Races.KILLS_TOO)
def publish(cast: Cast) -> None:
    cast.publication.publish(cast.choose(COLOURS))


@step(7, Races.KILLS_TOO)
def edit(cast: Cast) -> None:
    cast.publication.revise(cast.number)


@step(5, Races.KILLS_TOO)
def retag(cast: Cast) -> None:
    cast.publication.retag(cast.number)


@step(3, Races.KILLS_TOO)
def retract(cast: Cast) -> None:
    cast.publication.revise(cast.number, deleted=True)


def _push(cast: Cast, articles: list[Article], thin: bool = False) -> None:
    for mirror in cast.publication.mirrors:
        for lease in cast.world.hub.leases_of(mirror.url) if mirror.state == "serves" else []:
            cast.world.hub.push(lease, render(mirror.feed, articles, thin)).expect(204, 410)


@step(6, Races.KILLS_TOO)
def push(cast: Cast) -> None:
    _push(cast, cast.publication.articles[-1 - cast.number // 2:])


@step(3, Races.NOTHING)
def push_thin(cast: Cast) -> None:
    """A new article is pushed without its text, which the next poll brings."""
    mirrors = cast.publication.mirrors
    if all(mirror.leads_to_feed() for mirror in mirrors):
        _push(cast, [cast.publication.publish(cast.choose(COLOURS))], thin=True)
        cast.world.settle()
        _refresh_feeds_at(cast.world, *mirrors)


@step(7, Races.KILLS_TOO)
def redirect(cast: Cast) -> None:
    """One mirror moves to another, so that their feeds merge."""
    mirrors = cast.publication.mirrors
    pairs = [(old, new) for old in mirrors for new in mirrors if old is not new and new.state == "serves"]
    if pairs:
        old, new = cast.choose(pairs)
        old.state = new
        _refresh_feeds_at(cast.world, old)


@step(4, Races.OTHER_STEPS)
def come_back(cast: Cast) -> None:
    """A mirror that had moved serves again, and its target fails for one poll. That undoes their merge."""
    moves = [(old, old.state) for old in cast.publication.mirrors if isinstance(old.state, Mirror)]
    if moves:
        old, new = cast.choose(moves)
        old.state, before, new.state = "serves", new.state, "fails"
        _refresh_feeds_at(cast.world, new)
        cast.world.settle()
        new.state = before


@step(1, Races.KILLS_TOO)
def fail(cast: Cast) -> None:
    if cast.publication.mirrors:
        cast.choose(cast.publication.mirrors).state = "fails"


@step(2, Races.KILLS_TOO)
def serve(cast: Cast) -> None:
    if cast.publication.mirrors:
        cast.choose(cast.publication.mirrors).state = "serves"


# Tenants

def _ask_to_subscribe(cast: Cast) -> Reply:
    if cast.publication.mirrors:
        mirror = cast.choose(cast.publication.mirrors)
        return cast.tenant.client.post("/v1/subscriptions", {"url": mirror.url})
    account = {"username": cast.tenant.name, "password": "secret"}
    return cast.tenant.client.post("/v1/subscriptions", {"url": cast.world.paywall.url, "auth": account})


@step(12, Races.OTHER_STEPS)
def subscribe(cast: Cast) -> None:
    if cast.publication not in cast.tenant.following:
        reply = _ask_to_subscribe(cast)
        reply.expect(201, 404, 409, 422)  # the mirror may fail, or a race erase its feed
        cast.tenant.ever_followed.add(cast.publication)
        if reply.status == 201:
            cast.tenant.follow(cast.publication, reply.json)
        elif reply.status != 422:
            cast.tenant.excuse(cast.publication)


@step(2, Races.OTHER_STEPS)
def unsubscribe(cast: Cast) -> None:
    if following := cast.tenant.following.pop(cast.publication, None):
        cast.tenant.client.delete(following.path).expect(204)
        cast.tenant.excuse(cast.publication)


@step(14, Races.KILLS_TOO)
def fetch(cast: Cast) -> None:
    """From now on the tenant is owed what its publication listed all the while."""
    if following := cast.tenant.following.get(cast.publication):
        listed, client = cast.publication.listed(), cast.tenant.client
        feed = client.get(following.path).expect(200)["feed"]
        reply = client.post(f"/v1/feeds/{feed['id']}/refresh")
        reply.expect(200, 404, 409)  # a race may have moved the subscription
        if reply.status == 200 and not reply.json["poll"]["last_error"]:
            still_listed = {article.name for article in cast.publication.listed()}
            cast.tenant.note_fetched([article for article in listed if article.name in still_listed])


@step(3, Races.NOTHING)
def read_archive(cast: Cast) -> None:
    """The publication grows by a page, and the tenant asks for all of it. Only the first page may alert."""
    if following := cast.tenant.following.get(cast.publication):
        world, client, publication = cast.world, cast.tenant.client, cast.publication
        while len(publication.articles) <= LISTED + PAGE:
            publish(cast)
            fetch(cast)
        world.settle()
        head = world.admin.get("/v1/items", limit=1).expect(200)["head"]
        path = f"/v1/feeds/{client.get(following.path).expect(200)['feed']['id']}"
        client.post(f"{path}/archive").expect(202)
        wait_for(lambda: bool(client.get(path).expect(200)["archive"]["state"] != "running"))
        for event in world.admin.items(after=head, updates=True):
            assert event["via"] != "import" or (event["event"], event["backfill"]) == ("new", True), event
        feed = client.get(following.path).expect(200)["feed"]
        if not feed["poll"]["last_error"] and feed["archive"]["state"] == "done":
            assert feed["archive"]["pages"] == (len(publication.articles) - LISTED + PAGE - 1) // PAGE
            # Older pages change no stored item, so any revision may stay.
            cast.tenant.note_fetched([replace(article, revision=1) for article in publication.articles
                                      if not article.deleted and article.name not in cast.tenant.fetched])


@step(4, Races.OTHER_STEPS)
def refilter(cast: Cast) -> None:
    cast.tenant.set_query(cast.choose(list(QUERIES)))


@step(2, Races.NOTHING)
def refilter_in_flight(cast: Cast) -> None:
    """The webhook is changed while a message waits for its answer."""
    tenant = cast.tenant
    earlier = len(tenant.picky.items)
    tenant.picky.answering.clear()
    article = cast.publication.publish(QUERIES[tenant.query])
    fetch(cast)
    if article.name in tenant.fetched:
        wait_for(lambda: tenant.picky.items[earlier:])
    refilter(cast)
    cast.world.settle()
    tenant.picky.answering.set()


@step(1, Races.OTHER_STEPS)
def run_setup_again(cast: Cast) -> None:
    client = cast.tenant.client
    client.post("/v1/webhooks", {**cast.tenant.webhook.fields, "after": "0"}).expect(200)
    client.post("/v1/outputs", {"name": "all"}).expect(200)


@step(2, Races.NOTHING)
def break_or_mend_chat(cast: Cast) -> None:
    """A tenant's chat begins out of order."""
    tenant = cast.tenant
    if tenant.chat:
        tenant.chat.in_order = not tenant.chat.in_order
        tenant.client.patch(tenant.chat.path, {}).expect(200)
    else:
        tenant.chat = Chat(tenant.client, cast.world.site, set(map(name_of, tenant.pages.items)))


# The admin, and fate

@step(1, Races.OTHER_STEPS)
def keep(cast: Cast) -> None:
    """The publication's feeds get a retention of their own."""
    for feed in cast.world.feeds_at(*(mirror.url for mirror in cast.publication.mirrors)):
        days = cast.choose([0, LEAP + 1, 3 * LEAP + 1])
        cast.world.has_own_retention = True
        cast.world.admin.patch(f"/v1/feeds/{feed['id']}", {"keep_days": days}).expect(200, 404)


@step(3, Races.NOTHING)
def import_articles(cast: Cast) -> None:
    """The tenant brings its articles from Miniflux, which has seen a new one before tidings has."""
    world, publication, client = cast.world, cast.publication, cast.tenant.client
    following = cast.tenant.following.get(publication)
    if following and all(mirror.leads_to_feed() for mirror in publication.mirrors):
        fetch(cast)
        world.settle()
        publication.publish(cast.choose(COLOURS))
        feed = Feed(client.get(following.path).expect(200)["url"], "")
        articles = [article for article in publication.articles if article.revision == 1]
        entries = [miniflux(article.entry(feed, thin=False)) for article in articles]
        IMPORTED.update({entry["hash"]: article.name for entry, article in zip(entries, articles)})
        head = client.get("/v1/items").expect(200)["head"]
        done = world.admin.command("import-items", "-", "--subscriber", cast.tenant.name,
                                   input=json.dumps({"entries": entries}))
        assert done.returncode == 0 and "0 left out" in done.stdout, done
        fetch(cast)
        alerts = client.get("/v1/items", after=head, updates=True, backfill=False).expect(200)["items"]
        assert not alerts, f"the import made {alerts}"


@step(3, Races.NOTHING)
def pass_days(cast: Cast) -> None:
    """Not in a cluster, where libnats would give the kernel deadlines that are days away."""
    if len(cast.world.nodes) == 1:
        with cast.world.outage():
            cast.world.admin.restart(advance=LEAP * DAY)
        cast.world.calendar.day += LEAP


@step(2, Races.NOTHING)
def renew(cast: Cast) -> None:
    """An article is edited between two leaps in time, which chance alone would seldom arrange."""
    pass_days(cast)
    edit(cast)
    fetch(cast)
    for tenant in cast.world.tenants.values():
        tenant.read(cast.world.calendar.day)
    pass_days(cast)


@step(1, Races.NOTHING)
def erase_feed(cast: Cast) -> None:
    world, publication = cast.world, cast.publication
    for feed in world.feeds_at(cast.choose(publication.mirrors).url) if publication.mirrors else []:
        for tenant in world.tenants.values():
            tenant.excuse(publication)
            following = tenant.following.get(publication)
            if following and tenant.client.get(following.path).expect(200)["feed"]["id"] == feed["id"]:
                del tenant.following[publication]
        world.admin.delete(f"/v1/feeds/{feed['id']}").expect(204)
        assert feed["id"] not in [item["feed"] for item in world.admin.items(updates=True)]


def _purge(world: World, name: str) -> None:
    world.admin.delete(f"/v1/subscribers/{name}", purge=True).expect(204)


def _replace_purged(world: World, tenant: Tenant) -> None:
    tenant.client.get("/v1/items").expect(401)
    events = world.admin.items(updates=True, feed_events=True)
    traces = [event for event in events if tenant.name in event.get("subscriber", "") + event.get("id", "")]
    assert not traces, f"the purge left {traces}"
    world.admin.get(f"/v1/subscribers/{tenant.name}").expect(404)
    world.admit(tenant.name)


@step(1, Races.OTHER_STEPS)
def purge(cast: Cast) -> None:
    _purge(cast.world, cast.tenant.name)
    _replace_purged(cast.world, cast.tenant)


@step(1, Races.OTHER_STEPS)
def remove_subscriber(cast: Cast) -> None:
    """Without a purge its feeds stay. Its token goes, and takes its webhooks and its output along."""
    world, tenant = cast.world, cast.tenant
    world.admin.delete(f"/v1/subscribers/{tenant.name}").expect(204)
    _ask_to_subscribe(cast).expect(401)
    for path in f"/v1/subscribers/{tenant.name}", tenant.webhook.path, tenant.picky.path:
        world.admin.get(path).expect(404)
    tenant.node.get(urlsplit(tenant.output).path).expect(404)
    assert not world.admin.get("/v1/subscriptions", subscriber=tenant.name).expect(200)["subscriptions"]
    world.admit(tenant.name)


@step(1, Races.NOTHING)
def purge_while_subscribing(cast: Cast) -> None:
    """The first fetch of the tenant's private feed ends only after the purge."""
    world, name = cast.world, cast.tenant.name
    cast.publication = world.paywall.publications[name]
    if cast.publication not in cast.tenant.following:
        earlier = len(world.site.requests_to("/paywall"))
        world.paywall.open.clear()
        with ThreadPoolExecutor() as thread:
            subscribing = thread.submit(_ask_to_subscribe, cast)
            wait_for(lambda: world.site.requests_to("/paywall")[earlier:])
            _purge(world, name)
            world.paywall.open.set()
            subscribing.result().expect(409)
        world.settle()
        _replace_purged(world, cast.tenant)


@step(2, Races.NOTHING)
def damage(cast: Cast) -> None:
    """The disk spoils an item's text while the server is stopped. It is left out until the next poll."""
    world, client, node = cast.world, cast.tenant.client, cast.world.admin
    following = cast.tenant.following.get(cast.publication)
    if len(world.nodes) > 1 or not following or not all(map(Mirror.leads_to_feed, cast.publication.mirrors)):
        return
    feed = client.get(following.path).expect(200)["feed"]["id"]
    mirrors = world.feeds_at(*(mirror.url for mirror in cast.publication.mirrors))
    feeds = [feed, *(each["id"] for each in mirrors if each["merged_into"] == feed)]
    listed = {article.name for article in cast.publication.listed() if not article.deleted}
    if items := [item for item in cast.tenant.listing if item["feed"] in feeds and name_of(item) in listed]:
        item = cast.choose(items)
        with world.outage():
            node.stop()
            assert flips.flip_in_place(node, flips.body_of(item))
            node.start()
        keys = [each["key"] for each in read_forward(client)[0]]
        assert item["key"] not in keys, f"it lists the damaged {item}"
        fetch(cast)


@step(2, Races.KILLS_TOO)
def kill(cast: Cast) -> None:
    node = cast.choose(cast.world.nodes)
    with cast.world.outage():
        node.kill()
        node.start()
