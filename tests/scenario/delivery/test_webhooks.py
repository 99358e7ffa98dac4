"""Delivery to webhooks: signed, in order, at least once."""
import base64
import gzip
import hmac
import json
import re
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

from harness import ROOT, Response, redirect, run, wait_for

DAY = 86400


class Endpoint:
    def __init__(self, server, path):
        self.server, self.path, self.answer = server, path, Response(204)
        self.largest = None  # the body that it takes
        self.url = server.route(path, self.receive)

    def receive(self, request):
        return Response(413) if self.largest and len(request.body) > self.largest else self.answer

    @property
    def requests(self):
        return self.server.requests_to(self.path)

    @property
    def batches(self):
        """Those that it acknowledged."""
        return [request.json["data"] for request in self.requests if request.status == 204]

    def titles(self, count):
        """Waits for that many."""
        def received():
            return [item.get("title") for batch in self.batches for item in batch["items"]]
        wait_for(lambda: len(received()) >= count)
        return received()


@pytest.fixture
def make_endpoint(make_site):
    server = make_site()
    return lambda: Endpoint(server, f"/hook-{len(server.routes)}")


@pytest.fixture
def endpoint(make_endpoint):
    return make_endpoint()


def create(client, url, **fields):
    webhook = client.post("/v1/webhooks", {"url": url, **fields}).expect(201)
    return f"/v1/webhooks/{webhook['id']}"


def status_when(client, path, condition):
    return wait_for(lambda: status if condition(status := client.get(path).expect(200)["status"]) else None)


def client_with(tidings, **fields):
    return tidings.client(tidings.post("/v1/tokens", {"scope": "write", **fields}).expect(201)["token"])


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def test_a_delivery_passes_the_npm_verifier(tidings, site, hub, endpoint, node_modules):
    webhook = tidings.post("/v1/webhooks", {"url": endpoint.url}).expect(201)
    tidings.subscribe(site.feed(hub=hub, entries=["backfill"]))
    hub.publish(site.add_entry("Grüße 東京")).expect(204)
    assert endpoint.titles(1) == ["Grüße 東京"]

    [request], item = endpoint.requests, tidings.items()[-1]
    assert request.headers["Content-Type"] == "application/json"
    assert request.json == {"type": "items", "timestamp": request.json["timestamp"],
                            "data": {"items": [item], "next": item["cursor"]}}
    sent = {"secret": webhook["secret"], "headers": dict(request.headers), "body": request.body.decode()}
    verdicts = subprocess.run(
        ["node", Path(__file__).with_name("verify_webhooks.mjs")], check=True, capture_output=True, text=True,
        input=json.dumps([sent, {**sent, "body": sent["body"].replace("Grüße", "Gruss")}]))
    assert json.loads(verdicts.stdout) == [True, False]
    assert webhook["secret"] not in tidings.get("/v1/webhooks").text + tidings.log


@pytest.mark.settings(webhook_batch=3)
def test_a_replay_comes_in_order_and_in_batches(tidings, site, endpoint):
    tidings.subscribe(site.feed(entries="abcdefg"))
    path = create(tidings, endpoint.url, after="0", backfill=True)
    assert endpoint.titles(7) == list("abcdefg")
    assert [len(batch["items"]) for batch in endpoint.batches] == [3, 3, 1]
    assert status_when(tidings, path, lambda status: status["lag"] == 0)["last_status"] == 204

    tidings.patch(path, {"after": tidings.items()[4]["cursor"]}).expect(200)
    assert endpoint.titles(9) == list("abcdefg" + "fg")
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == 4


@pytest.mark.settings(webhook_retry_first="20ms", webhook_retry_max="100ms")
def test_a_retry_has_the_same_id_and_body_after_edits_and_a_crash(tidings, site, hub, endpoint):
    tidings.subscribe(site.feed(hub=hub))
    endpoint.answer = Response(500)
    path = create(tidings, endpoint.url)
    entry = site.add_entry("first")
    hub.publish(entry).expect(204)
    wait_for(lambda: endpoint.requests)
    entry.title, entry.updated = "edited", entry.published + 60
    hub.publish(entry, site.add_entry("second")).expect(204)
    status = status_when(tidings, path, lambda status: status["failures"] >= 2)
    assert (status["state"], status["lag"], status["last_status"]) == ("failing", 2, 500)
    assert "500" in status["last_error"]

    tidings.kill()
    endpoint.answer = Response(204)
    tidings.start()
    assert endpoint.titles(2) == ["first", "second"]
    assert len({(request.headers["webhook-id"], request.body) for request in endpoint.requests[:-1]}) == 1
    status = status_when(tidings, path, lambda status: status["lag"] == 0)
    assert (status["state"], status["failures"], status["last_error"]) == ("ok", 0, None)


@pytest.mark.settings(webhook_retry_first="20m")
def test_the_backoff_doubles_up_to_its_limit_and_goes_on_for_days(tidings, site, endpoint):
    tidings.subscribe(site.feed(entries=["patient"]))
    endpoint.answer = Response(503)
    path = create(tidings, endpoint.url, after="0", backfill=True)
    for failures, minutes in enumerate([20, 40, 60], 1):
        status = status_when(tidings, path, lambda status: status["failures"] == failures)
        pause = seconds(status["next_attempt_at"]) - seconds(status["last_attempt_at"])
        assert minutes * 60 <= pause <= minutes * 66 + 1
        if failures < 3:
            tidings.restart(advance=3 * DAY)

    tidings.restart()
    assert tidings.get(path).expect(200)["status"] == status and len(endpoint.requests) == 3
    endpoint.answer = Response(204)
    tidings.patch(path, {}).expect(200)
    assert endpoint.titles(1) == ["patient"]


def test_retry_after_is_obeyed_and_a_redirect_is_not_followed(tidings, site, make_endpoint):
    tidings.subscribe(site.feed(entries=["item"]))
    busy, moved, target = make_endpoint(), make_endpoint(), make_endpoint()
    busy.answer, moved.answer = Response(429, headers={"Retry-After": "7200"}), redirect(307, target.url)
    busy_path, moved_path = (create(tidings, each.url, after="0", backfill=True) for each in (busy, moved))

    status = status_when(tidings, busy_path, lambda status: status["failures"])
    assert seconds(status["next_attempt_at"]) - seconds(status["last_attempt_at"]) > 7100
    assert "redirect" in status_when(tidings, moved_path, lambda status: status["failures"])["last_error"]
    assert not target.requests
    tidings.patch(moved_path, {"url": target.url}).expect(200)
    assert target.titles(1) == ["item"]
    assert target.requests[0].headers["webhook-id"] == moved.requests[0].headers["webhook-id"]


@pytest.mark.settings(fetch_concurrency=2, webhook_timeout="10m")
def test_a_dead_endpoint_delays_no_other(tidings, site, hub, endpoint, make_port):
    tidings.subscribe(site.feed(hub=hub))
    for _ in range(5):
        create(tidings, endpoint.server.route("/hangs", endpoint.server.hang))
    refusing = create(tidings, make_port().url)
    create(tidings, endpoint.url)
    for count, title in enumerate("abc", 1):
        hub.publish(site.add_entry(title)).expect(204)
        assert endpoint.titles(count)[-1] == title
    assert status_when(tidings, refusing, lambda status: status["failures"])["last_status"] is None


@pytest.mark.settings(webhook_concurrency=2, webhook_batch=1)
def test_more_webhooks_than_slots_all_get_their_turn(tidings, site, make_endpoint):
    endpoints = [make_endpoint() for _ in range(7)]
    for each in endpoints:
        create(tidings, each.url, backfill=True)
    tidings.subscribe(site.feed(entries="abc"))
    assert [each.titles(3) for each in endpoints] == [list("abc")] * 7


def test_a_keyword_alert_can_be_changed_and_removed(tidings, site, hub, make_endpoint):
    tidings.subscribe(site.feed(hub=hub))
    alert, witness = make_endpoint(), make_endpoint()
    path = create(tidings, alert.url, q="comet")
    create(tidings, witness.url)
    for title in "a planet", "a Comet":
        hub.publish(site.add_entry(title)).expect(204)
    assert alert.titles(1) == ["a Comet"]

    assert tidings.patch(path, {"q": None}).expect(200)["q"] is None
    hub.publish(site.add_entry("a moon")).expect(204)
    assert alert.titles(2) == ["a Comet", "a moon"]

    tidings.delete(path).expect(204)
    tidings.get(path).expect(404)
    hub.publish(site.add_entry("a star")).expect(204)
    assert witness.titles(4)[-1] == "a star" and len(alert.requests) == 2


def test_one_that_retention_overtakes_resumes_and_reports_the_gap(tidings, site, hub, make_endpoint):
    tidings.subscribe(site.feed(hub=hub))
    behind, choosy = make_endpoint(), make_endpoint()
    behind.answer = Response(500)
    behind_path, choosy_path = create(tidings, behind.url), create(tidings, choosy.url, q="kept")
    hub.publish(site.add_entry("staged")).expect(204)
    wait_for(lambda: behind.requests)
    hub.publish(site.add_entry("lost"), site.add_entry("also lost")).expect(204)

    tidings.restart(advance=3 * DAY, keep_days=1)
    wait_for(lambda: not tidings.items())
    hub.publish(site.add_entry("kept")).expect(204)
    behind.answer = Response(204)
    tidings.patch(behind_path, {}).expect(200)
    assert behind.titles(2) == ["staged", "kept"]
    assert behind.batches[1]["gap"] == tidings.get(behind_path).expect(200)["status"]["gap"]
    assert behind.batches[1]["gap"]["events"] == 2
    assert choosy.titles(1) == ["kept"] and tidings.get(choosy_path).expect(200)["status"]["gap"] is None


@pytest.mark.settings(allow_net="127.0.0.2/32")
def test_only_an_admins_webhook_may_point_at_a_private_address(tidings, make_site, make_endpoint):
    trusted, guarded = make_endpoint(), make_endpoint()
    writer = client_with(tidings)
    assert writer.post("/v1/webhooks", {"url": guarded.url}).expect(422)["code"] == "address_refused"
    by_name = create(writer, guarded.url.replace("127.0.0.1", "localhost"), backfill=True)
    create(tidings, trusted.url, backfill=True)

    tidings.subscribe(make_site("127.0.0.2").feed(entries=["item"]))
    assert trusted.titles(1) == ["item"]
    assert "allow-net" in status_when(writer, by_name, lambda status: status["failures"])["last_error"]
    assert not guarded.requests


def test_a_token_has_its_own_webhooks_and_takes_them_with_it(tidings, site, endpoint):
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ann"}).expect(201)
    ann, stranger = tidings.client(token["token"]), client_with(tidings)
    path = create(ann, endpoint.url, backfill=True)
    assert ann.patch(path, {"subscriber": None}).expect(200)["subscriber"] == "ann"
    ann.patch(path, {"subscriber": "bob"}).expect(403)
    for method in "GET", "PATCH", "DELETE":
        stranger.request(method, path).expect(404)
    assert stranger.get("/v1/webhooks").expect(200) == {"webhooks": [], "next": None}

    bobs = tidings.subscribe(site.feed(entries=["bob's"]), subscriber="bob")
    ann.patch(path, {"feed": bobs["id"]}).expect(404)
    tidings.subscribe(site.feed(entries=["ann's"]), subscriber="ann")
    assert endpoint.titles(1) == ["ann's"]

    create(stranger, endpoint.url)
    first = tidings.get("/v1/webhooks", limit=1).expect(200)
    second = tidings.get("/v1/webhooks", limit=1, after=first["next"]).expect(200)
    assert (len(first["webhooks"]), len(second["webhooks"]), second["next"]) == (1, 1, None)
    tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
    tidings.get(path).expect(404)


def test_a_password_in_the_url_is_used_and_never_shown(tidings, site, endpoint):
    path = create(tidings, endpoint.url.replace("//", "//ann:hunter2@"), backfill=True)
    tidings.subscribe(site.feed(entries=["item"]))
    endpoint.titles(1)
    credentials = base64.b64encode(b"ann:hunter2").decode()
    assert endpoint.requests[0].headers["Authorization"] == f"Basic {credentials}"
    assert "hunter2" not in tidings.get(path).text + tidings.log


def test_a_webhook_that_makes_no_sense_is_refused_by_name(tidings, endpoint):
    for fields, named in [({"url": None}, "url"), ({"url": "ftp://127.0.0.1/"}, "url"), ({"q": "?!"}, "q"),
                          ({"after": "soon"}, "after"), ({"secret": "mine"}, "secret"),
                          ({"since": 5}, "since")]:
        assert named in tidings.post("/v1/webhooks", {"url": endpoint.url, **fields}).expect(400)["detail"]
    assert tidings.get("/v1/webhooks").expect(200)["webhooks"] == []


def metric(tidings, name):
    return float(re.search(rf"^tidings_{name} (\S+)", tidings.get("/metrics").text, re.M)[1])


def is_sound(tidings):
    tidings.stop()
    return run("check", "--data", tidings.data).returncode == 0


@pytest.mark.settings(webhook_retry_first="1h")
def test_batches_share_their_items_and_outlive_changes_to_them(tidings, site, hub, endpoint):
    source = site.feed(hub=hub, title="Before")
    feed = tidings.subscribe(source)
    endpoint.answer = Response(500)
    paths = [create(tidings, endpoint.url) for _ in range(50)]
    entry = site.add_entry("first", content=secrets.token_hex(100_000))
    hub.publish(entry).expect(204)
    wait_for(lambda: metric(tidings, "webhooks_failing") == 50)
    assert len(tidings.get("/v1/backup").body) < 2_000_000, "50 copies would take 10 MB"

    source.title, entry.title, entry.updated = "After", "edited", entry.published + 60
    hub.publish(entry).expect(204)
    tidings.refresh(feed)
    late = create(tidings, endpoint.url, after="0")
    status_when(tidings, late, lambda status: status["failures"])
    [item] = endpoint.requests[-1].json["data"]["items"]
    assert (item["title"], item["feed_title"]) == ("edited", "After")
    sent = {(request.headers["webhook-id"], request.body) for request in endpoint.requests}

    tidings.restart(advance=3 * DAY, keep_days=1)
    wait_for(lambda: not tidings.items() and len(endpoint.requests) == 102)
    endpoint.answer = Response(204)
    for path in [*paths, late]:
        tidings.patch(path, {}).expect(200)
    assert sorted(endpoint.titles(51)) == ["edited"] + ["first"] * 50
    assert {(request.headers["webhook-id"], request.body) for request in endpoint.requests} == sent
    assert is_sound(tidings)


def test_webhooks_that_match_nothing_save_their_places_late_and_together(tidings, site, hub, endpoint):
    def places():
        return {webhook["after"] for webhook in tidings.get("/v1/webhooks", limit=100).json["webhooks"]}

    feed = tidings.subscribe(site.feed(hub=hub))
    for number in range(100):
        create(tidings, endpoint.url, q=f"word{number}")
    before = places()
    hub.publish(site.add_entry("of no interest")).expect(204)
    tidings.kill()
    tidings.start()
    create(tidings, endpoint.url, after="0")
    endpoint.titles(1)
    assert places() == before and metric(tidings, "commit_duration_seconds_count") < 10
    tidings.refresh(feed)  # which releases what is held back
    wait_for(lambda: places() == {tidings.items()[-1]["cursor"]})


@pytest.mark.parametrize("largest", [None, 1200])
def test_a_batch_that_format_1_stored_is_sent_as_it_was_or_divided(make_tidings, endpoint, largest):
    sample = ROOT / "tests" / "stores" / "format-1-batch"
    sent = json.loads(sample.with_suffix(".json").read_text())
    tidings = make_tidings(start=False, allow_net="127.0.0.1/32")
    tidings.data.mkdir()
    (tidings.data / "data.mdb").write_bytes(gzip.decompress(sample.with_suffix(".mdb.gz").read_bytes()))
    tidings.start()
    endpoint.largest = largest
    tidings.patch("/v1/webhooks/1", {"url": endpoint.url}).expect(200)
    endpoint.titles(3)
    first = endpoint.requests[0]
    assert {"id": first.headers["webhook-id"], "body": first.body.decode()} == sent
    assert [item for batch in endpoint.batches for item in batch["items"]] == first.json["data"]["items"]
    assert len(endpoint.batches) == (2 if largest else 1) and is_sound(tidings)


def test_a_413_halves_the_batch_and_truncates_an_item_that_is_too_large_alone(tidings, site, endpoint):
    source = site.feed()
    for number in range(12):
        source.add_entry(str(number), content=secrets.token_hex(60_000 if number == 5 else 10_000),
                         summary="word " * 30_000 if number == 9 else "short")
    tidings.subscribe(source)
    endpoint.largest = 100_000
    path = create(tidings, endpoint.url, after="0", backfill=True)
    assert endpoint.titles(12) == [str(number) for number in range(12)]

    items = [item for batch in endpoint.batches for item in batch["items"]]
    assert [(item["title"], item.get("summary"))
            for item in items if item.get("truncated")] == [("5", "short"), ("9", None)]
    assert all(("content_html" in item) != ("truncated" in item) for item in items)
    assert all(batch["next"] == batch["items"][-1]["cursor"] for batch in endpoint.batches[:-1])
    assert endpoint.batches[-1]["next"] == tidings.get("/v1/items").json["head"]
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == len(endpoint.requests)
    assert status_when(tidings, path, lambda status: not status["lag"])["state"] == "ok" and is_sound(tidings)


def test_after_a_410_it_tries_once_a_day_and_shows_the_reason(tidings, site, endpoint):
    tidings.subscribe(site.feed(entries=["kept"]))
    endpoint.answer = Response(410, b"this \x1b[31mhook\nwas \xff deleted" + b"." * 5000)
    path = create(tidings, endpoint.url, after="0", backfill=True)
    status = status_when(tidings, path, lambda status: status["state"] == "gone")
    assert "410: this  [31mhook was \ufffd deleted" in status["last_error"]
    assert len(status["last_error"]) < 400
    assert seconds(status["next_attempt_at"]) - seconds(status["last_attempt_at"]) == DAY
    endpoint.answer = Response(204)
    tidings.restart(advance=DAY + 1)
    assert endpoint.titles(1) == ["kept"] and len(endpoint.requests) == 2
    assert status_when(tidings, path, lambda status: status["state"] == "ok")


def test_a_paused_webhook_keeps_its_place(tidings, site, hub, make_endpoint):
    tidings.subscribe(site.feed(hub=hub))
    paused, witness = make_endpoint(), make_endpoint()
    path = create(tidings, paused.url, paused=True)
    create(tidings, witness.url)
    hub.publish(site.add_entry("waits")).expect(204)
    witness.titles(1)
    tidings.restart()
    status = tidings.get(path).json["status"]
    assert (status["state"], status["lag"], paused.requests) == ("paused", 1, [])
    tidings.patch(path, {"paused": False}).expect(200)
    assert paused.titles(1) == ["waits"]


def test_headers_are_write_only_and_stay_with_their_origin(tidings, make_endpoint, make_site):
    first, second, elsewhere = make_endpoint(), make_endpoint(), Endpoint(make_site(), "/hook")
    first.answer = Response(403, "the key hunter2-hunter2 is wrong")
    path = create(tidings, first.url, headers={"X-Api-Key": "hunter2-hunter2"})
    assert tidings.post(f"{path}/test").expect(200) == {"status": 403, "body": "the key … is wrong",
                                                        "error": None}
    assert "hunter2" not in tidings.get(path).text + tidings.log
    for each in second, elsewhere:
        tidings.patch(path, {"url": each.url}).expect(200)
        tidings.post(f"{path}/test").expect(200)
    keys = [each.requests[0].headers["X-Api-Key"] for each in (first, second, elsewhere)]
    assert keys == ["hunter2-hunter2", "hunter2-hunter2", None]
    for headers in {"Webhook-Id": "x"}, {"Host": "x"}, {"A": "b\r\nC: d"}, ["A"]:
        assert "headers" in tidings.patch(path, {"headers": headers}).expect(400)["detail"]


def test_after_a_rotation_both_secrets_sign_for_a_day(tidings, endpoint):
    def signers():
        tidings.post(f"{path}/test").expect(200)
        headers, body = endpoint.requests[-1].headers, endpoint.requests[-1].body
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signatures = {"v1," + base64.b64encode(hmac.digest(base64.b64decode(secret[6:]), signed,
                                                           "sha256")).decode(): secret
                      for secret in (old, new)}
        return [signatures[each] for each in headers["webhook-signature"].split(" ")]

    webhook = tidings.post("/v1/webhooks", {"url": endpoint.url}).expect(201)
    path, old = f"/v1/webhooks/{webhook['id']}", webhook["secret"]
    new = tidings.post(f"{path}/rotate").expect(200)["secret"]
    assert signers() == [new, old] and new != old
    tidings.restart(advance=DAY + 1)
    assert signers() == [new]


@pytest.mark.settings(allow_net="127.0.0.2/32")
def test_a_test_obeys_the_guard_moves_nothing_and_does_not_hold_up_a_stop(tidings, endpoint, make_port):
    writer = client_with(tidings)
    guarded = create(writer, endpoint.url.replace("127.0.0.1", "localhost"))
    assert writer.post(f"{guarded}/test").expect(422)["code"] == "address_refused" and not endpoint.requests
    refused = tidings.post(create(tidings, make_port().url) + "/test").expect(200)
    assert refused["status"] is None and "cannot connect" in refused["error"]

    endpoint.answer = Response(500, "x" * 5000)
    path = create(tidings, endpoint.url)
    before = tidings.get(path).json
    assert tidings.post(f"{path}/test").expect(200)["body"] == "x" * 1024
    assert endpoint.requests[0].json["data"]["items"][0]["test"] and tidings.get(path).json == before

    hanging = create(tidings, endpoint.server.route("/hangs", endpoint.server.hang))
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(tidings.post, f"{hanging}/test")
        wait_for(lambda: endpoint.server.requests_to("/hangs"))
        tidings.stop()
        assert reply.result().status == 503
