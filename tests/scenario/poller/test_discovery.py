"""Finding a site's feed: one search for /v1/discover and for subscribing."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Response, redirect, wait_for
from harness.cluster import Cluster

RSS = "application/rss+xml"


def page(html, **headers):
    return Response(200, f"<!doctype html><html>{html}</html>", {"Content-Type": "text/html", **headers})


def link(href, type=RSS, more=""):
    return f'<link rel="alternate" type="{type}" href="{href}" {more}>'


def discover(tidings, url, status=200, **fields):
    return tidings.post("/v1/discover", {"url": url, **fields}).expect(status)


def found(tidings, url, **fields):
    return [feed["url"] for feed in discover(tidings, url, **fields)["feeds"]]


def paths(site):
    return [request.path for request in site.requests]


def test_every_way_that_a_page_points_to_its_feed(tidings, site):
    ways = [
        lambda to: page(link("/dead") + link(to)),
        lambda to: page(link(to, "application/rss&#43;xml")),
        lambda to: page(link(to, "Application/Atom+XML; charset=utf-8")),
        lambda to: page(link("/plain") + link(to)),
        lambda to: page(f'<body><link rel="feed" href="{to}">'),
        lambda to: page("", Link=f'<{to}>; rel="alternate"; type="{RSS}"'),
        lambda to: Response(200, "", {"Link": f"<{to}>; rel=alternate; type={RSS}"}),
        lambda to: page(f'<a href="/about">About</a> <a href="{to}">Subscribe by <b>RSS</b></a>'),
        lambda to: page(f'<a href="{to}"><img alt="Atom feed" src="/icon.png"></a>'),
        lambda to: page(f'<a href="{to}" aria-label="RSS"><svg></svg></a>'),
        lambda to: page(f'<a href="itpc://{site.port.address}{to}">Listen</a>'),
        lambda to: page(f"<meta http-equiv=Refresh content=\"5; URL='{to}'\">"),
        lambda to: page(f'<meta http-equiv=refresh content="2;url={site.route(to + "-p", page(link(to)))}">'),
        lambda to: page(f'<a href="{site.route(to + "-list", page(link(to)))}">Feeds</a>'),
    ]
    site.route("/plain", page("No feed here"))
    for number, way in enumerate(ways):
        source = site.feed(f"/s{number}", entries=[f"entry {number}"])
        url = site.route(f"/page-{number}", way(source.path))
        assert found(tidings, url) == [source.url], number
        assert tidings.subscribe(url)["url"] == source.url, number
    assert len(tidings.titles()) == len(ways)
    assert not site.requests_to("/feed") and not site.requests_to("/about")


@pytest.mark.parametrize("path", ["/feed", "/atom.xml", "/blog/index.xml"])
def test_the_usual_paths_come_last(tidings, site, make_site, path):
    source, friend = site.feed(path, entries=["mine"]), make_site("127.0.0.2").feed("/rss.xml")
    home = site.route("/blog/", page(f'<a href="{friend.url}">RSS of a friend</a>'))
    site.unrouted = lambda request: page("Sorry, no such page")
    assert found(tidings, home) == [source.url]
    assert tidings.subscribe(home)["url"] == source.url


def test_a_preview_lists_each_feed_once_and_stores_nothing(tidings, site, hub):
    posts = site.feed(title="Posts", hub=hub, entries=[f"post {number}" for number in range(7)])
    comments = site.feed(title="Comments", format="rss")
    alias = site.route("/alias", redirect(301, posts.path))
    links = link(comments.path, more='title="Comments"') + link(posts.path) + link("/dead") + link(alias)
    home = site.route("/", page(links))
    first, second = discover(tidings, home)["feeds"]
    assert (first["url"], first["title"], first["hub"]) == (posts.url, "Posts", hub.url)
    assert [item["title"] for item in first["items"]] == [f"post {number}" for number in (6, 5, 4, 3, 2)]
    assert (second["url"], second["hub"], second["items"]) == (comments.url, None, [])
    assert found(tidings, posts.url) == [posts.url]
    assert not tidings.get("/v1/feeds").expect(200)["feeds"] and not tidings.items() and not hub.requests


def test_a_site_without_a_feed_is_an_answer_and_a_dead_one_an_error(tidings, site):
    answer = discover(tidings, site.route("/", page("<title>Shop</title>")))
    assert answer["feeds"] == [] and "Shop" in answer["detail"] and "usual addresses" in answer["detail"]
    assert paths(site) == ["/", "/feed", "/feed.xml", "/index.xml", "/rss.xml", "/atom.xml"]
    assert discover(tidings, site.url("/missing"), 422)["code"] == "fetch_failed"
    assert paths(site)[6:] == ["/missing"]
    for url in "nonsense", "mailto:ann@example.org", "ann:hunter2@127.0.0.1", "":
        assert "hunter2" not in discover(tidings, url, 400)["detail"]


def test_a_broken_feed_is_not_replaced_by_a_guess(tidings, site):
    site.feed("/feed")
    assert found(tidings, site.route("/sport/rss.xml", page("Back soon"))) == []


def test_a_search_makes_at_most_ten_requests(tidings, site):
    links = "".join(link(site.route(f"/to-{n}", redirect(302, f"/dead-{n}"))) for n in range(30))
    assert found(tidings, site.route("/", page(links))) == []
    assert len(site.requests) == 10
    tidings.post("/v1/subscriptions", {"url": site.url("/")}).expect(422)
    assert len(site.requests) == 20


def test_dead_links_leave_requests_for_the_page_itself_and_the_usual_paths(tidings, site):
    notes = site.feed(format="h-feed", entries=["note"], extra="".join(link(f"/dead-{n}") for n in range(30)))
    assert found(tidings, notes.url) == [notes.url]
    source = site.feed("/atom.xml")
    site.unrouted = lambda request: redirect(302, "/")
    home = site.route("/", page("".join(f'<a href="/feeds/{n}">News</a>' for n in range(30))))
    assert found(tidings, home) == [source.url]


def test_an_address_without_a_scheme_is_https_and_then_http(make_tidings, make_site, site, certificate):
    tidings, secure = make_tidings(ca_file=certificate.cert), make_site(certificate=certificate)
    for each in secure, site:
        source = each.feed("/feed")
        each.route("/", page("Welcome"))
        assert found(tidings, each.port.address) == [source.url]
        assert tidings.subscribe(f" {each.port.address}/feed ")["url"] == source.url
    assert tidings.subscribe(f"itpc://{site.port.address}/feed", subscriber="ann")["url"] == source.url

    later = site.feed(entries=["later"])
    tidings.subscription(site.port.address + later.path, wait=False)
    wait_for(lambda: tidings.titles() == ["later"])


def test_credentials_go_neither_to_a_guessed_http_nor_to_another_origin(tidings, site, make_site):
    auth, other = {"username": "ann", "password": "hunter2", "headers": {"X-Key": "hunter2"}}, make_site()
    source = site.feed()
    for route in "/v1/discover", "/v1/subscriptions":
        tidings.post(route, {"url": site.port.address + source.path, "auth": auth}).expect(422)
    assert not site.requests

    links = link(other.feed().url) + link(source.path)
    home = site.route("/", page(links, **{"Set-Cookie": "session=hunter2"}))
    assert len(found(tidings, home, auth=auth)) == 2
    assert site.requests_to(source.path)[0].headers["X-Key"] == "hunter2"
    assert not {"Authorization", "X-Key", "Cookie"} & set(other.requests[0].headers)


def test_a_search_obeys_the_guard_blocks_and_host_limits(make_tidings, site, make_site):
    tidings = make_tidings(allow_net="127.0.0.0/30", host_rate=20)
    blocked, refused, source = make_site("127.0.0.2"), make_site("127.0.0.9"), site.feed("/rss.xml")
    tidings.put("/v1/domains/127.0.0.2", {"blocked": True}).expect(200)
    home = site.route("/", page(link(blocked.feed().url) + link(refused.feed().url)))
    assert found(tidings, home) == [source.url]
    assert site.requests[-1].started - site.requests[0].started > 0.1, "five requests, at 20 a second"
    assert discover(tidings, blocked.url("/"), 422)["code"] == "domain_blocked"
    assert discover(tidings, refused.url("/"), 422)["code"] == "address_refused"
    assert not blocked.requests and not refused.requests


def test_a_429_ends_the_search(tidings, site):
    site.route("/feed", Response(429, headers={"Retry-After": "600"}))
    assert "429" in discover(tidings, site.route("/", page("Welcome")))["detail"]
    assert discover(tidings, site.url("/"), 422)["code"] == "fetch_failed"
    assert paths(site) == ["/", "/feed"]


def test_a_scheduled_poll_never_searches_but_a_refresh_does(tidings, site):
    feed = tidings.subscribe(site.route("/", page('<a href="/news">RSS</a>')), wait=False)
    wait_for(lambda: tidings.history(feed))
    source = site.feed("/feed")
    site.requests.clear()
    tidings.restart(advance=86400)
    wait_for(lambda: len(tidings.history(feed)) == 2)
    assert paths(site) == ["/"]
    assert tidings.refresh(feed)["url"] == source.url


def test_stopping_ends_a_search(tidings, site):
    client = tidings.client(tidings.token)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(client.post, "/v1/discover", {"url": site.route("/", site.hang)})
        wait_for(lambda: site.requests)
        tidings.stop()
        assert reply.result().status == 503


def test_publishers_are_told_of_the_search(tidings):
    text = tidings.get("/fetcher").text
    assert "at most ten requests" in text and "/atom.xml" in text


def test_any_node_of_a_cluster_previews_and_subscribes(tmp_path, closing, site):
    nodes = closing(Cluster(tmp_path, nodes=2, servers=1)).nodes
    site.route("/", page("Welcome"))
    source = site.feed("/rss.xml", entries=["first"])
    for node in nodes:
        assert found(node, site.port.address) == [source.url]
        assert node.subscribe(site.port.address, subscriber=node.url)["url"] == source.url
        assert node.titles() == ["first"]
