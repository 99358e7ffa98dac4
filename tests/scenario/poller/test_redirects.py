"""Redirects, the merges that they lead to, and the credentials that must not follow them."""
import base64

import pytest
from harness import Response, redirect, wait_for

HOUR, DAY = 3600, 86400


def paths_of_a_poll(tidings, site, feed):
    site.requests.clear()
    tidings.refresh(feed)
    return [request.path for request in site.requests]


def feed_of(tidings, subscription):
    return tidings.get(f"/v1/subscriptions/{subscription['id']}").expect(200)["feed"]["id"]


def paths_after(tidings, site, seconds):
    """Of the poll that is overdue by then."""
    tidings.stop()
    site.requests.clear()
    tidings.start(advance=seconds)
    wait_for(lambda: any(request.status in (200, 304) for request in site.requests))
    return [request.path for request in site.requests]


def test_a_chain_is_permanent_only_as_far_as_each_hop_is(tidings, site):
    final = site.feed("/d", entries=["first"])
    site.route("/c", redirect(301, "d"))
    site.route("/b", redirect(307, "/c"))
    feed = tidings.subscribe(site.route("/a", redirect(308, site.url("/b"))))
    assert (feed["url"], feed["poll"]["fetch_url"]) == (site.url("/a"), final.url)

    assert paths_after(tidings, site, 23 * HOUR) == ["/d"]
    assert paths_after(tidings, site, 5 * HOUR) == ["/b", "/c", "/d"]
    assert [request.status for request in site.requests] == [307, 301, 304]
    assert paths_after(tidings, site, 400 * DAY) == ["/b", "/c", "/d"]


def test_when_a_remembered_address_fails_the_same_poll_tries_the_original(tidings, site):
    for status in 301, 302:
        moved = site.feed(entries=["first"])
        feed = tidings.subscribe(site.route(f"/{status}", redirect(status, moved.url)))
        assert feed["poll"]["fetch_url"] == moved.url

        site.route(moved.path, Response(404))
        site.route(f"/{status}", moved)
        tidings.restart(advance=5 * HOUR)
        wait_for(lambda: tidings.feed(feed)["poll"]["fetch_url"] == feed["url"])
        paths = [request.path for request in site.requests if request.path in (moved.path, f"/{status}")]
        assert paths[-2:] == [moved.path, f"/{status}"]
        poll = tidings.feed(feed)["poll"]
        assert (poll["fetch_url"], poll["last_error"]) == (feed["url"], None)


def test_a_refresh_sees_that_a_temporary_redirect_leads_elsewhere(tidings, site):
    first, second = site.feed("/v1.xml", entries=["first"]), site.feed("/v2.xml", entries=["second"])
    feed = tidings.subscribe(site.route("/feed", redirect(302, first.url)))
    site.route("/feed", redirect(302, second.url))
    assert paths_of_a_poll(tidings, site, feed) == ["/feed", "/v2.xml"]
    assert tidings.titles(feed) == ["first", "second"]
    assert tidings.feed(feed)["poll"]["fetch_url"] == second.url


@pytest.mark.parametrize("header", ["no-store", "private, no-cache", "max-age=60"])
def test_a_temporary_redirect_is_remembered_no_longer_than_it_allows(tidings, site, header):
    source = site.feed(entries=["first"])
    tidings.subscribe(site.route("/feed", Response(302, headers={"Location": source.url,
                                                                 "Cache-Control": header})))
    assert paths_after(tidings, site, 5 * HOUR) == ["/feed", source.path]
    assert site.requests[-1].status == 304


def test_a_redirect_is_remembered_only_once_it_has_led_to_a_feed(tidings, site):
    source = site.feed(entries=["first"], last_modified=True)
    feed = tidings.subscribe(source)

    def parked(request):
        return Response(304) if "If-Modified-Since" in request.headers else Response(200, "<html>For sale")

    site.route(source.path, redirect(301, site.route("/parked", parked)))
    poll = tidings.refresh(feed)["poll"]
    assert poll["last_error"] and poll["fetch_url"] == source.url


@pytest.mark.settings(allow_net="127.0.0.1")
def test_redirects_that_lead_nowhere_are_named(tidings, site, make_site):
    outside = make_site("127.0.0.2")
    site.route("/pong", redirect(302, "/ping"))
    cases = [
        (site.route("/ping", redirect(301, "/pong")), "fetch_failed", "loop"),
        (site.route("/on", lambda request: redirect(302, f"/on?{len(site.requests)}")),
         "fetch_failed", "too many"),
        (site.route("/ftp", redirect(302, f"ftp://{site.port.address}/")), "fetch_failed", "http://"),
        (site.route("/blank", Response(302)), "fetch_failed", "302"),
        (site.route("/out", redirect(302, outside.feed().url)), "address_refused", "127.0.0.2"),
    ]
    for url, code, cause in cases:
        problem = tidings.post("/v1/subscriptions", {"url": url}).expect(422)
        assert problem["code"] == code and cause in problem["detail"], problem
    assert len(site.requests_to("/on")) == 11
    assert not outside.requests


def test_a_merge_moves_subscriptions_and_they_move_back_if_the_target_fails(tidings, site):
    old, new = site.feed(entries=["old"]), site.feed(entries=["new"])
    ann = tidings.subscription(old, subscriber="ann")
    bob = tidings.subscription(new, subscriber="bob")
    site.route(old.path, redirect(301, new.url))
    tidings.refresh(ann["feed"])

    assert tidings.feed(ann["feed"])["merged_into"] == feed_of(tidings, ann) == bob["feed"]["id"]
    assert tidings.get(f"/v1/subscriptions/{ann['id']}").json["url"] == old.url
    assert tidings.feed(bob["feed"])["subscribers"] == 2
    assert (tidings.titles(ann["feed"]), tidings.titles(bob["feed"])) == (["old"], ["new"])
    late = tidings.subscription(old, subscriber="cy")
    assert late["feed"]["id"] == bob["feed"]["id"]

    site.route(new.path, Response(500))
    tidings.refresh(bob["feed"])
    wait_for(lambda: tidings.feed(ann["feed"])["poll"]["last_error"])
    assert feed_of(tidings, ann) == bob["feed"]["id"], "the original still redirects"

    site.route(old.path, old)
    tidings.refresh(bob["feed"])
    wait_for(lambda: feed_of(tidings, ann) == feed_of(tidings, late) == ann["feed"]["id"])
    assert tidings.feed(ann["feed"])["merged_into"] is None
    assert tidings.feed(bob["feed"])["subscribers"] == 1


def test_a_new_subscription_joins_the_feed_that_its_url_has_moved_to(tidings, site):
    source = site.feed(entries=["first"])
    followed = tidings.subscription(source)
    moved = site.route("/moved", redirect(301, source.url))
    lent = site.route("/lent", redirect(302, source.url))
    assert tidings.subscribe(moved, subscriber="ann")["id"] == followed["feed"]["id"]
    assert tidings.titles() == ["first"]
    assert tidings.subscribe(lent, subscriber="bob")["id"] != followed["feed"]["id"]


def test_merges_form_neither_chains_nor_cycles(tidings, site):
    sources = [site.feed(entries=[name]) for name in "abc"]
    a, b, c = subscriptions = [tidings.subscription(source, subscriber=source.path[1:]) for source in sources]
    for step in 0, 1:
        site.route(sources[step].path, redirect(301, sources[step + 1].url))
        tidings.refresh(subscriptions[step]["feed"])
    assert [tidings.feed(each["feed"])["merged_into"] for each in (a, b)] == [c["feed"]["id"]] * 2

    site.route(sources[0].path, sources[0])
    site.route(sources[2].path, redirect(301, sources[0].url))
    feed = tidings.refresh(c["feed"])
    assert (feed["merged_into"], feed["subscribers"], feed["poll"]["fetch_url"]) == (None, 3, sources[0].url)


def test_credentials_stay_with_their_origin_and_out_of_sight(make_tidings, site, make_site):
    tidings = make_tidings(log_level="debug")
    source, elsewhere = site.feed(entries=["private"]), make_site()
    url = site.route("/private", redirect(302, source.path))
    basic = tidings.subscribe(url.replace("//", "//ann:hunter2@"), subscriber="ann")
    keyed = tidings.subscribe(url, subscriber="bob", auth={"headers": {"X-Key": "hunter2"}})
    assert [(request.headers["Authorization"], request.headers["X-Key"]) for request in site.requests] == (
        [("Basic " + base64.b64encode(b"ann:hunter2").decode(), None)] * 2 + [(None, "hunter2")] * 2)

    site.route(source.path, redirect(301, elsewhere.route("/", Response(401)) + "?token=hunter2"))
    for feed in basic, keyed:
        assert "another origin" in tidings.refresh(feed)["poll"]["last_error"]
        assert "hunter2" not in str([tidings.feed(feed), tidings.history(feed), tidings.log])
    assert elsewhere.requests
    assert not any("Authorization" in sent.headers or "X-Key" in sent.headers for sent in elsewhere.requests)


def test_a_private_feed_is_never_merged_and_a_page_cannot_lead_its_credentials_away(tidings, site, make_site):
    elsewhere = make_site()
    public = tidings.subscribe(elsewhere.feed(entries=["first"]))
    page = f'<html><link rel="alternate" type="application/atom+xml" href="{public["url"]}">'
    for url in site.route("/moved", redirect(301, public["url"])), site.route("/page", Response(200, page)):
        feed = tidings.subscribe(url, subscriber="ann", auth={"username": "ann", "password": "hunter2"})
        assert feed["id"] != public["id"]
        assert tidings.refresh(feed)["poll"]["last_error"] is None
    assert not any("Authorization" in request.headers for request in elsewhere.requests)


def test_new_credentials_revive_the_same_feed(tidings, site):
    source, key = site.feed(entries=["first"]), "old"
    site.route(source.path, lambda sent: source(sent) if sent.headers["X-Key"] == key else Response(401))
    subscription = tidings.subscription(source, auth={"headers": {"X-Key": key}})
    key = "new"
    source.add_entry("second")
    assert tidings.refresh(subscription["feed"])["poll"]["last_status"] == 401

    tidings.patch(f"/v1/subscriptions/{subscription['id']}", {"auth": {"headers": {"X-Key": key}}}).expect()
    wait_for(lambda: tidings.titles(subscription["feed"]) == ["first", "second"])
