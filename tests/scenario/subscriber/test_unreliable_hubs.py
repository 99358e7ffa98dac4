"""Hubs as they are: hasty, fussy, forgetful, overloaded or down."""
import time
from datetime import datetime

import pytest
from harness import Response, redirect, run, wait_for

DAY = 86400
impatient = pytest.mark.settings(lease_retry_first="50ms")


def seconds_left(tidings, feed):
    expires_at = datetime.fromisoformat(tidings.feed(feed)["push"]["expires_at"])
    return expires_at.timestamp() - time.time() - tidings.clock


def steps(tidings, feed):
    """Oldest first."""
    return [entry["outcome"] for entry in reversed(tidings.history(feed)) if entry["kind"] == "lease"]


def refuse(hub, response, when=lambda lease: True):
    """Returns a function that ends it."""
    accept = hub.answer
    hub.answer = lambda lease: response if when(lease) else accept(lease)
    return lambda: setattr(hub, "answer", accept)


@pytest.mark.parametrize("status", [202, 204, 500])
def test_a_hub_may_verify_and_even_push_before_it_answers(tidings, site, hub, status):
    source, replies = site.feed(hub=hub), []

    def answer(lease):
        replies.extend([hub.verify(lease).status, hub.publish(source.add_entry("early")).status])
        return Response(status)
    hub.answer = answer
    feed = tidings.subscribe(source)
    wait_for(lambda: hub.requests and hub.requests[0].status)
    tidings.restart()
    assert replies == [200, 204] and tidings.titles(feed) == ["early"]
    assert steps(tidings, feed) == ["requested", "verified"]
    assert tidings.feed(feed)["push"]["state"] == "active"


def test_a_request_that_a_crash_cut_off_is_made_again_with_the_same_callback_and_secret(tidings, site, hub):
    hub.answer = hub.hang
    feed = tidings.subscribe(site.feed(hub=hub))
    wait_for(lambda: hub.asked)
    tidings.kill()
    del hub.answer
    tidings.start()
    tidings.wait_for_push_state(feed)
    first, second = hub.asked
    assert (first.callback, first.secret) == (second.callback, second.secret)


@pytest.mark.settings(verify_timeout="100ms")
def test_a_hub_that_never_verifies_is_asked_again_and_the_error_says_so(tidings, site, hub):
    hub.verifies = "never"
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
    assert "never reached the callback" in feed["push"]["last_error"]
    assert feed["poll"]["reason"] == "active"
    wait_for(lambda: len(hub.asked) >= 3)
    assert hub.verify(hub.asked[0]).status == 200
    assert tidings.feed(feed)["push"]["last_error"] is None


def test_the_lease_is_what_the_hub_last_granted_or_else_what_was_asked_for(tidings, site, hub):
    source = site.feed(hub=hub)
    hub.lease_seconds = 3600
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    assert seconds_left(tidings, feed) == pytest.approx(3600, abs=60)
    for granted, expected in [(90 * DAY, 90 * DAY), (None, 10 * DAY), (600, 600), ("soon", 10 * DAY),
                              (0, 10 * DAY), (-5, 10 * DAY), (2 ** 63, 3650 * DAY)]:
        assert hub.verify(hub.lease(source), lease_seconds=granted).status == 200
        assert seconds_left(tidings, feed) == pytest.approx(expected, abs=60), granted
    assert len(hub.asked) == 1


def test_a_lease_of_years_is_renewed_within_lease_length_even_if_that_is_lowered(tidings, site, hub):
    hub.lease_seconds = 3650 * DAY
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    tidings.restart(advance=8 * DAY)
    wait_for(lambda: len(hub.asked) == 2 and hub.asked[1].verified_at)
    tidings.restart(lease_length="1d")
    tidings.refresh(feed)
    tidings.restart(advance=0.8 * DAY)
    wait_for(lambda: len(hub.asked) == 3)


def test_a_short_lease_is_renewed_again_and_again_without_a_gap(tidings, site, hub):
    hub.lease_seconds = 4
    feed = tidings.subscribe(site.feed(hub=hub))
    wait_for(lambda: len(hub.asked) >= 3)
    assert "expired" not in steps(tidings, feed)
    assert len({(lease.callback, lease.secret) for lease in hub.asked}) == 1
    for earlier, later in zip(hub.asked, hub.asked[1:]):
        assert later.request.started - earlier.request.started >= 2


def test_a_long_lease_is_renewed_between_half_and_four_fifths_after_a_fresh_fetch(tidings, site, hub):
    hub.lease_seconds = 3 * 3600  # so that the fallback poll is not due yet
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    tidings.restart(advance=0.49 * hub.lease_seconds)
    assert steps(tidings, feed).count("requested") == 1

    hub.verifies = "never"
    tidings.restart(advance=0.3 * hub.lease_seconds)
    wait_for(lambda: len(hub.asked) >= 2)
    assert len(site.requests) == 2 and site.requests[1].finished < hub.asked[1].request.started
    assert tidings.feed(feed)["push"]["state"] == "active"


def test_a_denial_stays_until_a_later_verification(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease = hub.lease(source)
    assert hub.deny(lease, "the publisher\r\nsaid no").status == 200
    denied = tidings.feed(feed)
    assert (denied["push"]["state"], denied["push"]["last_error"]) == ("denied", "the publisher said no")
    assert denied["poll"]["reason"] == "active"

    hub.verifies = "never"
    tidings.restart(advance=DAY + 60)
    wait_for(lambda: len(hub.asked) >= 2)
    assert tidings.feed(feed)["push"]["state"] == "denied"
    assert hub.verify(lease).status == 200
    assert tidings.feed(feed)["push"]["state"] == "active"


@impatient
def test_a_refusal_is_reported_and_retried(tidings, site, make_hub):
    for status in 403, 404, 429, 500, 503:
        hub = make_hub()
        relent = refuse(hub, Response(status, "not today"))
        feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
        assert feed["push"]["last_error"] == f"{hub.port.address} answered {status}: not today"
        relent()
        assert tidings.wait_for_push_state(feed)["push"]["last_error"] is None


def test_a_hub_that_repeats_the_request_does_not_get_the_secret_shown(tidings, site, hub):
    hub.answer = lambda lease: Response(500, lease.request.body)
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
    shown = str([feed, tidings.history(feed), tidings.log])
    assert "hub.secret=[hidden]" in shown
    assert hub.asked[0].secret not in shown and hub.asked[0].callback.split("/")[-1] not in shown


def test_a_hub_that_is_down_for_days_costs_no_item_and_is_used_again(tidings, site, hub):
    hub.lease_seconds = DAY
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    hub.stop()
    source.add_entry("meanwhile")
    tidings.restart(advance=3 * DAY)
    failed = tidings.wait_for_push_state(feed, "failed")
    assert hub.host in failed["push"]["last_error"] and failed["poll"]["reason"] == "active"
    assert wait_for(lambda: tidings.titles(feed)) == ["meanwhile"]

    hub.start()
    tidings.restart(advance=2 * 3600)
    tidings.wait_for_push_state(feed)
    assert "expired" in steps(tidings, feed)


@pytest.mark.settings(host_connections=1)
def test_a_hub_that_hangs_holds_up_no_poll(tidings, site, hub):
    hub.answer = hub.hang
    sources = [site.feed(hub=hub) for _ in range(4)]
    feeds = [tidings.subscribe(source) for source in sources]
    wait_for(lambda: hub.asked)
    sources[0].add_entry("polled")
    assert tidings.refresh(feeds[0])["push"]["state"] == "pending"
    assert tidings.titles(feeds[0]) == ["polled"] and len(hub.asked) == 1


@impatient
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_every_request_to_that_hub_across_a_restart(tidings, site, hub, make_hub, status):
    relent = refuse(hub, Response(status, headers={"Retry-After": "3600"}))
    first = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
    relent()
    second = tidings.subscribe(site.feed(hub=hub))
    tidings.restart(advance=3500)
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=make_hub())))
    assert len(hub.asked) == 1

    tidings.restart(advance=101)
    tidings.wait_for_push_state(first)
    tidings.wait_for_push_state(second)


def test_retry_after_also_stops_the_requests_that_were_waiting_their_turn(make_tidings, site, hub, make_hub):
    tidings = make_tidings(public_url=None)
    feeds = [tidings.subscribe(site.feed(hub=hub)) for _ in range(4)]
    refuse(hub, Response(429, headers={"Retry-After": "3600"}))
    tidings.restart(public_url=tidings.url, host_connections=1)
    wait_for(lambda: any(tidings.feed(feed)["push"]["state"] == "failed" for feed in feeds))
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=make_hub())))
    assert len(hub.asked) == 1


def test_requests_to_one_hub_keep_to_the_host_rate(make_tidings, site, hub):
    tidings = make_tidings(public_url=None)
    feeds = [tidings.subscribe(site.feed(hub=hub)) for _ in range(8)]
    assert {feed["push"]["state"] for feed in feeds} == {"off"} and hub.requests == []

    began = time.monotonic()
    tidings.restart(public_url=tidings.url, host_rate=10)
    wait_for(lambda: len(hub.leases) == 8)
    assert hub.requests[-1].started - began >= 0.7


def test_a_hub_that_refuses_a_length_is_asked_without_one(tidings, site, hub):
    refuse(hub, Response(400), lambda lease: lease.lease_seconds)
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    assert [lease.lease_seconds for lease in hub.asked] == [864000, None]
    assert hub.publish(source.add_entry("signed")).status == 204
    assert tidings.items(feed)[0]["via"] == "push"


@impatient
@pytest.mark.parametrize("refusal", [Response(400, "hub.secret needs https"), Response(400), Response(403)])
def test_without_a_secret_a_push_is_only_a_reason_to_poll(tidings, site, hub, refusal):
    refuse(hub, refusal, lambda lease: lease.secret)
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    forged = source.add_entry("forged")
    source.remove_entry(forged)
    source.add_entry("real")
    assert hub.publish(forged).status == 204
    [item] = wait_for(lambda: tidings.items(feed))
    assert (item["title"], item["via"]) == ("real", "poll")


def test_an_https_hub_is_never_asked_without_a_secret_nor_followed_to_http(make_tidings, site, make_hub,
                                                                           certificate):
    tidings = make_tidings(ca_file=certificate.cert, lease_retry_first="20ms")
    hub, plain = make_hub(certificate=certificate), make_hub()
    refuse(hub, Response(400, "no hub.secret, please"))
    feed = tidings.subscribe(site.feed(hub=hub))
    wait_for(lambda: len(hub.asked) >= 6)
    assert all(lease.secret for lease in hub.asked)

    refuse(hub, redirect(307, plain.url))
    wait_for(lambda: "plain http" in tidings.feed(feed)["push"]["last_error"])
    assert plain.requests == []


def test_a_hub_that_redirects_for_ever_has_failed(tidings, site, hub):
    refuse(hub, redirect(308, hub.url))
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
    assert "redirects more than 10 times" in feed["push"]["last_error"]


@pytest.mark.settings(allow_net="127.0.0.1/32")
def test_a_hub_outside_the_allowed_networks_is_not_contacted(tidings, site, make_hub):
    hub = make_hub("127.0.0.2")
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)), "failed")
    assert "--allow-net" in feed["push"]["last_error"] and hub.requests == []


@pytest.mark.settings(lease_retry_first="1h")
def test_the_next_hub_is_tried_at_once_when_one_fails_or_denies(tidings, site, make_hub):
    broken, unwilling, good = hubs = [make_hub(), make_hub(), make_hub()]
    refuse(broken, Response(500))
    unwilling.answer = lambda lease: Response(202, afterwards=lambda: unwilling.deny(lease))
    source = site.feed(hubs=[hub.url for hub in hubs])
    assert tidings.wait_for_push_state(tidings.subscribe(source))["push"]["hub"] == good.url

    asked = [lease for hub in hubs for lease in hub.asked]
    assert [len(hub.asked) for hub in hubs] == [1, 1, 1]
    assert len({lease.callback for lease in asked}) == len({lease.secret for lease in asked}) == 3
    assert broken.verify(broken.asked[0]).status == 404
    assert broken.push(broken.asked[0], source.render()).status == 410


def test_the_operator_sees_each_step_and_each_hub(tidings, site, hub, make_hub):
    broken = make_hub()
    refuse(broken, Response(500))
    hub.verifies = "never"
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    wait_for(lambda: steps(tidings, feed) == ["requested", "accepted"])
    hub.verify(hub.asked[0])
    hub.verifies = "after"
    hub.publish(source.add_entry("pushed"))
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=broken)), "failed")

    assert [(entry["kind"], entry["outcome"]) for entry in tidings.history(feed)[:2]] == [
        ("push", "stored"), ("lease", "verified")]
    counts = {entry["url"]: {state: count for state, count in entry["leases"].items() if count}
              for entry in tidings.get("/v1/hubs").expect(200)["hubs"]}
    assert counts == {hub.url: {"active": 2}, broken.url: {"failed": 1}}
    checked = run("check", "--data", tidings.data)
    assert checked.returncode == 0, checked.stdout
