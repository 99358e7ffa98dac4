"""Wherever work waits, owners take turns, so that no tenant or stranger holds up the rest."""
import http.client
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from bench import probes
from durability.disk import Disk
from harness import Response, fetch, run, wait_for
from harness.callback import Callback
from harness.events import Events
from haystack import COSTLY, PHRASES, hay, ticks


def tenant(tidings, name):
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": name}).expect(201)
    return tidings.client(token["token"])


def follow(client, source, **fields):
    return client.post("/v1/subscriptions", {"url": source.url, **fields}).expect()


def hook(client, url, **fields):
    return "/v1/webhooks/" + client.post("/v1/webhooks", {"url": url, **fields}).expect(201)["id"]


def titles(url):
    return [item["title"] for item in fetch(url).expect(200)["items"]]


@pytest.mark.settings(webhook_timeout="10m", webhook_concurrency=16, webhook_retry_first="10ms")
@pytest.mark.parametrize("failures", [0, 1])
def test_webhooks_that_hang_leave_slots_to_other_tenants(tidings, site, failures):
    def fail_and_then(path, handler):
        return site.route(path, lambda request: Response(500) if len(site.requests_to(path)) <= failures
                          else handler(request))

    for name in "eve", "mal":
        client = tenant(tidings, name)
        paths = [f"/{name}/{number}" for number in range(16)]
        for path in paths:
            hook(client, fail_and_then(path, site.hang), backfill=True)
        follow(client, site.feed(entries=["news"]))
        wait_for(lambda: any(len(site.requests_to(path)) > failures for path in paths))
    bob = tenant(tidings, "bob")
    path = hook(bob, fail_and_then("/bob", lambda request: Response(204)), backfill=True)
    follow(bob, site.feed(entries=["news"]))
    wait_for(lambda: bob.get(path).json["status"]["last_success_at"])


@pytest.mark.settings(webhook_timeout="10m", host_connections=100)
def test_tests_of_webhooks_leave_connections_to_other_tenants(tidings, site, make_site):
    eve, bob, dark = tenant(tidings, "eve"), tenant(tidings, "bob"), make_site()
    path = hook(eve, dark.route("/hook", dark.hang))
    with ThreadPoolExecutor(30) as pool:
        tests = [pool.submit(tidings.client(eve.token).post, path + "/test") for _ in range(30)]
        try:
            wait_for(lambda: len(dark.requests) == 29 and any(test.done() for test in tests))
            assert [test.result().status for test in tests if test.done()] == [503]
            assert bob.post(hook(bob, site.route("/hook", Response(204))) + "/test").json["status"] == 204
        finally:
            dark.close()
    eve.post(path + "/test").expect(200)


@pytest.mark.settings(max_streams=8)
def test_streams_leave_room_to_other_tenants(tidings, closing):
    eve, bob = tenant(tidings, "eve"), tenant(tidings, "bob")
    hers = [closing(Events(eve)) for _ in range(4)]
    assert "its share" in eve.get("/v1/items", after="0", wait=60).expect(503)["detail"]
    for client in bob, tidings, tidings, tidings:
        closing(Events(client))
    assert "max-streams" in tidings.get("/v1/items", after="0", wait=60).expect(503)["detail"]
    for stream in hers:
        stream.close()
    wait_for(lambda: eve.get("/v1/items", after="0", wait=1).status == 200)


@pytest.mark.settings(fetch_timeout="10m")
def test_searches_for_feeds_leave_room_to_other_tenants(tidings, site, make_site):
    eve, bob, dark = tenant(tidings, "eve"), tenant(tidings, "bob"), make_site("127.0.0.2")
    body = {"url": dark.route("/hangs", dark.hang)}
    with ThreadPoolExecutor(114) as pool:
        searches = [pool.submit(tidings.client(eve.token).post, "/v1/discover", body) for _ in range(114)]
        try:
            assert [search.result().status for search in wait_for(
                lambda: [search for search in searches if search.done()])] == [503]
            assert bob.post("/v1/discover", {"url": site.feed().url}).expect(200)["feeds"]
        finally:
            dark.close()


def test_a_long_import_leaves_room_in_the_writers_queue(make_tidings, site, tmp_path):
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env, write_queue=32, host_rate=0.01)
    eve, bob = tenant(tidings, "eve"), tenant(tidings, "bob")
    urls = "\n".join(site.url(f"/{number}") for number in range(100)).encode()

    def waiting():
        return probes.metric(tidings, "tidings_write_queue")

    with ThreadPoolExecutor() as threads:
        written = (tidings.data / "data.mdb").read_bytes()
        with disk.fault("stall", 1):
            threads.submit(tidings.client(tidings.token).post, "/v1/outputs", {})
            wait_for(lambda: (tidings.data / "data.mdb").read_bytes() != written)
            importing = threads.submit(eve.post, "/v1/opml", body=urls)
            wait_for(lambda: waiting() >= 24)
            saving = threads.submit(bob.post, "/v1/outputs", {})
            wait_for(lambda: saving.done() or waiting() == 25)
        saving.result().expect(201)
        assert importing.result().expect(200)["added"] == 100


def test_costly_webhooks_are_matched_on_workers_and_miss_nothing(tidings, site):
    eve, source = tenant(tidings, "eve"), site.feed()
    feed = follow(eve, source)["feed"]
    for _ in range(40):
        hook(eve, site.route("/hook", Response(204)), q=PHRASES)
    hay(source, 25, "lorem ipsum dolor sit " * 200).add_entry("needle", content="dolor lorem")
    before = ticks(tidings)
    tidings.refresh(feed)
    wait_for(lambda: len(site.requests_to("/hook")) == 40)
    spent = ticks(tidings) - before
    assert spent["watch"] + spent["webhooks"] < spent["worker"]
    assert [item["title"] for post in site.requests_to("/hook")
            for item in post.json["data"]["items"]] == ["needle"] * 40


def test_an_unchanged_output_is_not_searched_again(tidings, site):
    source = site.feed()
    source.add_entry("needle", content="dolor lorem")
    feed = tidings.subscribe(hay(source, 600))
    url = tidings.post("/v1/outputs", {"q": PHRASES}).expect(201)["urls"]["json"]
    wait_for(lambda: "\ntidings_search_lag_events 0" in tidings.get("/metrics").text)
    before = ticks(tidings)
    etag = fetch(url).headers["ETag"]
    first = (ticks(tidings) - before).total()
    source.add_entry("more hay", content="lorem dolor")
    tidings.refresh(feed)
    before = ticks(tidings)
    assert [fetch(url, headers={"If-None-Match": etag}).status for _ in range(5)] == [304] * 5
    spent = ticks(tidings) - before
    assert spent["http"] + spent["worker"] < first


def test_a_remembered_output_follows_every_change(tidings, site):
    eve, source, other = tenant(tidings, "eve"), site.feed(), site.feed()
    other.add_entry("other", content="dolor lorem")
    other_feed = tidings.subscribe(other)
    first, second = source.add_entry("first", content="dolor lorem"), source.add_entry("second", content="no")
    feed = follow(eve, source)["feed"]
    follow(eve, hay(site.feed(), 100))
    output = eve.post("/v1/outputs", {"q": COSTLY}).expect(201)

    def shows(*expected):
        tidings.refresh(feed)
        for _ in "searched", "remembered":
            assert sorted(titles(output["urls"]["json"])) == list(expected)

    shows("first")
    second.content = "now dolor lorem"
    shows("first", "second")
    first.content = "no longer"
    shows("second")
    source.add_entry("third", content="dolor lorem")
    shows("second", "third")
    subscription = follow(eve, other)
    shows("other", "second", "third")
    eve.delete(f"/v1/subscriptions/{subscription['id']}").expect(204)
    shows("second", "third")
    follow(eve, other)
    shows("other", "second", "third")
    tidings.delete(f"/v1/feeds/{other_feed['id']}").expect(204)
    shows("second", "third")
    eve.patch(f"/v1/outputs/{output['id']}", {"q": '"no longer"'}).expect(200)
    shows("first")


def test_an_output_finds_its_items_however_long_the_search(tidings, site):
    source = site.feed()
    source.add_entry("needle", content="dolor lorem")
    tidings.subscribe(source)
    for _ in range(4):
        tidings.subscribe(hay(site.feed(), 30, "lorem dolor " + "." * 500000))
    assert titles(tidings.post("/v1/outputs", {"q": PHRASES}).expect(201)["urls"]["json"]) == ["needle"]


def ask_from(caller, tidings, topic, callbacks):
    """The hub's answers to a caller at that address."""
    host, port = tidings.port.address.split(":")
    connection, statuses = http.client.HTTPConnection(host, int(port), source_address=(caller, 0)), []
    for callback in callbacks:
        form = urlencode({"hub.mode": "subscribe", "hub.topic": topic, "hub.callback": callback})
        connection.request("POST", "/hub", form, {"Content-Type": "application/x-www-form-urlencoded"})
        with connection.getresponse() as reply:
            reply.read()
            statuses.append(reply.status)
    connection.close()
    return statuses


def test_one_stranger_cannot_fill_the_hub(tidings, site, make_site):
    output = tidings.post("/v1/outputs", {}).expect(201)
    topic, answers = output["urls"]["atom"], []
    for host in "127.0.0.2", "127.0.0.3", "127.0.0.4":
        dark = make_site(host)
        url = dark.route("/hangs", dark.hang)
        answers.append(ask_from("127.0.0.9", tidings, topic, [f"{url}?{number}" for number in range(210)]))
    assert [statuses[-1] for statuses in answers] == [503] * 3 and answers[2].count(202) < 100
    assert Callback(site, f"{tidings.url}/hub", topic).ask().status == 202
    wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"] == 1)


def test_one_host_cannot_take_all_leases_of_an_output(tidings, site, make_site):
    output, greedy = tidings.post("/v1/outputs", {}).expect(201), make_site("127.0.0.2")
    for server, count, leases in (greedy, 100, 100), (site, 1, 101):
        for _ in range(count):
            Callback(server, f"{tidings.url}/hub", output["urls"]["atom"]).ask()
        wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"] == leases)


@pytest.mark.settings(hub_allow_net=None, log_level="debug")
def test_allow_net_does_not_cover_a_strangers_callback(tidings, site):
    tidings.subscribe(site.feed())  # leaves a connection open, which the callback must not get
    eve = tenant(tidings, "eve")
    assert eve.post(hook(eve, site.route("/hook", Response(204))) + "/test").json["status"] == 204
    callback = Callback(site, f"{tidings.url}/hub", tidings.post("/v1/outputs", {}).json["urls"]["atom"])
    callback.ask()
    wait_for(lambda: "--hub-allow-net 127.0.0.0/8" in tidings.log)
    assert not callback.verifications
    tidings.restart(allow_net=None, hub_allow_net="127.0.0.1")
    callback.ask()
    wait_for(lambda: callback.verifications)
    assert tidings.post("/v1/subscriptions", {"url": site.feed().url}).json["code"] == "address_refused"


def test_removing_a_subscriber_revokes_its_tokens(tidings, site):
    eve, idle, bob = tenant(tidings, "eve"), tenant(tidings, "idle"), tenant(tidings, "bob")
    follow(eve, site.feed())
    hers, his = hook(eve, site.url("/hook")), hook(bob, site.url("/hook"))
    for name, client in ("eve", eve), ("idle", idle):
        tidings.delete(f"/v1/subscribers/{name}").expect(204)
        client.post("/v1/subscriptions", {"url": site.feed().url}).expect(401)
        tidings.delete(f"/v1/subscribers/{name}").expect(404)
    assert (tidings.get(hers).status, bob.get(his).status) == (404, 200)


@pytest.mark.parametrize("route", ["/v1/webhooks", "/v1/outputs"])
def test_the_indexes_by_owner_follow_every_change(tidings, site, route):
    body = {"url": site.url("/hook")} if route == "/v1/webhooks" else {}
    tidings.put("/v1/subscribers/ann", {"max_webhooks": 1}).expect()
    path = f"{route}/{tidings.post(route, {**body, 'name': 'a', 'subscriber': 'ann'}).expect(201)['id']}"
    assert tidings.post(route, {**body, "subscriber": "ann"}).json["code"] == "limit_reached"
    tidings.patch(path, {"name": "b", "subscriber": "bob"}).expect(200)
    tidings.post(route, {**body, "name": "a", "subscriber": "ann"}).expect(201)
    token = tidings.post("/v1/tokens", {"scope": "admin"}).expect(201)
    tidings.client(token["token"]).post(route, {**body, "name": "b"}).expect(200)
    tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
    tidings.get(path).expect(404)
    tidings.post(route, {**body, "name": "b"}).expect(201)
    tidings.stop()
    assert run("check", "--data", tidings.data).returncode == 0
