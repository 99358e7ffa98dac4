"""Tokens: no route is open by mistake, and a bound token learns nothing of other subscribers."""
import pytest

from harness.routes import ROUTES

# Written out here, so that a wrong row in the table fails a test. Any other route is for admins.
PUBLIC = {"GET /websub/{token}", "POST /websub/{token}", "GET /healthz", "GET /fetcher",
          "GET /.well-known/ip_list.txt", "GET /.well-known/ip_list.json", "GET /outputs/{name}", "POST /hub"}
OPEN = PUBLIC | {"GET /", "GET /console/{file*}", "GET /v1/openapi.json"}
READ = {"GET /v1/items", "GET /v1/stream", "GET /v1/subscriptions", "GET /v1/subscriptions/{id}",
        "GET /v1/opml", "GET /v1/items/{key}",
        "GET /v1/feeds", "GET /v1/feeds/{id}", "GET /v1/feeds/{id}/history", "GET /v1/token"}
WRITE = READ | {"POST /v1/refresh", "POST /v1/feeds/{id}/archive", "POST /v1/discover",
                "POST /v1/subscriptions", "PATCH /v1/subscriptions/{id}", "DELETE /v1/subscriptions/{id}",
                "POST /v1/opml", "POST /v1/feeds/{id}/refresh", "POST /v1/webhooks", "GET /v1/webhooks",
                "GET /v1/webhooks/{id}", "PATCH /v1/webhooks/{id}", "DELETE /v1/webhooks/{id}",
                "POST /v1/webhooks/{id}/test", "POST /v1/webhooks/{id}/rotate", "POST /v1/outputs",
                "GET /v1/outputs", "GET /v1/outputs/{id}", "PATCH /v1/outputs/{id}",
                "DELETE /v1/outputs/{id}", "POST /v1/preview"}


@pytest.fixture
def client_with(tidings):
    return lambda **fields: tidings.client(tidings.post("/v1/tokens", fields).expect(201)["token"])


def admitted(client, refusal):
    """The routes that let the client past. The unknown parameter keeps their handlers from running."""
    statuses = {str(route): client.request(route.method, route.filled("999"), unknown=1).status
                for route in ROUTES if str(route) not in OPEN}
    assert set(statuses.values()) <= {400, refusal}
    return {route for route, status in statuses.items() if status == 400}


def test_every_route_demands_its_scope(tidings, client_with):
    for stranger in None, "wrong", tidings.token[:-1]:
        assert admitted(tidings.client(stranger), 401) == set()
    assert admitted(client_with(scope="read"), 403) == READ
    assert admitted(client_with(scope="write"), 403) == WRITE
    assert admitted(client_with(scope="metrics"), 403) == {"GET /metrics"}
    assert admitted(client_with(scope="admin", subscriber="ann"), 403) == WRITE
    assert admitted(client_with(scope="admin"), 403) == {str(route) for route in ROUTES} - OPEN

    stranger = tidings.client(None).get("/v1/no-such-route")
    assert stranger.status == 401 and stranger.headers["WWW-Authenticate"].startswith("Bearer")


def test_the_callback_listener_has_the_public_routes_alone(make_tidings, make_port):
    port = make_port()
    tidings = make_tidings(callback_listen=port.address)
    outside = tidings.client(tidings.token)
    outside.url = port.url
    replies = {str(route): outside.request(route.method, route.filled("x")) for route in ROUTES}
    assert {route for route, reply in replies.items() if "no such route" not in reply.text} == PUBLIC


def test_a_token_is_shown_once_stored_hashed_and_revoked(tidings):
    made = tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ann", "name": "phone"}).expect(201)
    secret = made.pop("token")
    assert tidings.get("/v1/tokens").expect(200) == {"tokens": [made], "next": None}
    for wrong in ({}, {"scope": "none"}, {"scope": "read", "subscriber": ""},
                  {"scope": "metrics", "subscriber": "a"}):
        tidings.post("/v1/tokens", wrong).expect(400)

    tidings.restart(log_level="debug")
    assert tidings.client(secret).get("/v1/token").expect(200) == made
    assert secret.encode() not in (tidings.data / "data.mdb").read_bytes() and secret not in tidings.log

    tidings.delete(f"/v1/tokens/{made['id']}").expect(204)
    tidings.client(secret).get("/v1/feeds").expect(401)
    tidings.delete(f"/v1/tokens/{made['id']}").expect(404)


def test_revoking_a_token_removes_its_webhooks(tidings, site):
    token = tidings.post("/v1/tokens", {"scope": "write"}).expect(201)
    tidings.client(token["token"]).post("/v1/webhooks", {"url": site.url("/theirs")}).expect(201)
    kept = tidings.post("/v1/webhooks", {"url": site.url("/ours")}).expect(201)
    tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
    assert [hook["id"] for hook in tidings.get("/v1/webhooks").json["webhooks"]] == [kept["id"]]


def test_a_bound_token_learns_nothing_of_another_subscriber(tidings, site, client_with):
    ann, bob = (client_with(scope="write", subscriber=name) for name in ("ann", "secret-bob"))
    common = site.feed(entries=["common"])
    hidden = site.feed("/secret-feed", entries=["secret item"], title="secret title")
    own = ann.post("/v1/subscriptions", {"url": common.url}).expect(201)
    labels = {"title": "secret name", "tags": ["secret"]}
    theirs = [bob.post("/v1/subscriptions", {**labels, **fields}).expect(201) for fields in (
        {"url": common.url}, {"url": hidden.url}, {"url": hidden.url, "auth": {"password": "secret"}})]
    hook = bob.post("/v1/webhooks", {"url": site.url("/secret-hook")}).expect(201)
    output = bob.post("/v1/outputs", {"title": "secret"}).expect(201)
    foreign = {"subscriptions": [each["id"] for each in theirs], "webhooks": [hook["id"]],
               "outputs": [output["id"]],
               "feeds": [each["feed"]["id"] for each in theirs[1:]]}
    hidden_items = bob.get("/v1/items", q="title:secret").expect(200)["items"]
    foreign["items"] = [item["key"] for item in hidden_items]
    assert len(foreign["items"]) == 2
    probes = {"key": [foreign["items"]], "order": ["published"], "unique": [True], "fields": ["title"],
              "feed": [*foreign["feeds"], foreign["feeds"]], "url": [hidden.url, hidden_items[0]["url"]],
              "host": ["127.0.0.1"], "q": ["secret", "title:secr*", "site:127.0.0.1"],
              "tag": ["secret", ["secret", "other"]], "push": ["none"], "failing": [False]}

    for route in (route for route in ROUTES if str(route) in WRITE):
        if "subscriber" in route.arguments:
            for name in "secret-bob", "nobody":
                assert ann.request(route.method, route.path, subscriber=name).status == 403, route
        if "{" in route.path:
            missing = ann.request(route.method, route.filled("999"))
            for id in foreign[route.path.split("/")[2]]:
                reply = ann.request(route.method, route.filled(id))
                assert (reply.status, reply.text) == (404, missing.text.replace("999", id)), route
        elif route.path == "/v1/stream":
            with ann.open(route.path, after="0") as stream:
                assert b"common" in next(line for line in stream if line.startswith(b"data: {"))
        elif route.method == "GET":
            for query in [{}] + [{name: value} for name in route.arguments for value in probes.get(name, [])]:
                assert "secret" not in ann.get(route.path, **query).text, (route, query)

    for name in "key", "feed", "url":
        for value in probes[name]:
            assert ann.get("/v1/items", order="published", **{name: value}).expect(200)["items"] == []
    mixed = [own["feed"]["id"], *foreign["feeds"]]
    ann.post("/v1/webhooks", {"url": site.url("/"), "feed": mixed}).expect(404)
    ann.post("/v1/subscriptions", {"url": common.url, "subscriber": "secret-bob"}).expect(403)
    assert ann.get("/v1/subscriptions", feed=own["feed"]["id"]).json["subscriptions"][0]["id"] == own["id"]
    assert [item["title"] for item in ann.get("/v1/items", after="0").json["items"]] == ["common"]
    assert len(bob.get("/v1/subscriptions").json["subscriptions"]) == 3


def test_unique_does_not_tell_what_others_follow(tidings, site, client_with):
    ann, bob = (client_with(scope="write", subscriber=name) for name in ("ann", "bob"))
    for client, title in (bob, "his"), (ann, "hers"):
        feed = site.feed()
        feed.add_entry(title, link="https://news.test/story")
        client.post("/v1/subscriptions", {"url": feed.url, "tags": ["news"]}).expect(201)
    assert tidings.titles(unique=True) == ["his"]
    for query in {}, {"order": "published"}, {"tag": "news"}, {"url": "https://news.test/story"}:
        page = ann.get("/v1/items", unique=True, **query).expect(200)
        assert [item["title"] for item in page["items"]] == ["hers"]
