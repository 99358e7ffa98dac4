"""A feed's `why` follows what happens to it. The unit test covers every sentence; these, the way there."""
import pytest

from harness import Response, redirect


def test_a_hub_is_explained_while_it_pushes_and_once_it_has_denied(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    assert feed["why"].startswith("Its hub pushes new items; it is also polled every 4 hours. The next poll")
    assert f"{feed['poll']['next_at'][11:16]} UTC" in feed["why"]

    hub.deny(hub.lease(source), reason="members only")
    why = tidings.feed(feed)["why"]
    assert why.startswith("It is polled every")
    assert f"Its hub, {hub.url}, denied the subscription" in why and "members only" in why


def test_a_failure_is_named_with_advice_until_it_is_over(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    site.route(source.path, Response(404))
    failing = tidings.refresh(feed)
    assert failing["poll"]["last_error"] in failing["why"]
    assert "the feed's new address" in failing["why"]

    site.route(source.path, source)
    assert "failed" not in tidings.refresh(feed)["why"]


def test_a_hosts_retry_after_shows_on_its_other_feeds(tidings, site):
    bystander, throttled = tidings.subscribe(site.feed()), tidings.subscribe(site.feed("/busy"))
    site.route("/busy", Response(429, headers={"Retry-After": "7200"}))
    tidings.refresh(throttled)
    assert f"Its host, {site.host}, asked for all requests to wait until" in tidings.feed(bystander)["why"]


def test_a_feed_that_is_not_fetched_says_so(tidings, site):
    old, new = site.feed(), site.feed()
    moved, subscription = tidings.subscribe(old), tidings.subscription(new, subscriber="ada")
    target = subscription["feed"]
    site.route(old.path, redirect(301, new.url))
    tidings.refresh(moved)
    assert f"to feed {target['id']}, so it was merged" in tidings.feed(moved)["why"]

    for name in "ada", "default":
        tidings.put(f"/v1/subscribers/{name}", {"active": False}).expect()
    assert "none of its subscribers is active" in tidings.feed(target)["why"]

    tidings.put(f"/v1/domains/{site.host}", {"blocked": True}).expect()
    assert "its domain is blocked" in tidings.feed(target)["why"]


def test_a_dormant_private_feed_says_both_and_keeps_its_secret(tidings, site, hub):
    source = site.feed(hub=hub)
    source.add_entry("long ago", published=1e9)
    why = tidings.subscribe(source, auth={"username": "ada", "password": "hunter2"})["why"]
    assert "every 7 days, because it is dormant" in why and "never named to a hub" in why
    assert "hunter2" not in why


@pytest.mark.settings(public_url=None)
def test_without_a_public_url_every_feed_says_so(tidings, site, hub):
    for source in site.feed(hub=hub), site.feed():
        assert "no public-url" in tidings.subscribe(source)["why"]
