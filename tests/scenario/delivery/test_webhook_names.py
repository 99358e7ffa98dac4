"""A script that names its webhooks and outputs can be run again."""
import hmac
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Response, wait_for


def client_of(tidings, subscriber, scope="write"):
    token = tidings.post("/v1/tokens", {"scope": scope, "subscriber": subscriber}).expect(201)
    return tidings.client(token["token"])


def test_a_webhook_gets_new_settings_and_keeps_its_place(tidings, site, publish):
    first = {"name": "news", "url": site.route("/old", Response(204)), "after": "0", "q": "one OR two"}
    made = tidings.post("/v1/webhooks", first).expect(201)
    publish("one")
    path = f"/v1/webhooks/{made['id']}"
    wait_for(lambda: tidings.get(path).json["status"]["last_success_at"])
    tidings.patch(path, {"paused": True}).expect(200)
    publish("two")

    second = {"name": "news", "url": site.route("/new", Response(204)), "after": "0"}
    again = tidings.post("/v1/webhooks", second).expect(200)
    assert (again["id"], again["name"], again["q"]) == (made["id"], "news", None) and "secret" not in again
    [request] = wait_for(lambda: site.requests_to("/new"))
    assert [item["title"] for item in request.json["data"]["items"]] == ["two"]
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(request.headers).encode() + request.body
    signature = hmac.digest(b64decode(made["secret"].removeprefix("whsec_")), signed, "sha256")
    assert request.headers["webhook-signature"] == "v1," + b64encode(signature).decode()


def test_an_output_gets_new_settings_and_keeps_its_addresses(tidings):
    made = tidings.post("/v1/outputs", {"name": "news", "title": "Old", "tag": "a"}).expect(201)
    again = tidings.post("/v1/outputs", {"name": "news", "q": "b"}).expect(200)
    assert again == {**made, "title": "tidings", "tag": None, "q": "b"}


@pytest.mark.parametrize("kind", ["webhooks", "outputs"])
def test_a_name_is_unique_for_its_owner(tidings, site, kind):
    path, fields = f"/v1/{kind}", {"name": "news", "url": site.url("/hook")}
    ann, bob = client_of(tidings, "ann"), client_of(tidings, "bob")
    tidings.put("/v1/subscribers/ann", {"max_webhooks": 1}).expect(200, 201)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: ann.post(path, fields), range(4)))
    assert sorted(reply.status for reply in replies) == [200, 200, 200, 201]
    assert bob.post(path, fields).expect(201)["id"] != replies[0].json["id"]

    other = f"{path}/" + bob.post(path, {**fields, "name": None}).expect(201)["id"]
    assert "name" in bob.patch(other, {"name": "news"}).expect(409)["detail"]
    assert bob.patch(other, {"name": "sport"}).expect(200)["name"] == "sport"
    assert bob.patch(other, {"name": None}).expect(200)["name"] is None


@pytest.mark.parametrize("kind", ["webhooks", "outputs"])
@pytest.mark.parametrize("subscriber, scope", [("ann", "write"), (None, "admin")])
def test_a_name_passes_to_its_owners_next_token(tidings, site, kind, subscriber, scope):
    path, fields = f"/v1/{kind}", {"name": "news", "url": site.url("/hook")}
    old, new = (client_of(tidings, subscriber, scope) for _ in range(2))
    made = old.post(path, fields).expect(201)
    other = new.post(path, {**fields, "name": "sport"}).expect(201)
    new.patch(f"{path}/{other['id']}", {"name": "news"}).expect(409)
    again = new.post(path, fields).expect(200)
    assert (again["id"], again["token_id"]) == (made["id"], other["token_id"])
    tidings.delete(f"/v1/tokens/{made['token_id']}").expect(204)
    new.get(f"{path}/{made['id']}").expect(200)
    tidings.post(path, fields).expect(201 if subscriber else 200)


@pytest.mark.parametrize("kind", ["webhooks", "outputs"])
def test_a_name_gives_no_hold_on_anothers(tidings, site, kind):
    owners = [("ann", "admin"), ("bob", "admin"), (None, "write"), (None, "write")]
    for client in tidings, *(client_of(tidings, *owner) for owner in owners):
        client.post(f"/v1/{kind}", {"name": "news", "url": site.url("/hook")}).expect(201)


def test_webhooks_are_listed_by_subscriber(tidings, site):
    ann, fields = client_of(tidings, "ann"), {"url": site.url("/hook")}
    hers = [client.post("/v1/webhooks", {**fields, "subscriber": "ann"}).expect(201)["id"]
            for client in (ann, tidings)]
    for subscriber in "bob", None:
        tidings.post("/v1/webhooks", {**fields, "subscriber": subscriber}).expect(201)
    for client, ids in (tidings, hers), (ann, hers[:1]):
        assert [each["id"] for each in client.get("/v1/webhooks", subscriber="ann").json["webhooks"]] == ids
    ann.get("/v1/webhooks", subscriber="bob").expect(403)
