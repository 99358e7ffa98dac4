"""Feeds that move without an HTTP redirect, and subscriptions that join a feed or change their account."""
import pytest

from harness import Response, wait_for

DAY = 86400
ACCOUNT = {"username": "ann", "password": "hunter2"}


def announce(source, url):
    namespace = "http://www.itunes.com/dtds/podcast-1.0.dtd"
    source.extra = f'<i:new-feed-url xmlns:i="{namespace}">{url}</i:new-feed-url>'


def refresh_page(content):
    return Response(200, f'<html><head><meta http-equiv="Refresh" content="{content}"></head>Moved</html>')


def test_a_podcast_moves_with_its_last_episode_and_falls_back(tidings, site):
    old, new = site.feed(format="rss", entries=["first"]), site.feed(format="rss")
    new.entries = list(old.entries)
    feed = tidings.subscribe(old)
    old.add_entry("We have moved")
    new.add_entry("second")
    for source in old, new:
        announce(source, new.url)
    moved = tidings.refresh(feed)
    assert (moved["url"], moved["poll"]["fetch_url"]) == (old.url, new.url)
    assert tidings.titles(feed, backfill=False) == ["We have moved", "second"]

    site.requests.clear()
    tidings.refresh(feed)
    assert [request.path for request in site.requests] == [new.path]
    site.route(new.path, Response(404))
    poll = tidings.refresh(feed)["poll"]
    assert (poll["fetch_url"], poll["last_error"]) == (old.url, None)


@pytest.mark.parametrize("answer", [Response(404), Response(200, "<html>Soon"),
                                    Response(429, headers={"Retry-After": "0"})])
def test_an_announced_address_counts_only_once_it_serves_a_feed(tidings, site, make_site, answer):
    old, host = site.feed(format="rss", entries=["first"]), make_site("127.0.0.2")
    announce(old, host.route("/new", answer))
    feed = tidings.subscribe(old)
    assert (feed["poll"]["fetch_url"], feed["poll"]["last_error"]) == (old.url, None)
    assert "announces serves no feed" in tidings.history(feed)[0]["detail"]

    new = host.feed("/new", format="rss", entries=["second"])
    tidings.restart(advance=DAY)
    wait_for(lambda: tidings.feed(feed)["poll"]["fetch_url"] == new.url)
    assert tidings.titles(feed) == ["first", "second"]


@pytest.mark.parametrize("count", [2, 4])
def test_announcements_in_a_circle_come_to_rest(tidings, site, count):
    sources = [site.feed(format="rss", entries=["first"]) for _ in range(count)]
    for source, following in zip(sources, sources[1:] + sources[:1]):
        announce(source, following.url)
    feed = tidings.subscribe(sources[0])
    assert tidings.refresh(feed)["poll"]["last_error"] is None
    assert len(site.requests) <= 2 * count


@pytest.mark.parametrize("content", ["0; url=/new", "0;URL='/new'", "0.0, ./new"])
def test_a_meta_refresh_moves_a_feed(tidings, site, content):
    old, new = site.feed("/old", entries=["first"]), site.feed("/new", entries=["second"])
    feed = tidings.subscribe(old)
    site.route("/old", refresh_page(content))
    assert tidings.refresh(feed)["poll"]["fetch_url"] == new.url
    assert tidings.titles(feed) == ["first", "second"]


@pytest.mark.parametrize("content", ["5; url=/new", "05; url=/new", "0; url=/old", "0; url=/missing", "0"])
def test_a_meta_refresh_with_a_delay_or_without_a_feed_is_no_move(tidings, site, content):
    old, _ = site.feed("/old", entries=["first"]), site.feed("/new", entries=["second"])
    feed = tidings.subscribe(old)
    site.route("/old", refresh_page(content))
    poll = tidings.refresh(feed)["poll"]
    assert poll["last_error"] and poll["fetch_url"] == old.url


def test_a_move_to_a_followed_feed_is_a_merge(tidings, site):
    old, new = site.feed(format="rss"), site.feed(format="rss")
    feed, target = tidings.subscribe(old, subscriber="ann"), tidings.subscribe(new, subscriber="bob")
    announce(old, new.url)
    assert tidings.refresh(feed)["merged_into"] == target["id"]


def test_a_private_feed_moves_only_within_its_origin(tidings, site, make_site):
    old, near, elsewhere = site.feed(format="rss"), site.feed(format="rss"), make_site()
    far = elsewhere.feed(format="rss")
    feed = tidings.subscribe(old, auth=ACCOUNT)
    announce(old, far.url)
    assert tidings.refresh(feed)["poll"]["fetch_url"] == old.url
    site.route(old.path, refresh_page(f"0; url={far.url}"))
    assert "another origin" in tidings.refresh(feed)["poll"]["last_error"]
    assert not elsewhere.requests
    site.route(old.path, refresh_page(f"0; url={near.url}"))
    assert tidings.refresh(feed)["poll"]["fetch_url"] == near.url


@pytest.mark.settings(poll_min="1s", poll_min_few="4h")
def test_joining_a_stale_feed_fetches_it_and_stands_even_if_that_fails(tidings, site):
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source, subscriber="ann")
    source.add_entry("second")
    tidings.restart(advance=3600)
    tidings.subscribe(source, subscriber="bob")
    assert tidings.titles(feed) == ["first", "second"]

    site.route(source.path, Response(500))
    tidings.restart(advance=3600, poll_min="30m")
    joined = tidings.post("/v1/subscriptions", {"url": source.url, "subscriber": "cy"}).expect(201)
    assert (joined["feed"]["subscribers"], joined["feed"]["poll"]["last_status"]) == (3, 500)
    tidings.subscribe(source, subscriber="dee")
    assert len(site.requests) == 3


def test_a_subscription_is_found_under_the_account_that_it_was_changed_to(tidings, site):
    source, work = site.feed(), {"username": "work", "password": "hunter3"}
    first = tidings.subscription(source, auth=ACCOUNT)
    tidings.patch(f"/v1/subscriptions/{first['id']}", {"auth": work}).expect(200)
    again = tidings.post("/v1/subscriptions", {"url": source.url, "auth": work}).expect(200)
    assert again["id"] == first["id"]
    second = tidings.post("/v1/subscriptions", {"url": source.url, "auth": ACCOUNT}).expect(201)
    tidings.patch(f"/v1/subscriptions/{second['id']}", {"auth": work}).expect(409)
