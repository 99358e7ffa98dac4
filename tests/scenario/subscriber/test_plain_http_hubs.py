"""A secret that went to a hub in clear must not let anyone write into an https feed."""
import pytest

from harness import Response, Server, wait_for


@pytest.fixture
def tidings(make_tidings, certificate):
    return make_tidings(ca_file=certificate.cert)


@pytest.fixture
def secure_site(make_site, certificate):
    return make_site(certificate=certificate)


def forge(hub, source):
    forged = source.add_entry("forged")
    source.entries.remove(forged)
    source.add_entry("real")
    assert hub.publish(forged).status == 204


def test_a_push_from_a_plain_hub_only_causes_a_poll(tidings, secure_site, hub):
    source = secure_site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    tidings.restart()
    forge(hub, source)
    assert wait_for(lambda: tidings.titles(feed)) == ["real"]
    assert "reached over plain http" in tidings.feed(feed)["why"]


def test_a_push_from_an_https_hub_is_stored(tidings, secure_site, make_hub, certificate):
    hub = make_hub(certificate=certificate)
    source = secure_site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    forge(hub, source)
    assert tidings.titles(feed) == ["forged"]


def test_a_lease_that_fell_back_to_http_is_replaced_once_https_answers(
        tidings, secure_site, hub, closing, certificate):
    try:
        plain = closing(Server("127.0.0.6", port=80))
        secure = closing(Server("127.0.0.6", certificate, port=443))
    except OSError:
        pytest.skip("needs to bind ports 80 and 443 on loopback")
    plain.route("/hub", hub.receive)
    secure.route("/hub", Response(404))
    source = secure_site.feed()
    source.hubs = ["http://127.0.0.6/hub"]
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    exposed = hub.lease(source)
    forge(hub, source)
    assert wait_for(lambda: tidings.titles(feed)) == ["real"]

    secure.route("/hub", hub.receive)
    tidings.restart(advance=7 * 86400)
    wait_for(lambda: [lease.secret != exposed.secret for lease in hub.leases_of(source)] == [True])
    hub.publish(source.add_entry("pushed")).expect(204)
    assert tidings.items(feed)[-1]["via"] == "push"
    assert "plain http" not in tidings.feed(feed)["why"]
