"""Leases follow their feeds, their readers, the admin and the public URL; and notice a silent hub."""
import re

import pytest
from harness import ROOT, Client, Response, wait_for

MINUTE = 60


def asked(hub):
    return [(lease.mode, lease.topic) for lease in hub.asked]


def test_when_the_last_subscription_goes_the_hub_is_told(tidings, site, hub):
    source = site.feed(hub=hub)
    first, last = (tidings.subscription(source, subscriber=name) for name in ("ann", "bob"))
    lease = hub.lease(source)
    hub.verifies = "never"
    tidings.delete(f"/v1/subscriptions/{first['id']}").expect()
    assert tidings.feed(first["feed"])["push"]["state"] == "active"
    tidings.delete(f"/v1/subscriptions/{last['id']}").expect()
    assert tidings.feed(first["feed"])["push"]["state"] == "off"

    farewell = wait_for(lambda: hub.asked[1:])[0]
    assert (farewell.mode, farewell.topic, farewell.callback) == ("unsubscribe", lease.topic, lease.callback)
    assert hub.verify(lease).status == 404
    assert hub.verify(farewell, lease_seconds=3600).status == 200
    assert hub.verify(farewell).status == 404
    assert tidings.get("/v1/hubs").json["hubs"] == []


@pytest.mark.settings(lease_retry_first="50ms")
def test_an_unsubscription_is_retried_and_does_not_touch_the_next_subscription(tidings, site, hub):
    source = site.feed(hub=hub)
    subscription = tidings.subscription(source)
    old, accept = hub.lease(source), hub.answer
    hub.answer = lambda lease: Response(503) if lease.mode == "unsubscribe" else accept(lease)
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect()
    wait_for(lambda: len(hub.asked) >= 3)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))

    hub.answer = accept
    wait_for(lambda: old.callback not in hub.leases)
    assert hub.publish(source.add_entry("again")).status == 204
    assert tidings.titles(feed) == ["again"]


def test_a_feed_is_followed_to_another_hub_another_topic_and_none(tidings, site, hub, make_hub):
    source, new_hub = site.feed(hub=hub), make_hub()
    feed = tidings.wait_for_push_state(tidings.subscribe(source))

    source.hubs = [new_hub.url]
    assert tidings.refresh(feed)["push"]["hub"] == new_hub.url
    tidings.wait_for_push_state(feed)
    wait_for(lambda: not hub.leases)
    assert asked(hub) == [("subscribe", source.url), ("unsubscribe", source.url)]

    source.self_link = site.url("/renamed")
    tidings.refresh(feed)
    wait_for(lambda: new_hub.leases_of(source) and not new_hub.leases_of(source.url))
    assert new_hub.publish(source.add_entry("pushed")).status == 204

    source.hubs = []
    polled = tidings.refresh(feed)
    assert (polled["push"]["state"], polled["push"]["hub"]) == ("none", None)
    assert polled["poll"]["reason"] == "active"
    wait_for(lambda: not new_hub.leases)


def test_a_lease_outlasts_a_failed_poll_and_a_hub_that_is_added(tidings, site, hub, make_hub):
    source, added = site.feed(hub=hub), make_hub()
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    source.hubs.insert(0, added.url)
    assert tidings.refresh(feed)["push"] == feed["push"]
    site.route(source.path, Response(200, "<html>Back soon</html>", {"Content-Type": "text/html"}))
    assert tidings.refresh(feed)["push"] == feed["push"]
    assert (len(hub.asked), added.asked) == (1, [])


def test_the_fetch_before_a_renewal_finds_that_the_hub_has_changed(tidings, site, hub, make_hub):
    hub.lease_seconds = 3 * 3600
    source, new_hub = site.feed(hub=hub), make_hub()
    tidings.wait_for_push_state(tidings.subscribe(source))
    source.hubs = [new_hub.url]
    tidings.restart(advance=0.79 * hub.lease_seconds)
    wait_for(lambda: new_hub.leases and not hub.leases)
    assert [mode for mode, _ in asked(hub)] == ["subscribe", "unsubscribe"]


def test_two_feeds_with_the_same_self_link_stay_two(tidings, site, hub):
    real = site.feed(hub=hub)
    feed = tidings.subscribe(real)
    lease = hub.lease(real)
    pretender = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub, self_link=real.url)))
    assert pretender["id"] != feed["id"] and len({lease.callback for lease in hub.asked}) == 2
    assert hub.push(lease, real.render([real.add_entry("mine")])).status == 204
    assert (tidings.titles(feed), tidings.titles(pretender)) == (["mine"], [])


def test_a_new_public_url_subscribes_everything_again_and_none_turns_push_off(tidings, site, hub):
    sources = [site.feed(hub=hub) for _ in range(5)]
    feeds = [tidings.wait_for_push_state(tidings.subscribe(source)) for source in sources]
    tidings.restart(public_url=tidings.url + "/moved")
    wait_for(lambda: sum("/moved/websub/" in callback for callback in hub.leases.copy()) == 5)
    assert len(hub.asked) == 10
    assert hub.publish(sources[0].add_entry("by both callbacks")).status == 204
    assert tidings.titles(feeds[0]) == ["by both callbacks"]

    tidings.restart(public_url=None)
    assert tidings.wait_for_push_state(feeds[0], "off")["poll"]["reason"] == "active"


def test_the_documented_nginx_snippet_works_whether_it_keeps_or_strips_the_prefix(
        make_tidings, site, make_hub, make_nginx, make_port):
    snippet = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "websub.md").read_text(), re.DOTALL)[1]
    for path in "/", "":
        hub, callbacks = make_hub(), make_port()
        proxy = make_nginx(snippet.replace("http://127.0.0.1:8471/", callbacks.url + path))
        tidings = make_tidings(public_url=proxy.url + "/tidings", callback_listen=callbacks.address)
        source = site.feed(hub=hub)
        feed = tidings.subscribe(source)
        assert hub.lease(source).callback.startswith(proxy.url + "/tidings/websub/")
        assert hub.publish(source.add_entry("through nginx", content="long " * 400000)).status == 204
        assert tidings.titles(feed) == ["through nginx"]
        assert Client(callbacks.url, tidings.token).get("/v1/feeds").status == 404


def test_a_private_feed_is_never_named_to_a_hub(tidings, site, hub):
    private = tidings.subscribe(site.feed(hub=hub), auth={"username": "ann", "password": "secret"})
    assert private["push"]["state"] == "off"
    assert tidings.patch(f"/v1/feeds/{private['id']}", {"hub": hub.url}).status == 409
    public = site.feed(hub=hub)
    tidings.wait_for_push_state(tidings.subscribe(public))
    assert asked(hub) == [("subscribe", public.url)]


def test_a_blocked_feed_is_unsubscribed_and_a_blocked_hub_skipped(tidings, make_site, make_hub):
    site, blocked, hub = make_site("127.0.0.2"), make_hub("127.0.0.3"), make_hub()
    tidings.put("/v1/domains/127.0.0.3", {"blocked": True}).expect()
    assert tidings.subscribe(site.feed(hub=blocked))["push"]["state"] == "off"
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hubs=[blocked.url, hub.url])))
    assert (feed["push"]["hub"], blocked.requests) == (hub.url, [])

    tidings.put("/v1/domains/127.0.0.2", {"blocked": True}).expect()
    tidings.wait_for_push_state(feed, "off")
    wait_for(lambda: not hub.leases)


def test_an_admins_hub_and_topic_beat_discovery_until_they_are_cleared(tidings, site, hub, make_hub):
    source, chosen, topic = site.feed(hub=hub), make_hub(), site.url("/chosen")
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    tidings.patch(f"/v1/feeds/{feed['id']}", {"hub": chosen.url, "topic": topic}).expect(200)
    wait_for(lambda: not hub.leases)
    source.add_entry("polled")
    tidings.refresh(feed)
    assert chosen.push(chosen.lease(topic), source.render([source.add_entry("pushed")])).status == 204
    assert tidings.titles(feed) == ["polled", "pushed"]

    tidings.patch(f"/v1/feeds/{feed['id']}", {"hub": None, "topic": None}).expect(200)
    wait_for(lambda: hub.leases and not chosen.leases)


def test_a_rule_in_the_config_file_gives_a_feed_its_hub(make_tidings, site, hub, tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text(f"hub-rule = {site.host}/videos?channel={{id}} {hub.url} {site.origin}/xml/{{id}}\n")
    tidings = make_tidings(config=config)
    source = site.feed("/videos")
    push = tidings.wait_for_push_state(tidings.subscribe(source.url + "?channel=UC1"))["push"]
    assert (push["hub"], push["topic"]) == (hub.url, site.url("/xml/UC1"))
    assert tidings.subscribe(source.url + "?playlist=PL1")["push"]["state"] == "none"


def test_a_silent_hub_is_noticed_and_only_a_push_clears_it(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    source.add_entry("missed")
    tidings.refresh(feed)
    tidings.restart(advance=9 * MINUTE)
    assert tidings.feed(feed)["push"]["state"] == "active"

    tidings.restart(advance=2 * MINUTE)
    lease = wait_for(lambda: [lease for lease in hub.asked[1:] if lease.verified_at])[0]
    assert hub.push(lease, b"forged", {"X-Hub-Signature": None}).status == 403
    silent = tidings.feed(feed)
    assert (silent["push"]["state"], silent["poll"]["reason"]) == ("silent", "active")
    assert "has not pushed" in silent["push"]["last_error"]

    assert hub.publish(source.add_entry("pushed")).status == 204
    healed = tidings.feed(feed)
    assert (healed["push"]["state"], healed["push"]["last_error"]) == ("active", None)
    assert healed["poll"]["reason"] == "push_fallback"


def test_a_hub_is_not_silent_if_it_pushed_shortly_before_or_after_or_had_nothing_to_push(tidings, site, hub):
    before, after, idle, quiet = sources = [site.feed(hub=hub, entries=["old"]) for _ in range(4)]
    feeds = [tidings.wait_for_push_state(tidings.subscribe(source)) for source in sources]
    hub.publish(before.add_entry("pushed"))
    _, late, _ = (source.add_entry("polled") for source in (before, after, quiet))
    for feed in feeds:
        tidings.refresh(feed)
    hub.publish(late)

    tidings.restart(advance=11 * MINUTE)
    tidings.wait_for_push_state(feeds[3], "silent")  # its timer was the last to be set
    assert [tidings.feed(feed)["push"]["state"] for feed in feeds[:3]] == ["active"] * 3


@pytest.mark.settings(hub_silence="50ms")
def test_a_hub_that_stays_silent_gives_way_to_the_next(tidings, site, hub, make_hub):
    other = make_hub()
    source = site.feed(hubs=[hub.url, other.url])
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    source.add_entry("missed")
    tidings.refresh(feed)
    wait_for(lambda: [lease for lease in hub.asked[1:] if lease.verified_at])
    assert other.asked == []

    source.add_entry("missed again")
    tidings.refresh(feed)
    assert other.publish(source.add_entry("pushed")).status == 204
    assert tidings.feed(feed)["push"]["state"] == "active"
    wait_for(lambda: not hub.leases)
