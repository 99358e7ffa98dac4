"""The server as a process: its token, its log, its signals and its service manager."""
import json
import os
import re
import signal
import socket
import stat

import pytest

from harness import Response, wait_for


def test_the_first_start_writes_an_admin_token_that_only_its_owner_can_read(tidings):
    first = tidings.token
    assert len(first) >= 32
    assert stat.S_IMODE((tidings.data / "admin.token").stat().st_mode) == 0o600

    tidings.restart()
    assert tidings.token == first
    assert tidings.get("/v1/feeds").status == 200
    assert tidings.client(None).get("/v1/feeds").status == 401


def test_a_token_in_the_environment_replaces_the_file(make_tidings):
    tidings = make_tidings(env={"TIDINGS_TOKEN": "chosen"})
    assert tidings.client("chosen").get("/v1/tokens").status == 200
    assert not (tidings.data / "admin.token").exists()


@pytest.mark.settings(listen="127.0.0.1:0", public_url=None)
def test_it_says_which_port_it_picked_and_that_it_only_polls(tidings):
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*", tidings.url)
    assert tidings.get("/healthz").status == 200
    assert "no public-url" in tidings.log


def test_it_tells_the_service_manager_when_it_is_ready_and_when_it_stops(make_tidings, closing):
    manager = closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind("")  # picks an abstract name
    manager.settimeout(30)
    tidings = make_tidings(env={"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode()})

    assert manager.recv(100) == b"READY=1"
    tidings.stop()
    assert manager.recv(100) == b"STOPPING=1"


def test_sighup_does_not_end_it(tidings):
    os.kill(tidings.pid, signal.SIGHUP)
    assert tidings.get("/healthz").status == 200
    tidings.stop()


def test_sigterm_ends_it_cleanly_while_a_site_and_a_hub_hang(tidings, site, hub):
    hub.route("/hub", hub.hang)
    tidings.subscribe(site.feed(hub=hub))
    tidings.subscribe(site.route("/hangs", site.hang), wait=False)
    wait_for(lambda: hub.requests and site.requests_to("/hangs"))
    tidings.stop()


@pytest.mark.settings(log_format="json", log_level="debug")
def test_the_log_is_one_line_an_event_and_holds_no_secret(tidings, site, hub):
    source = site.feed(hub=hub, title="Two\nlines")
    tidings.subscribe(source)
    hub.publish(source.add_entry("pushed"))
    lease = hub.lease(source)
    hub.push(lease, b"forged", {"X-Hub-Signature": None})
    hub.deny(lease, 'No.\n{"level": "forged"}')
    private = site.feed()
    feed = tidings.subscribe(private.url.replace("://", "://ada:the-password@") + "?key=the-key")
    site.route(private.path, Response(500))
    tidings.refresh(feed)
    token = tidings.post("/v1/tokens", {"scope": "read"}).expect(201)["token"]
    webhook = tidings.post("/v1/webhooks", {"url": site.url("/hook")}).expect(201)
    tidings.stop()

    events = [json.loads(line) for line in tidings.log.splitlines()]
    assert {event["level"] for event in events} == {"debug", "info", "warn"}
    assert all(event["time"] and event["event"] for event in events)
    for secret in (tidings.token, token, webhook["secret"], lease.secret, lease.callback.rpartition("/")[2],
                   "the-password", "the-key"):
        assert secret not in tidings.log


@pytest.mark.settings(log_level="error")
def test_the_log_level_silences_lesser_events(tidings, site):
    tidings.subscribe(site.feed())
    tidings.stop()
    assert tidings.log == ""
