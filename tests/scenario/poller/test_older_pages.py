"""A paged feed's older pages are read on request, once, and without an alert."""
import json
import threading

import pytest

from durability.checks import check_store
from harness import Response, program, redirect, wait_for
from harness.cluster import Cluster


class Show:
    """Ten episodes a page, as ?paged=N. `odd` replaces the handler of a page, and `links` its next link."""

    def __init__(self, site, pages, path="/show", size=10):
        self.site, self.size, self.odd, self.links = site, size, {}, {}
        self.feed = site.feed(path, format="rss")
        for number in range(1, pages * size + 1):
            self.feed.add_entry(f"episode {number}", published=1600000000 + number * 86400)
        self.url = site.route(path, lambda request: self.odd.get(self.number(request), self.serve)(request))

    def number(self, request):
        return int(request.query.get("paged", 1))

    def serve(self, request, page=None):
        number = self.number(request)
        end = (page or number) * self.size
        more = f"?paged={number + 1}" if end < len(self.feed.entries) else None
        link = self.links.get(number, more)
        body = self.feed.render(self.feed.entries[end - self.size:end]).decode()
        element = f'<atom:link rel="next" href="{link}"/>' if link else ""
        return Response(200, body.replace("<channel>", "<channel>" + element))

    def asked(self):
        return [self.number(request) for request in self.site.requests_to(self.feed.path)]

    def hold(self, page):
        """The page is not answered until the returned event is set."""
        released = threading.Event()
        self.odd[page] = lambda request: self.serve(request) if released.wait(30) else None
        return released


def start(client, feed):
    return client.post(f"/v1/feeds/{feed['id']}/archive").expect(202)


def ended(tidings, feed):
    return wait_for(lambda: (archive := tidings.feed(feed)["archive"])["state"] != "running" and archive)


def walk(tidings, feed):
    start(tidings, feed)
    return ended(tidings, feed)


def done(pages):
    return {"state": "done", "pages": pages, "last_error": None}


@pytest.mark.parametrize("body, wanted", [
    ('<feed xmlns="http://www.w3.org/2005/Atom"><link rel="prev-archive" href="2025"/></feed>', "2025"),
    ('<feed><link rel="prev-archive" href="a"/><link rel="next" href="b"/><link rel="next" href="c"/></feed>',
     "b"),
    ('<feed><link rel="next" href="javascript:x"/><entry><link rel="next" href="e"/></entry></feed>', None),
    ('{"version": "https://jsonfeed.org/version/1.1", "next_url": "2.json", "items": []}', "2.json"),
])
def test_parse_shows_the_next_page(body, wanted):
    parsed = json.loads(program.run("parse", "-", "--url", "https://show.example/", input=body).stdout)
    assert parsed.get("next_url") == (wanted and "https://show.example/" + wanted)


def test_all_pages_are_read_on_request_and_only_news_alerts(tidings, site):
    show = Show(site, 29)
    feed = tidings.subscribe(show.url)
    assert (feed["next_url"], feed["items"]) == (show.url + "?paged=2", 10)
    assert feed["archive"] == {"state": "none", "pages": 0, "last_error": None} and show.asked() == [1]

    show.feed.add_entry("fresh")
    show.feed.entries[10].title = "changed on page 2"
    assert walk(tidings, feed) == done(29)
    assert show.asked() == [1, *range(1, 31)]
    items = tidings.items(updates=True)
    episodes = sorted(f"episode {number}" for number in range(1, 291))
    assert sorted(item["title"] for item in items) == [*episodes, "fresh"]
    assert tidings.titles(backfill=False) == ["fresh"] and items[-1]["via"] == "import"
    assert tidings.feed(feed)["next_url"] == feed["next_url"]

    assert walk(tidings, feed) == done(29) and tidings.items(updates=True) == items
    assert walk(tidings, tidings.subscribe(site.feed(entries=["alone"]))) == done(0)
    assert "prev-archive" in tidings.get("/fetcher").text


def test_a_walk_that_cannot_go_on_says_why(tidings, site, make_site, make_port):
    blocked = make_site("127.0.0.2")
    tidings.put("/v1/domains/127.0.0.2", {"blocked": True}).expect()
    endings = [  # page 3's link, or page 4's answer; and the reason
        ("?paged=2", None, "page 3 links to a page that was read already"),
        ("?paged=3", None, "page 3 links to a page that was read already"),
        ("FIRST", None, "page 3 links back to the first page"),
        (None, lambda show, request: redirect(301, show.url), "page 4: it redirects back to the first page"),
        (None, lambda show, request: redirect(302, "?paged=2"), "page 4: it redirects to a page that"),
        (None, lambda show, request: show.serve(request, 3), "page 4: it has the same entries as an earlier"),
        (None, lambda show, request: Response(404), "HTTP 404"),
        (None, lambda show, request: Response(500), "HTTP 500"),
        (None, lambda show, request: Response(200, "<html><title>Oops</title>"), "page 4: not a feed"),
        (None, lambda show, request: Response(200, "<rss><channel><title>T</title><item>"), "cut short"),
        (make_port().url, None, "page 4: "),
        (blocked.url("/page"), None, "blocked"),
    ]
    walks = []
    for number, (link, answer, reason) in enumerate(endings):
        show = Show(site, 5, f"/show-{number}")
        if link:
            show.links[3] = link.replace("FIRST", show.url)
        else:
            show.odd[4] = lambda request, show=show, answer=answer: answer(show, request)
        walks.append((show, start(tidings, tidings.subscribe(show.url)), reason))
    for show, feed, reason in walks:
        archive = ended(tidings, feed)
        assert (archive["state"], archive["pages"]) == ("failed", 2), reason
        assert reason in archive["last_error"]
        assert show.asked().count(1) == 2 and show.asked().count(4) <= (3 if reason == "HTTP 500" else 1)
        now = tidings.feed(feed)
        assert now["items"] == 30 and not now["poll"]["last_error"]
    assert not blocked.requests


@pytest.mark.settings(allow_net="127.0.0.1/32")
def test_the_guard_and_blocks_hold(tidings, site, make_site):
    show, inner = Show(site, 2), make_site("127.0.0.2")
    show.links[2] = inner.url("/page")
    feed = tidings.subscribe(show.url)
    assert "allow-net" in walk(tidings, feed)["last_error"] and not inner.requests
    tidings.put("/v1/domains/127.0.0.1", {"blocked": True}).expect()
    assert tidings.post(f"/v1/feeds/{feed['id']}/archive").expect(409)["code"] == "domain_blocked"


def test_an_endless_feed_ends_at_the_limit(tidings, site):
    feed = start(tidings, tidings.subscribe(Show(site, 1005, size=1).url))
    for pages in range(100, 1000, 100):  # the whole walk may outlast one wait on a busy machine
        wait_for(lambda: tidings.feed(feed)["archive"]["pages"] >= pages)
    archive = ended(tidings, feed)
    assert (archive["state"], archive["pages"]) == ("failed", 1000) and "limit" in archive["last_error"]
    assert tidings.feed(feed)["items"] == 1001


def test_a_page_larger_than_a_step(tidings, site):
    feed = tidings.subscribe(Show(site, 2, size=1100).url)
    assert walk(tidings, feed) == done(1) and tidings.feed(feed)["items"] == 2200
    assert not tidings.items(backfill=False)


def test_a_pause_is_kept_across_a_restart(tidings, site):
    show = Show(site, 4)
    show.odd[3] = lambda request: Response(429, headers={"Retry-After": "600"})
    feed = start(tidings, tidings.subscribe(show.url))
    assert "429" in wait_for(lambda: tidings.feed(feed)["archive"]["last_error"])
    assert tidings.post(f"/v1/feeds/{feed['id']}/refresh").expect(409)["code"] == "told_to_wait"
    assert start(tidings, feed)["archive"]["pages"] == 1
    tidings.stop()
    check_store(tidings)
    del show.odd[3]
    tidings.start(advance=601)
    assert ended(tidings, feed) == done(3)
    assert [page for page in show.asked() if page > 1] == [2, 3, 3, 4]


def test_it_goes_on_after_a_crash_and_holds_up_no_poll(tidings, site):
    show = Show(site, 5)
    released = show.hold(4)
    feed = start(tidings, tidings.subscribe(show.url))
    wait_for(lambda: 4 in show.asked())
    assert tidings.refresh(feed)["archive"] == {"state": "running", "pages": 2, "last_error": None}
    tidings.kill()
    released.set()
    tidings.start()
    assert ended(tidings, feed) == done(4) and len(tidings.items()) == 50
    assert [page for page in show.asked() if page > 1] == [2, 3, 4, 4, 5]


def test_credentials_stay_at_their_origin(tidings, site, make_site):
    show, elsewhere = Show(site, 2), Show(make_site(), 3, "/old")
    show.links[2] = elsewhere.url + "?paged=2"
    elsewhere.odd[3] = lambda request: Response(401)
    auth = {"username": "ann", "password": "secret", "headers": {"X-Key": "secret"}}
    archive = walk(tidings, tidings.subscribe(show.url, auth=auth))
    assert archive["pages"] == 2 and "not sent to another origin" in archive["last_error"]
    for server, is_home in (site, True), (elsewhere.site, False):
        sent = {name in request.headers for request in server.requests for name in ("Authorization", "X-Key")}
        assert sent == {is_home}


def test_a_merge_passes_the_walk_to_the_target(tidings, site):
    old, new = Show(site, 4, "/old"), Show(site, 4, "/new")
    new.feed.entries = old.feed.entries
    ann = tidings.client(tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ann"}).json["token"])
    target, released = tidings.subscribe(new.url), old.hold(3)
    source = start(ann, ann.post("/v1/subscriptions", {"url": old.url}).expect(201)["feed"])
    wait_for(lambda: 3 in old.asked())
    old.odd[1] = lambda request: redirect(301, new.url)
    assert tidings.refresh(source)["merged_into"] == target["id"]
    released.set()
    assert ended(tidings, source) == ended(tidings, target) == done(3)
    titles = [item["title"] for item in ann.get("/v1/items", after="0").json["items"]]
    assert sorted(titles) == sorted(entry.title for entry in old.feed.entries)
    assert not tidings.items(backfill=False) and 4 not in old.asked()


@pytest.mark.parametrize("erases", [False, True])
def test_it_ends_with_the_last_subscription_or_the_feed(tidings, site, erases):
    show = Show(site, 5)
    released = show.hold(3)
    subscription = tidings.subscription(show.url)
    feed = start(tidings, subscription["feed"])
    wait_for(lambda: 3 in show.asked())
    record = f"feeds/{feed['id']}" if erases else f"subscriptions/{subscription['id']}"
    tidings.delete(f"/v1/{record}").expect(204)
    released.set()
    wait_for(lambda: "tidings_polls_in_flight 0" in tidings.get("/metrics").text)
    tidings.post(f"/v1/feeds/{feed['id']}/archive").expect(404 if erases else 409)
    assert erases or "subscription" in tidings.feed(feed)["archive"]["last_error"]
    assert len(tidings.items()) == (0 if erases else 20) and 4 not in show.asked()
    tidings.stop()
    check_store(tidings)


@pytest.mark.parametrize("flags", [[], ["--no-wait"]])
def test_add_with_archive(tidings, site, flags):
    show = Show(site, 3)
    link = f'<html><link rel="alternate" type="application/rss+xml" href="{show.url}">'
    page = site.route("/", Response(200, link))
    added = tidings.command("add", "--archive", *flags, page)
    assert added.returncode == 0 and "older pages" in added.stdout, added.stderr
    assert ended(tidings, "1") == done(2) and len(tidings.items()) == 30
    assert ["archive", "done"] in map(str.split, tidings.command("why", "1").stdout.splitlines())


def test_a_cluster_reads_each_page_once(tmp_path, closing, make_site):
    nodes = closing(Cluster(tmp_path, 3, 1)).nodes
    wait_for(lambda: all(sum(member["working"] for member in node.get("/v1/cluster").json["members"]) == 3
                         for node in nodes))
    shows = [Show(make_site(f"127.0.0.{host}"), 4, f"/show-{host}") for host in range(1, 5)]
    for show, following in zip(shows, shows[1:]):
        show.links[4] = following.url + "?paged=2"
    feed = start(nodes[1], nodes[0].subscribe(shows[0].url))
    assert [ended(node, feed) for node in nodes] == [done(12)] * 3
    assert [show.asked() for show in shows] == [[1, 1, 2, 3, 4], *[[2, 3, 4]] * 3]
    assert len(nodes[0].items()) == 130 and nodes[0].items() == nodes[1].items() == nodes[2].items()
