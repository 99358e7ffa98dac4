"""Servers that offer HTTP/2, which fails, and HTTP/1.1, which works."""
import pytest

from harness import Hub, Response, Site, wait_for
from harness.callback import Callback


class BrokenHttp2:
    """Resets every stream of HTTP/2: at once, or with `accepts` after a 200."""

    def __init__(self, certificate, accepts=False):
        super().__init__(certificate=certificate)
        self.context, self._tls, self.resets, self.accepts = self._tls, None, 0, accepts
        self.context.set_alpn_protocols(["h2", "http/1.1"])

    def _converse(self, connection, client):
        connection = self.context.wrap_socket(connection, server_side=True)
        if connection.selected_alpn_protocol() != "h2":
            return super()._converse(connection, client)
        with connection, connection.makefile("rb") as frames:
            frames.read(24)
            connection.sendall(b"\0\0\0\4\0\0\0\0\0")  # SETTINGS
            while header := frames.read(9):
                frames.read(int.from_bytes(header[:3], "big"))
                if header[3] in (0, 1) and header[4] & 1:  # DATA or HEADERS that end a request
                    self.resets += 1
                    if self.accepts:
                        connection.sendall(b"\0\0\1\1\4" + header[5:] + b"\x88")  # HEADERS, with 200
                    connection.sendall(b"\0\0\4\3\0" + header[5:] + b"\0\0\0\1")  # RST_STREAM


class BrokenSite(BrokenHttp2, Site):
    pass


class BrokenHub(BrokenHttp2, Hub):
    pass


@pytest.fixture
def tidings(make_tidings, certificate):
    """Its own retries come too late for a test."""
    return make_tidings(ca_file=certificate.cert, webhook_retry_first="1h", lease_retry_first="1h")


def test_a_poll_falls_back(tidings, certificate, closing):
    site = closing(BrokenSite(certificate))
    feed = tidings.subscribe(site.feed(entries=["first"]))
    assert tidings.titles() == ["first"] and site.resets == 1
    assert "HTTP/1.1" in tidings.history(feed)[0]["detail"]


def test_requests_to_hubs_and_callbacks_fall_back(tidings, site, certificate, closing):
    hub, reader = closing(BrokenHub(certificate)), closing(BrokenSite(certificate))
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    output = tidings.post("/v1/outputs", {}).expect(201)
    callback = Callback(reader, f"{tidings.url}/hub", output["urls"]["atom"])
    assert callback.ask().status == 202
    wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"])
    hub.publish(site.add_entry("news"))
    wait_for(lambda: callback.pushes)
    assert (hub.resets, len(hub.asked), reader.resets) == (1, 1, 1)


@pytest.mark.parametrize("accepts", [False, True])
def test_a_webhook_is_repeated_only_if_it_got_no_answer(tidings, site, certificate, closing, accepts):
    endpoint, feed = closing(BrokenSite(certificate, accepts)), tidings.subscribe(site.feed())
    tidings.post("/v1/webhooks", {"url": endpoint.route("/hook", Response(204))}).expect(201)
    site.add_entry("first")
    tidings.refresh(feed)
    wait_for(lambda: endpoint.resets)
    site.add_entry("second")
    tidings.refresh(feed)

    def titles():
        return [item["title"] for request in endpoint.requests for item in request.json["data"]["items"]]
    wait_for(lambda: "second" in titles())
    assert titles() == (["second"] if accepts else ["first", "second"]) and endpoint.resets == 1
