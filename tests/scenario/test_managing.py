"""An admin's hand on single feeds, pings, and finding a feed by its hub or its new address."""
from harness import Response, run, wait_for


def bound(tidings, name):
    return tidings.client(tidings.post("/v1/tokens", {"scope": "write", "subscriber": name}).expect(201)["token"])


def ids(client, **filters):
    return [feed["id"] for feed in client.get("/v1/feeds", **filters).expect(200)["feeds"]]


def moved(site, source):
    return site.route("/old", Response(301, headers={"Location": source.url}))


def test_a_fixed_pace_beats_every_reason_but_a_block_and_no_readers(tidings, site):
    source = site.feed()
    subscription = tidings.subscription(source, boost=True, auth={"password": "private feeds too"})
    path = f"/v1/feeds/{subscription['feed']['id']}"

    feed = tidings.patch(path, {"interval_s": 90}).expect(200)
    assert (feed["interval_s"], feed["poll"]["reason"], feed["poll"]["interval_s"]) == (90, "fixed", 90)
    assert "interval_s" in tidings.patch(path, {"interval_s": 59}).expect(400)["detail"]
    source.add_entry("soon")
    tidings.restart(advance=100)
    wait_for(lambda: tidings.titles(feed) == ["soon"])

    tidings.put("/v1/subscribers/default", {"active": False}).expect(200)
    assert tidings.feed(feed)["poll"]["reason"] == "no_readers"
    tidings.put("/v1/subscribers/default", {"active": True}).expect(200)
    assert tidings.patch(path, {"interval_s": None}).expect(200)["poll"]["reason"] == "boosted"


def test_a_ping_polls_the_feeds_that_the_token_sees_by_their_old_or_present_address(tidings, site):
    ann = bound(tidings, "ann")
    hers, others = site.feed(), site.feed()
    old = moved(site, hers)
    feed = ann.post("/v1/subscriptions", {"url": old}).expect(201)["feed"]
    tidings.subscribe(others)

    for number, urls in enumerate([[old], [hers.url, others.url, old, site.url("/unknown")]]):
        hers.add_entry(f"news {number}")
        assert ann.post("/v1/refresh", {"urls": urls}).expect(202) == {"feeds": 1}
        wait_for(lambda: f"news {number}" in tidings.titles(feed))

    assert len(site.requests_to(others.path)) == 1 and not site.requests_to("/unknown")
    for wrong in {}, {"urls": hers.url}, {"urls": ["ftp://x"]}, {"urls": [hers.url] * 1001}:
        assert "urls" in ann.post("/v1/refresh", wrong).expect(400)["detail"]


def test_a_feed_is_found_by_the_address_that_it_moved_to_until_it_moves_back(tidings, site):
    source = site.feed()
    old = moved(site, source)
    feed = tidings.subscribe(old)
    assert ids(tidings, url=old) == ids(tidings, url=source.url) == [feed["id"]]
    assert ids(bound(tidings, "stranger"), url=source.url) == []

    site.route("/old", source)
    site.route(source.path, Response(404))
    tidings.refresh(feed)
    assert ids(tidings, url=source.url) == []
    assert "agrees" in run("check", "--data", tidings.data).stdout


def test_a_hub_leads_to_its_feeds(tidings, site, hub, make_hub):
    other = make_hub()
    feeds = [tidings.subscribe(site.feed(hub=each))["id"] for each in (hub, other, None, hub)]
    assert ids(tidings, hub=hub.url) == [feeds[0], feeds[3]]
    assert ids(bound(tidings, "stranger"), hub=hub.url) == []
    assert "hub" in tidings.get("/v1/feeds", hub="ftp://x").expect(400)["detail"]


def test_why_starts_with_the_failure_and_advises_each_reader_in_their_own_terms(tidings, site):
    ann, source = bound(tidings, "ann"), site.feed()
    feed = ann.post("/v1/subscriptions", {"url": source.url}).expect(201)["feed"]
    tidings.restart(allow_net=None)

    operators = tidings.refresh(feed)["why"]
    hers = ann.get(f"/v1/feeds/{feed['id']}").expect(200)["why"]

    assert operators.startswith("The last poll failed") and "allow-net" in operators
    assert hers.startswith("The last poll failed") and "loopback address" in hers and "allow-net" not in hers
