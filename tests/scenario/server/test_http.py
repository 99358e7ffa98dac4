"""The HTTP server itself: framing, limits, slow clients, TLS and stopping."""
import http.client
import json
import select
import shutil
import signal
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from harness import Certificate, fetch, wait_for
from harness.waiting import TIMEOUT


@pytest.fixture
def begin(closing):
    """Opens a connection and sends the start of a request, with the admin token unless told otherwise."""
    def send(tidings, line="", *headers, token=True, end="\r\n"):
        connection = closing(socket.create_connection((tidings.port.host, tidings.port.number), TIMEOUT))
        lines = [f"{line} HTTP/1.1", "Host: test", *headers]
        lines += [f"Authorization: Bearer {tidings.token}"] * token
        if line:
            connection.sendall(("\r\n".join(lines) + "\r\n" + end).encode())
        return connection
    return send


def answer(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    response.body = response.read()
    return response


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(65536) == b""
    except ConnectionError:
        return True


def metric(tidings, name):
    lines = tidings.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"tidings_{name} "))


def test_methods_and_keep_alive(tidings, begin):
    wrong = tidings.put("/v1/subscriptions/1", {})
    assert (wrong.expect(405)["code"], wrong.headers["Allow"]) == (
        "method_not_allowed", "GET, HEAD, PATCH, DELETE")
    assert tidings.get("/nowhere").expect(404)["code"] == "not_found"
    head = tidings.request("HEAD", "/v1/feeds")
    assert (head.body, int(head.headers["Content-Length"])) == (b"", len(tidings.get("/v1/feeds").body))
    for streamed in "/v1/backup", "/v1/opml", "/v1/stream":
        with begin(tidings, f"HEAD {streamed}").makefile("rb") as reader:
            headers, _, rest = reader.read().partition(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200") and rest == b""

    connection = begin(tidings, "GET /v1/feeds", token=False)
    assert answer(connection).status == 401
    connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n" * 3)
    received = b""
    while received.count(b'"status":"ok"') < 3:
        received += connection.recv(65536) or pytest.fail("the connection was closed")


def test_a_refusal_comes_before_the_body(tidings, begin):
    post = "POST /v1/subscriptions"
    for status, connection in [
        (401, begin(tidings, post, "Content-Length: 100", token=False)),
        (413, begin(tidings, post, f"Content-Length: {2**20 + 1}", "Expect: 100-continue")),
        (413, begin(tidings, "POST /v1/opml", f"Content-Length: {2**26 + 1}")),
        (410, begin(tidings, "POST /websub/unknown", f"Content-Length: {2**20}")),
        (400, begin(tidings, post, "Content-Length: 5", "Transfer-Encoding: chunked")),
        (400, begin(tidings, post, "Content-Length: 0", "Content-Length: 5")),
        (400, begin(tidings, post, "Content-Length: 5", "Content-Encoding: gzip")),
    ]:
        assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 %d" % status
        assert json.loads(answer(connection).body)["status"] == status


def test_a_body_past_the_limit_gets_413_however_it_is_sent(tidings):
    at_limit = b'{"tier": "pro"}'.ljust(2**20)
    tidings.put("/v1/subscribers/ann", body=at_limit).expect(200)
    tidings.put("/v1/subscribers/ann", body=iter([at_limit])).expect(200)
    for body in at_limit + b" ", at_limit * 20, iter([at_limit, b" "]), iter([at_limit] * 20):
        assert "max-body-size" in tidings.put("/v1/subscribers/ann", body=body).expect(413)["detail"]
    assert metric(tidings, "http_body_bytes") == 0


@pytest.mark.settings(body_memory="2MiB", max_opml_size="2MiB", max_push_size="1MiB")
def test_bodies_share_a_budget_that_keeps_room_for_pushes(tidings, site, hub, begin):
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    hog = begin(tidings, "POST /v1/opml", "Content-Length: 2000000")
    hog.sendall(b" " * 1800000)
    wait_for(lambda: metric(tidings, "http_body_bytes") == 1800000)

    large = b"{}".ljust(500000)
    for body in large, iter([large]):
        refused = tidings.put("/v1/subscribers/ann", body=body)
        assert refused.expect(503)["code"] == "overloaded" and refused.headers["Retry-After"]
    hub.publish(site.add_entry("small")).expect(204)

    hog.close()
    wait_for(lambda: tidings.put("/v1/subscribers/ann", body=large).status == 200)


@pytest.mark.settings(body_memory="1MiB")
@pytest.mark.parametrize("size", [50000, 200000])
def test_slow_bodies_of_one_stranger_leave_memory_to_the_rest(tidings, begin, size):
    def hold(count):
        """False if that body is refused, instead of waiting for its last byte."""
        connection = begin(tidings, "POST /hub", f"Content-Length: {size + 1}", token=False)
        connection.sendall(b" " * size)
        wait_for(lambda: select.select([connection], [], [], 0)[0]
                 or metric(tidings, "http_body_bytes") == count * size)
        return not select.select([connection], [], [], 0)[0]

    assert next(count for count in range(1, 30) if not hold(count)) - 1 == 2**19 // size
    tidings.put("/v1/subscribers/ann", body=b"{}".ljust(300000)).expect(200)


@pytest.mark.settings(max_connections=20)
def test_idle_and_trickling_sockets_cannot_keep_a_hub_out(tidings, site, hub, begin):
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    tidings.disconnect()
    crowd = []
    for _ in range(30):
        crowd += [begin(tidings), begin(tidings, "GET /healthz", end="X-Slow: "),
                  begin(tidings, "POST /websub/unknown", "Content-Length: 1000", end="\r\n<")]
    hub.publish(site.add_entry("through the crowd")).expect(204)
    assert sum(map(is_closed, crowd)) >= 70
    assert metric(tidings, "http_dropped_connections_total") >= 70


@pytest.mark.settings(max_connections=10)
def test_waiting_requests_leave_room_and_end_when_their_client_leaves(tidings, begin):
    waiting = [begin(tidings, "GET /v1/items?after=0&wait=60") for _ in range(9)]
    wait_for(lambda: metric(tidings, "long_polls") == 9)
    assert "max-streams" in tidings.get("/v1/items", after="0", wait=60).expect(503)["detail"]
    for connection in waiting:
        connection.close()
    wait_for(lambda: metric(tidings, "http_connections") == 1)


@pytest.mark.settings(client_timeout="1s")
def test_a_slow_client_is_dropped_even_if_it_keeps_sending(tidings, begin):
    idle, long_poll = begin(tidings), begin(tidings, "GET /v1/items?after=0&wait=2")
    trickling = [begin(tidings, "GET /healthz", end="X-Slow: "),
                 begin(tidings, "POST /v1/opml", "Content-Length: 100000")]

    def all_dropped():
        for connection in trickling:
            with suppress(ConnectionError):
                connection.send(b"x")
        return all(map(is_closed, [idle, *trickling]))
    wait_for(all_dropped)
    assert answer(long_poll).status == 200


def test_the_public_path_may_be_kept_or_stripped(make_tidings, site, hub):
    tidings = make_tidings(start=False)
    tidings.start(public_url=tidings.port.url + "/websub/", log_level="debug")
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    lease = hub.lease(source)
    assert urlsplit(lease.callback).path.startswith("/websub/websub/")
    hub.publish(site.add_entry("kept")).expect(204)
    lease.callback = lease.callback.replace("/websub", "", 1)
    hub.publish(site.add_entry("stripped")).expect(204)

    assert tidings.titles() == ["kept", "stripped"]
    tidings.get("/websub/v1/feeds").expect(200)
    tidings.client(None).get("/websub/v1/feeds").expect(401)
    assert "/websub/{token}" in tidings.log and lease.callback.split("/")[-1] not in tidings.log


def test_sighup_reloads_the_certificate_and_keeps_connections(make_tidings, tmp_path, closing):
    served, first, second = (Certificate(tmp_path, name) for name in ("served", "first", "second"))

    def install(cert, key):
        shutil.copy(cert, served.cert)
        shutil.copy(key, served.key)
    install(first.cert, first.key)
    tidings = make_tidings(tls_cert=served.cert, tls_key=served.key)
    kept = closing(tidings.connect())
    kept.connect()

    install(second.cert, first.key)
    tidings.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "certificate not reloaded" in tidings.log)
    fetch(tidings.url + "/healthz", ca_file=first.cert).expect(200)

    install(second.cert, second.key)
    tidings.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "certificate reloaded" in tidings.log)
    fetch(tidings.url + "/healthz", ca_file=second.cert).expect(200)
    with pytest.raises(ssl.SSLCertVerificationError):
        fetch(tidings.url + "/healthz", ca_file=first.cert)
    kept.request("GET", "/healthz")
    assert kept.getresponse().status == 200
    assert metric(tidings, "certificate_expiry_timestamp_seconds") > 0


def test_what_cannot_be_served_stops_the_start(make_tidings, certificate, site, tmp_path):
    for settings, expected in [
        ({"callback_listen": site.port.address}, "already in use"),
        ({"listen": "8470"}, "listen"),
        ({"tls_cert": certificate.cert}, "tls-key"),
        ({"tls_cert": certificate.cert, "tls_key": tmp_path / "absent"}, "absent"),
        ({"tls_cert": certificate.key, "tls_key": certificate.key}, "not a PEM certificate"),
    ]:
        tidings = make_tidings(start=False, **settings)
        with pytest.raises(AssertionError, match=expected):
            tidings.start()
        assert not tidings.data.exists()


@pytest.mark.settings(stop_timeout="60s")
def test_sigterm_finishes_what_was_accepted(tidings, site, hub, begin):
    pushed, slow, release = site.feed(hub=hub), site.feed(entries=["fetched late"]), threading.Event()
    site.route(slow.path, lambda request: release.wait() and slow(request))
    tidings.subscribe(pushed)
    lease = hub.lease(pushed)
    body = pushed.render([pushed.add_entry("pushed late")])
    push = begin(tidings, f"POST {urlsplit(lease.callback).path}", f"Content-Length: {len(body)}",
                 f"X-Hub-Signature: {hub.sign(lease, body)}")
    push.sendall(body[:50])
    idle, long_poll = begin(tidings), begin(tidings, "GET /v1/items?after=0&wait=60")
    wait_for(lambda: metric(tidings, "long_polls") == 1 and metric(tidings, "http_body_bytes") == 50)

    with ThreadPoolExecutor() as pool:
        subscribing = pool.submit(tidings.client(tidings.token).post, "/v1/subscriptions", {"url": slow.url})
        wait_for(lambda: site.requests_to(slow.path))
        stopping = pool.submit(tidings.stop)
        try:
            wait_for(lambda: is_closed(idle) and not tidings.port.listening())
            assert answer(long_poll).status == 200
            push.sendall(body[50:])
            assert answer(push).status == 204
        finally:
            release.set()
        assert subscribing.result().status == 201
        stopping.result()
    tidings.start()
    assert tidings.titles() == ["pushed late", "fetched late"]


@pytest.mark.settings(stop_timeout="1s")
def test_sigterm_does_not_wait_for_ever(tidings, site, begin):
    unfinished = begin(tidings, "POST /v1/opml", "Content-Length: 1000")
    body = json.dumps({"url": site.route("/hangs", site.hang)})
    subscribing = begin(tidings, "POST /v1/subscriptions", f"Content-Length: {len(body)}", end="\r\n" + body)
    wait_for(lambda: site.requests)
    tidings.stop()
    assert answer(subscribing).status == 503 and is_closed(unfinished)
