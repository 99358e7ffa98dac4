"""Hubs that fail for good are left in peace, and plain hubs are tried over https first."""
from datetime import datetime

import pytest

from harness import Response, Server, run, wait_for

HOUR = 3600


@pytest.mark.settings(lease_retry_first="1ms", lease_retry_max="10ms", denied_retry="2h")
def test_a_hub_that_refuses_for_good_is_asked_ever_less_often(tidings, site, hub):
    hub.answer = lambda lease: Response(404)
    feed = tidings.subscribe(site.feed(hub=hub))

    def refusals():
        return [entry for entry in tidings.history(feed) if entry["outcome"] == "refused"]

    wait_for(lambda: len(hub.asked) >= 23)  # by then the waits add up to over a second
    times = sorted(datetime.fromisoformat(entry["at"]).timestamp() for entry in refusals())
    assert times[-1] - times[0] >= 1


@pytest.mark.settings(lease_retry_first="10ms")
def test_a_dead_hub_is_asked_to_unsubscribe_only_a_few_times(tidings, site, hub):
    subscription = tidings.subscription(site.feed(hub=hub))
    feed = tidings.wait_for_push_state(subscription["feed"])
    hub.answer = lambda lease: Response(502)
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect()
    wait_for(lambda: any(entry["outcome"] == "ended" for entry in tidings.history(feed)))
    assert [lease.mode for lease in hub.asked].count("unsubscribe") == 7


@pytest.mark.parametrize("host, secure_answer", [("127.0.0.7", 202), ("127.0.0.8", 404), ("127.0.0.9", None)])
def test_a_plain_hub_on_the_default_port_is_tried_over_https_first(
        make_tidings, site, closing, make_port, certificate, host, secure_answer):
    try:
        plain = closing(Server(host, port=80))
        secure = closing(Server(host, certificate, port=443)) if secure_answer else make_port(host, 443)
    except OSError:
        pytest.skip("needs to bind ports 80 and 443 on loopback")
    plain.route("/hub", Response(202))
    if secure_answer:
        secure.route("/hub", Response(secure_answer))
    tidings = make_tidings(ca_file=certificate.cert)
    source = site.feed()
    source.hubs = [f"http://{host}/hub"]
    feed = tidings.subscribe(source)
    wait_for(lambda: any(entry["outcome"] == "accepted" for entry in tidings.history(feed)))
    assert len(plain.requests) == (secure_answer != 202)
    if secure_answer:
        assert secure.requests[0].form["hub.topic"] == source.url


def test_check_warns_of_a_port_that_wordpress_cannot_reach(tidings, make_site, certificate):
    proxy = make_site(certificate=certificate)
    proxy.route("/healthz", Response(200, tidings.get("/healthz").body))
    checked = run("check", "--data", tidings.data, "--public-url", proxy.origin,
                  "--ca-file", certificate.cert)
    assert checked.returncode == 0 and "use https on port 443" in checked.stdout
