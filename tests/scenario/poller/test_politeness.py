"""Limits per host, requests to wait, rules for domains, and what publishers are told."""
import threading
import time
from datetime import datetime
from email.utils import formatdate

import pytest
from harness import Response, redirect, wait_for
from harness.program import version

HOUR = 3600


def import_feeds(tidings, urls):
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    document = f'<opml version="2.0"><body>{outlines}</body></opml>'
    assert tidings.post("/v1/opml", body=document.encode(), subscriber="many").expect()["added"] == len(urls)


def refresh_status(tidings, feed):
    return tidings.post(f"/v1/feeds/{feed['id']}/refresh").status


def seconds_until_next_poll(feed):
    return datetime.fromisoformat(feed["poll"]["next_at"]).timestamp() - time.time()


def test_a_hanging_host_gets_two_connections_and_delays_no_other(make_tidings, make_site):
    tidings = make_tidings(fetch_concurrency=4, fetch_timeout="10m")
    ports, other = [make_site("127.0.0.2"), make_site("127.0.0.2")], make_site("127.0.0.3")
    import_feeds(tidings, [f"{site.route('/', site.hang)}?{n}" for n in range(1000) for site in ports])
    wait_for(lambda: sum(len(site.requests) for site in ports) == 2)

    import_feeds(tidings, [other.feed(entries=["quick"]).url for _ in range(20)])
    wait_for(lambda: len(tidings.items()) == 20)
    assert sum(len(site.requests) for site in ports) == 2


@pytest.mark.settings(host_rate=10)
def test_requests_to_a_host_keep_to_its_rate(tidings, site):
    began = time.monotonic()
    import_feeds(tidings, [site.feed().url for _ in range(6)])
    wait_for(lambda: len(site.requests) == 6)
    assert all(request.started - began >= 0.099 * n - 0.002 for n, request in enumerate(site.requests))


@pytest.mark.settings(host_connections=1)
def test_a_429_holds_the_whole_host_at_once_and_across_a_restart(tidings, site, make_site):
    neighbour = tidings.subscribe(site.feed())
    all_queued = threading.Event()
    site.route("/busy", lambda request: all_queued.wait() and Response(429, headers={"Retry-After": "7200"}))
    import_feeds(tidings, [site.url(f"/busy?{n}") for n in range(10)])
    all_queued.set()
    wait_for(lambda: tidings.get("/v1/feeds", failing=True).expect()["feeds"])

    assert refresh_status(tidings, neighbour) == 409
    assert tidings.post("/v1/subscriptions", {"url": site.feed().url}).expect(422)["code"] == "fetch_failed"
    other = make_site("127.0.0.2")
    problem = tidings.post("/v1/subscriptions", {"url": other.route("/", redirect(302, neighbour["url"]))})
    assert "Retry-After" in problem.expect(422)["detail"]
    tidings.restart(advance=1.9 * HOUR)
    assert refresh_status(tidings, neighbour) == 409
    tidings.subscribe(other.feed())
    assert len(site.requests) == 2

    site.route("/busy", site.feed(entries=["at last"]))
    tidings.restart(advance=0.2 * HOUR)
    wait_for(lambda: len(tidings.items()) == 10)


def test_a_503_holds_only_its_feed_for_as_long_as_it_asks_within_48_hours(tidings, site):
    neighbour = tidings.subscribe(site.feed())
    cases = [("36000", 10 * HOUR), (formatdate(time.time() + 20 * HOUR, usegmt=True), 20 * HOUR),
             ("9" * 30, 48 * HOUR), ("Fri, 31 Dec 9999 23:59:59 GMT", 48 * HOUR),
             ("soon", None), ("-5", None), (formatdate(0, usegmt=True), None)]
    for value, wait in cases:
        source = site.feed()
        feed = tidings.subscribe(source)
        site.route(source.path, Response(503, headers={"Retry-After": value}))
        feed = tidings.refresh(feed)
        assert refresh_status(tidings, feed) == (409 if wait else 200), value
        assert seconds_until_next_poll(feed) == pytest.approx(wait or 1.05 * HOUR, abs=300), value
    assert refresh_status(tidings, neighbour) == 200


def test_a_429_that_names_no_wait_gets_the_default(tidings, site):
    feed = tidings.subscribe(site.feed("/feed"))
    site.route("/feed", Response(429))
    assert "429" in tidings.refresh(feed)["poll"]["last_error"]
    assert refresh_status(tidings, feed) == 409
    tidings.restart(advance=601)
    assert refresh_status(tidings, feed) == 200


def test_a_blocked_domain_gets_no_request_by_any_road(tidings, site, make_site, hub):
    source, other = site.feed(), make_site("127.0.0.2")
    url = source.url.replace("127.0.0.1", "feeds.localhost")
    feed = tidings.subscribe(url)
    tidings.put("/v1/domains/localhost", {"blocked": True}).expect()
    tidings.restart(advance=5 * HOUR)

    assert tidings.feed(feed)["poll"]["reason"] == "blocked"
    assert refresh_status(tidings, feed) == 409
    for road in url + "?again", other.route("/", redirect(302, url)):
        assert tidings.post("/v1/subscriptions", {"url": road}).expect(422)["code"] == "domain_blocked"
    pushed = tidings.subscribe(other.feed(hub=hub.url.replace("127.0.0.1", "hub.localhost")))
    wait_for(lambda: tidings.feed(pushed)["push"]["state"] != "pending")
    assert (len(site.requests), hub.requests) == (1, [])

    tidings.delete("/v1/domains/localhost").expect()
    wait_for(lambda: len(site.requests) == 2)


@pytest.mark.settings(host_rate=0.001)
def test_a_domain_can_have_its_own_limits_and_a_browser_user_agent(tidings, site):
    tidings.put("/v1/domains/127.0.0.1", {"connections": 5, "rate": 0, "user_agent": "browser"}).expect()
    source, together = site.feed(entries=["one of five"]), threading.Barrier(5)
    url = site.route("/", lambda request: together.wait(30) >= 0 and source(request))
    import_feeds(tidings, [f"{url}?{n}" for n in range(5)])
    wait_for(lambda: len(tidings.items()) == 5)
    assert all(request.headers["User-Agent"].startswith("Mozilla/5.0") for request in site.requests)


@pytest.mark.settings(publish_ip="192.0.2.77/24,2001:db8::1", contact_url="https://reader.example/?a&b")
def test_publishers_can_learn_who_fetches_and_from_where(tidings):
    anyone = tidings.client(None)
    assert anyone.get("/.well-known/ip_list.txt").text == "192.0.2.0/24\n2001:db8::1/128\n"
    listed = anyone.get("/.well-known/ip_list.json").expect(200)
    assert listed["prefixes"] == [{"ipv4Prefix": "192.0.2.0/24"}, {"ipv6Prefix": "2001:db8::1/128"}]
    assert datetime.fromisoformat(listed["creationTime"]).timestamp() <= time.time()

    page = anyone.get("/fetcher")
    assert page.headers.get_content_type() == "text/html"
    for topic in (f"Tidings/{version()} (+https://reader.example/?a&#38;b;", "30 minutes to 4 hours",
                  "robots.txt", "return 410", "ip_list.json", "reverse lookup", "Cloudflare", 'rel="hub"',
                  "192.0.2.0/24"):
        assert topic in page.text

    tidings.restart(publish_ip=None, source_address="127.0.0.5,127.0.0.6")
    assert tidings.client(None).get("/.well-known/ip_list.txt").text == "127.0.0.5/32\n127.0.0.6/32\n"
