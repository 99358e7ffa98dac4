"""Managing single feeds, subscribers and tokens."""
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import Response, run, wait_for


def bound(tidings, name):
    made = tidings.post("/v1/tokens", {"scope": "write", "subscriber": name}).expect(201)
    return tidings.client(made["token"])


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


def test_limits_count_what_was_there_and_refuse_only_one_more(tidings, site):
    ann = bound(tidings, "ann")

    def subscribe(**fields):
        return ann.post("/v1/subscriptions", {"url": site.feed().url, **fields})
    first, second = subscribe(boost=True).expect(201), subscribe().expect(201)
    limited = tidings.put("/v1/subscribers/ann", {"max_subscriptions": 3, "max_boosts": 1}).expect(200)
    assert [limited[f"max_{name}"] for name in ("subscriptions", "boosts", "webhooks")] == [3, 1, None]

    assert subscribe(boost=True).expect(403)["code"] == "limit_reached"
    refused = ann.patch(f"/v1/subscriptions/{second['id']}", {"boost": True}).expect(403)
    assert "max_boosts" in refused["detail"]
    ann.post("/v1/subscriptions", {"url": second["url"], "boost": True}).expect(403)
    subscribe(wait=False).expect(202)
    tidings.restart()
    assert "max_subscriptions" in subscribe().expect(403)["detail"]
    ann.post("/v1/subscriptions", {"url": first["url"], "boost": True, "title": "again"}).expect(200)
    tidings.subscribe(site.feed(), subscriber="bob")

    ann.delete(f"/v1/subscriptions/{first['id']}").expect(204)
    outlines = "".join(f'<outline xmlUrl="{site.feed().url}"/>' for _ in range(3))
    imported = ann.post("/v1/opml", body=f"<opml><body>{outlines}</body></opml>".encode()).expect(200)
    assert (imported["added"], [each["code"] for each in imported["rejected"]]) == (1, ["limit_reached"] * 2)
    ann.patch(f"/v1/subscriptions/{second['id']}", {"boost": True}).expect(200)

    assert "max_boosts" in tidings.put("/v1/subscribers/ann", {"max_boosts": -1}).expect(400)["detail"]
    assert tidings.put("/v1/subscribers/ann", {"max_subscriptions": None}).expect(200)["max_boosts"] == 1
    subscribe().expect(201)


def test_subscriptions_that_wait_together_cannot_pass_a_limit(tidings, site):
    tidings.put("/v1/subscribers/default", {"max_subscriptions": 1}).expect(200)
    source, both_waiting = site.feed(), threading.Barrier(2)

    def answer(request):
        both_waiting.wait(30)
        return source(request)
    urls = [site.route(path, answer) for path in ("/a", "/b")]
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda url: tidings.post("/v1/subscriptions", {"url": url}).status, urls)
    assert sorted(statuses) == [201, 403]
    assert len(ids(tidings)) == 1


def test_webhooks_and_outputs_share_a_limit(tidings, site):
    ann = bound(tidings, "ann")
    tidings.put("/v1/subscribers/ann", {"max_webhooks": 2}).expect(200)
    bodies = {"/v1/webhooks": {"url": site.url("/hook")}, "/v1/outputs": {"title": "Mine"}}
    made = {path: ann.post(path, body).expect(201) for path, body in bodies.items()}
    for path, body in bodies.items():
        assert ann.post(path, body).expect(403)["code"] == "limit_reached"
        ann.patch(f"{path}/{made[path]['id']}", body).expect(200)
        tidings.post(path, body).expect(201)
    ann.delete(f"/v1/outputs/{made['/v1/outputs']['id']}").expect(204)
    ann.post("/v1/webhooks", bodies["/v1/webhooks"]).expect(201)


def test_a_rotated_token_keeps_its_webhooks_and_its_old_secret_reads_no_more(tidings, site):
    made = tidings.post("/v1/tokens", {"scope": "write", "name": "bot"}).expect(201)
    old = tidings.client(made["token"])
    hook = old.post("/v1/webhooks", {"url": site.url("/hook")}).expect(201)

    with old.open("/v1/stream") as stream:
        rotated = tidings.post(f"/v1/tokens/{made['id']}/rotate").expect(200)
        assert b"data:" not in stream.read()

    assert rotated["token"] != made["token"] and {**rotated, "token": made["token"]} == made
    old.get("/v1/feeds").expect(401)
    tidings.client(rotated["token"]).get(f"/v1/webhooks/{hook['id']}").expect(200)
    for unknown in "999", "x":
        tidings.post(f"/v1/tokens/{unknown}/rotate").expect(404)
