"""A token that is revoked while its request is under way changes nothing."""
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bench import probes
from durability.disk import Disk
from harness import wait_for

LISTS = ["webhooks", "subscriptions", "domains"]


def change(site, route):
    url = site.feed().url
    return {
        "webhook": ("POST", "/v1/webhooks", json.dumps({"url": site.url("/hook")})),
        "subscription": ("POST", "/v1/subscriptions", json.dumps({"url": url})),
        "import": ("POST", "/v1/opml", f'<opml><body><outline xmlUrl="{url}"/></body></opml>'),
        "domain": ("PUT", "/v1/domains/example.org", json.dumps({"blocked": True})),
        "token": ("POST", "/v1/tokens", json.dumps({"scope": "admin"})),
    }[route]


def send_headers(tidings, token, method, path, body):
    connection = http.client.HTTPConnection(tidings.port.host, tidings.port.number, timeout=30)
    connection.request(method, path, headers={"Authorization": f"Bearer {token['token']}",
                                              "Content-Length": str(len(body)), "Expect": "100-continue"})
    admitted = b"HTTP/1.1 100 Continue\r\n\r\n"
    assert connection.sock.recv(len(admitted)) == admitted
    return connection


def check_nothing_changed(tidings):
    for name in [*LISTS, "tokens"]:
        assert tidings.get(f"/v1/{name}").expect(200)[name] == []


def test_a_token_is_revoked_between_headers_and_body(tidings, site):
    token = tidings.post("/v1/tokens", {"scope": "admin"}).expect(201)
    method, path, body = change(site, "webhook")
    with closing(send_headers(tidings, token, method, path, body)) as connection:
        tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
        connection.send(body.encode())
        assert connection.getresponse().status == 401
    check_nothing_changed(tidings)


@pytest.mark.parametrize("route", ["webhook", "subscription", "import", "domain", "token"])
def test_a_token_is_revoked_while_its_command_waits(make_tidings, site, tmp_path, route):
    """The disk stalls on the revocation, so the token still looks good to everyone but the writer."""
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env)
    token = tidings.post("/v1/tokens", {"scope": "admin"}).expect(201)
    method, path, body = change(site, route)
    connection = send_headers(tidings, token, method, path, body)
    with ThreadPoolExecutor() as thread, closing(connection):
        written = (tidings.data / "data.mdb").read_bytes()
        with disk.fault("stall", 1):
            revoking = thread.submit(tidings.client(tidings.token).delete, f"/v1/tokens/{token['id']}")
            wait_for(lambda: (tidings.data / "data.mdb").read_bytes() != written)
            connection.send(body.encode())
            wait_for(lambda: probes.metric(tidings, "tidings_write_queue"))
        revoking.result().expect(204)
        assert connection.getresponse().status == 401
    check_nothing_changed(tidings)
