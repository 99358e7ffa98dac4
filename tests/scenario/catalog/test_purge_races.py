"""A request that is under way when its subscriber is purged does not bring the subscriber back."""
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from durability.checks import check_store
from harness import Response, wait_for
from harness.cluster import Cluster

NAME = "secret-ann"


def purge(tidings):
    tidings.delete(f"/v1/subscribers/{NAME}", purge=True).expect(204)


def check_nothing_is_left(tidings):
    tidings.get(f"/v1/subscribers/{NAME}").expect(404)
    assert b"secret" not in tidings.get("/v1/backup").body
    check_store(tidings)


def hold(site, source):
    """The feed answers only once the event is set."""
    gate = threading.Event()
    site.route(source.path, lambda request: gate.wait(30) and source(request))
    return gate


@pytest.mark.parametrize("token", ["bound", "admin"])
@pytest.mark.parametrize("way", ["public", "private", "page"])
def test_a_first_fetch(tidings, site, token, way):
    source = site.feed("/secret-feed", entries=["secret item"])
    gate = hold(site, source)
    link = f'<html><head><link rel="alternate" type="application/atom+xml" href="{source.url}"></head></html>'
    page = site.route("/secret-page", Response(200, link, {"Content-Type": "text/html"}))
    body = {"url": page if way == "page" else source.url, "subscriber": NAME}
    if way == "private":
        body["auth"] = {"username": NAME, "password": "secret password"}
    client = tidings
    if token == "bound":
        made = tidings.post("/v1/tokens", {"scope": "write", "subscriber": NAME}).expect(201)
        client = tidings.client(made["token"])
    with ThreadPoolExecutor() as thread:
        subscribing = thread.submit(client.post, "/v1/subscriptions", body)
        wait_for(lambda: site.requests_to(source.path))
        purge(tidings)
        assert "purged" in subscribing.result().expect(409)["detail"]
        check_nothing_is_left(tidings)
    gate.set()
    wait_for(lambda: "tidings_polls_in_flight 0" in tidings.get("/metrics").text)
    check_nothing_is_left(tidings)


def test_another_subscriber_who_waits_for_the_same_fetch_gets_the_feed(tidings, site):
    source = site.feed(entries=["one"])
    gate = hold(site, source)
    with ThreadPoolExecutor() as threads:
        bobs = threads.submit(tidings.subscribe, source, subscriber="bob")
        wait_for(lambda: site.requests)
        anns = threads.submit(tidings.post, "/v1/subscriptions", {"url": source.url, "subscriber": NAME})
        wait_for(lambda: tidings.delete(f"/v1/subscribers/{NAME}", purge=True).status == 204)
        anns.result().expect(409)
        gate.set()
        assert tidings.titles(bobs.result()) == ["one"]
    check_nothing_is_left(tidings)


def test_the_fetch_that_tries_a_changed_password(tidings, site):
    source = site.feed("/secret-feed", entries=["secret item"])
    subscription = tidings.subscription(source, subscriber=NAME)
    gate = hold(site, source)
    tidings.patch(f"/v1/subscriptions/{subscription['id']}", {"auth": {"password": "secret"}}).expect(200)
    wait_for(lambda: [request for request in site.requests if "Authorization" in request.headers])
    purge(tidings)
    gate.set()
    wait_for(lambda: "tidings_polls_in_flight 0" in tidings.get("/metrics").text)
    check_nothing_is_left(tidings)


def writes(site, name):
    url = site.feed().url
    return {
        "subscription": ("POST", "/v1/subscriptions", json.dumps({"url": url, "subscriber": name})),
        "import": ("POST", f"/v1/opml?subscriber={name}", url),
        "webhook": ("POST", "/v1/webhooks", json.dumps({"url": site.url("/hook"), "subscriber": name})),
        "output": ("POST", "/v1/outputs", json.dumps({"subscriber": name})),
        "token": ("POST", "/v1/tokens", json.dumps({"scope": "read", "subscriber": name})),
        "tier": ("PUT", f"/v1/subscribers/{name}", json.dumps({"tier": "pro"})),
    }


def begin(tidings, method, path, body):
    """Sends the headers, and returns a function that sends the body and gives the status."""
    connection = http.client.HTTPConnection(tidings.port.host, tidings.port.number, timeout=30)
    connection.request(method, path, headers={"Authorization": f"Bearer {tidings.token}",
                                              "Content-Length": str(len(body)), "Expect": "100-continue"})
    admitted = b"HTTP/1.1 100 Continue\r\n\r\n"
    assert connection.sock.recv(len(admitted)) == admitted

    def finish():
        with closing(connection):
            connection.send(body.encode())
            return connection.getresponse().status
    return finish


def check_slow_writes(purging, writing, site):
    purging.put(f"/v1/subscribers/{NAME}", {}).expect()
    anns = {route: begin(writing, *write) for route, write in writes(site, NAME).items()}
    bobs = {route: begin(writing, *write) for route, write in writes(site, "bob").items()}
    purge(purging)
    assert {route: finish() for route, finish in anns.items()} == dict.fromkeys(anns, 409)
    assert {route: finish() // 100 for route, finish in bobs.items()} == dict.fromkeys(bobs, 2)
    check_nothing_is_left(writing)
    assert [begin(writing, *write)() // 100 for write in writes(site, NAME).values()] == [2] * len(anns)


def test_an_admins_writes_that_began_before_the_purge(tidings, site):
    check_slow_writes(tidings, tidings, site)


def test_the_same_on_another_node_of_a_cluster(tmp_path, site):
    with closing(Cluster(tmp_path, nodes=2, servers=1)) as cluster:
        check_slow_writes(*cluster.nodes, site)


@pytest.mark.settings(host_rate=1)
def test_an_import_in_steps(tidings, site):
    outlines = "".join(f'<outline xmlUrl="{site.url(f"/secret-{number}")}"/>' for number in range(20000))
    with ThreadPoolExecutor() as thread:
        importing = thread.submit(tidings.post, "/v1/opml", subscriber=NAME,
                                  body=f"<opml><body>{outlines}</body></opml>".encode())
        wait_for(lambda: tidings.get(f"/v1/subscribers/{NAME}").status == 200)
        purge(tidings)
        assert "purged" in importing.result().expect(409)["detail"]
    check_nothing_is_left(tidings)
