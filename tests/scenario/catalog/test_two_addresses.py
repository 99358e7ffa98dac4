"""A feed that is reached by two addresses is followed once."""
import pytest

from harness import Response, redirect, wait_for

AUTH = {"username": "ann", "password": "secret"}


def feed_count(tidings):
    return len(tidings.get("/v1/feeds").expect(200)["feeds"])


def test_the_address_that_a_feed_has_moved_to_gives_that_feed(tidings, site):
    source = site.feed("/new", entries=["A"])
    first = tidings.subscription(site.route("/old", redirect(301, "/new")), subscriber="ann")

    again = tidings.post("/v1/subscriptions", {"url": source.url, "subscriber": "ann"}).expect(200)
    other = tidings.post("/v1/subscriptions", {"url": source.url, "subscriber": "bob"}).expect(201)
    third = tidings.subscription(site.route("/older", redirect(301, "/new")), subscriber="cy")

    assert again["id"] == first["id"] and other["feed"]["id"] == third["feed"]["id"] == first["feed"]["id"]
    assert feed_count(tidings) == 1 and tidings.titles() == tidings.titles(subscriber="bob") == ["A"]


@pytest.mark.parametrize("path", ["/new", "/older"])
def test_only_those_who_asked_for_the_old_address_go_back_to_it(tidings, site, path):
    source = site.feed("/new", entries=["A"])
    site.route("/older", redirect(301, "/new"))
    tidings.subscribe(site.route("/old", redirect(301, "/new")), subscriber="ann")
    feed = tidings.subscribe(site.url(path), subscriber="bob")
    site.feed("/old", entries=["of the old address"]).entries += source.entries
    site.route("/new", Response(404))
    tidings.refresh(feed)
    wait_for(lambda: tidings.titles(subscriber="ann") == ["A", "of the old address"])
    site.route("/new", source)
    source.add_entry("B")
    tidings.refresh(feed)
    assert tidings.titles(subscriber="bob") == ["A", "B"]


@pytest.mark.parametrize("host, path", [("127.0.0.2", "/old"), ("127.0.0.1", "/old?token=1"),
                                        ("127.0.0.1", "/0123456789abcdef/feed")])
def test_a_feed_of_another_site_or_with_a_token_merges_instead(tidings, site, make_site, host, path):
    """Its address and its earlier items are not for whoever asks for the address that it has moved to."""
    source, other = site.feed("/new", entries=["A"]), make_site(host)
    earlier = other.feed(path.partition("?")[0], entries=["for Ann only"])
    old = tidings.subscribe(other.url(path), subscriber="ann")
    other.route(earlier.path, redirect(301, source.url))
    tidings.refresh(old)
    cursor = tidings.items()[-1]["cursor"]
    assert tidings.post("/v1/subscriptions", {"url": source.url, "subscriber": "ann"}).status == 200

    source.add_entry("B", published=source.entries[0].published + 1)
    new = tidings.subscribe(source, subscriber="bob")

    assert new["url"] == source.url and tidings.feed(old)["merged_into"] == new["id"]
    assert tidings.titles(subscriber="bob") == ["A", "B"]
    assert tidings.titles(subscriber="ann") == tidings.titles() == ["for Ann only", "A", "B"]
    assert tidings.titles(subscriber="ann", after=cursor, backfill=False) == ["B"]


@pytest.fixture
def private(site):
    """A feed's own address, and a page that links to it."""
    source = site.feed("/feed", entries=["A"])
    page = b'<html><head><link rel="alternate" type="application/atom+xml" href="/feed"></head></html>'
    return [source.url, site.route("/page", Response(200, page, {"Content-Type": "text/html"}))]


@pytest.mark.parametrize("order", [1, -1], ids=["feed first", "page first"])
def test_a_private_feed_is_followed_once_by_its_page_and_its_address(tidings, private, order):
    first, second = private[::order]
    subscription = tidings.subscription(first, subscriber="ann", auth=AUTH)
    again = tidings.post("/v1/subscriptions", {"url": second, "subscriber": "ann", "auth": AUTH}).expect(200)
    assert again["id"] == subscription["id"] and feed_count(tidings) == 1
    assert tidings.titles() == ["A"]


def test_two_subscriptions_that_did_not_wait_come_to_share_a_private_feed(tidings, site, private):
    feed = tidings.subscribe(private[0], subscriber="ann", auth=AUTH)
    second = tidings.subscription(private[1], subscriber="ann", auth=AUTH, wait=False)
    wait_for(lambda: tidings.get(f"/v1/subscriptions/{second['id']}").json["feed"]["id"] == feed["id"])
    site.add_entry("B")
    tidings.refresh(feed)
    assert tidings.titles(subscriber="ann") == ["A", "B"]


def test_other_credentials_or_another_subscriber_get_a_feed_of_their_own(tidings, private):
    feeds = [tidings.subscribe(private[0], subscriber="ann", auth=AUTH),
             tidings.subscribe(private[1], subscriber="bob", auth=AUTH),
             tidings.subscribe(private[1], subscriber="ann", auth={**AUTH, "username": "her other account"})]
    assert len({feed["id"] for feed in feeds}) == 3
