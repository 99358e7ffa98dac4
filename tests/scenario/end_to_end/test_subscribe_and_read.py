"""The whole job, end to end: subscribe, take pushes, poll as a fallback, read the items."""
import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SHARED, Response, run, wait_for

REAL_FEEDS = SHARED / "feeds" / "public" / "feed-rs"


def test_one_post_subscribes_to_a_feed_and_its_hub(tidings, site, hub):
    source = site.feed(hub=hub, title="News", entries=["older", "newer"])

    subscription = tidings.post("/v1/subscriptions", {"url": source.url}).expect(201)

    assert subscription["feed"]["title"] == "News"
    feed = tidings.wait_for_push_state(subscription["feed"], "active")
    assert (feed["push"]["hub"], feed["push"]["topic"]) == (hub.url, source.url)
    assert (feed["poll"]["reason"], feed["poll"]["interval_s"]) == ("push_fallback", 4 * 3600)
    assert [(item["title"], item["backfill"]) for item in tidings.items(feed)] == [
        ("older", True), ("newer", True)]


def test_a_pushed_item_can_be_read_the_moment_the_push_is_answered(tidings, site, hub):
    feed = tidings.subscribe(site.feed(hub=hub))
    assert hub.publish(site.add_entry("first")).status == 204
    assert [(item["title"], item["via"]) for item in tidings.items(feed)] == [("first", "push")]


def test_a_pushed_item_is_not_repeated_by_the_next_poll(tidings, site, hub):
    feed = tidings.subscribe(site.feed(hub=hub))
    hub.publish(site.add_entry("first"))
    tidings.refresh(feed)
    assert [item["title"] for item in tidings.items(feed)] == ["first"]


def test_the_fallback_poll_finds_what_the_hub_missed(tidings, site, hub):
    feed = tidings.subscribe(site.feed(hub=hub))
    hub.publish(site.add_entry("pushed"))
    site.add_entry("missed")

    tidings.restart(advance=5 * 3600)

    wait_for(lambda: "missed" in tidings.titles(feed))
    assert [(item["title"], item["via"]) for item in tidings.items(feed)] == [
        ("pushed", "push"), ("missed", "poll")]


@pytest.mark.parametrize("signature", [None, "sha256=" + "0" * 64])
def test_a_push_that_is_not_signed_right_stores_nothing(tidings, site, hub, signature):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    forged = source.add_entry("forged")
    source.remove_entry(forged)

    reply = hub.push(hub.lease(source), source.render([forged]), {"X-Hub-Signature": signature})

    assert reply.status == 403
    assert tidings.items(feed) == []


def test_a_short_lease_is_renewed_again_and_again_without_a_gap(tidings, site, hub):
    hub.lease_seconds = 4
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))

    def renewed_twice():
        assert tidings.feed(feed)["push"]["state"] == "active"
        return sum(lease.verified_at is not None for lease in hub.asked) >= 3
    wait_for(renewed_twice)

    for before, after in itertools.pairwise(hub.asked[:3]):
        assert after.verified_at < before.verified_at + hub.lease_seconds
        assert (after.callback, after.secret) == (before.callback, before.secret)


def test_kill_9_in_the_middle_of_pushes_loses_nothing_that_was_acknowledged(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    next_poll = feed["poll"]["next_at"]
    acknowledged = []

    def push_until_it_dies(sender):
        for number in itertools.count():
            entry = source.add_entry(f"{sender}-{number}")
            source.remove_entry(entry)  # so that no poll can make up for a loss
            try:
                if hub.publish(entry).status == 204:
                    acknowledged.append(entry.title)
            except OSError:
                return

    with ThreadPoolExecutor() as senders:
        pushing = senders.map(push_until_it_dies, range(4))
        try:
            wait_for(lambda: len(acknowledged) >= 100)
        finally:
            tidings.kill()
        list(pushing)
    tidings.start()

    titles = tidings.titles(feed)
    assert set(titles) >= set(acknowledged)
    assert len(titles) == len(set(titles))
    assert tidings.feed(feed)["poll"]["next_at"] == next_poll
    assert hub.publish(source.add_entry("afterwards")).status == 204
    assert tidings.titles(feed)[-1] == "afterwards"


def test_a_second_server_on_the_same_folder_is_refused(tidings, site):
    second = run("serve", "--data", tidings.data, "--listen", "127.0.0.1:0")

    assert (second.returncode, second.stdout) == (1, "")
    assert str(tidings.data) in second.stderr and "another" in second.stderr
    assert tidings.titles(tidings.subscribe(site.feed(entries=["still works"]))) == ["still works"]


def test_a_port_in_use_is_named_and_leaves_no_data_folder(site, tmp_path):
    refused = run("serve", "--data", tmp_path / "data", "--listen", site.port.address)

    assert refused.returncode == 1
    assert site.port.address in refused.stderr and "in use" in refused.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.settings(allow_net="127.0.0.1/32")
def test_a_subscription_that_fails_names_the_cause_and_leaves_nothing(tidings, site, make_site, make_port):
    page = site.route("/page", Response(200, "<html><p>Hello</p></html>", {"Content-Type": "text/html"}))
    private = make_site("127.0.0.2")

    bad_json = tidings.post("/v1/subscriptions", body=b'{"url": ',
                            headers={"Content-Type": "application/json"})
    assert "JSON" in bad_json.expect(400)["detail"]
    for url, code, cause in [(page, "not_a_feed", "feed"),
                             (make_port().url, "fetch_failed", "connect"),
                             (private.feed().url, "address_refused", "--allow-net")]:
        problem = tidings.post("/v1/subscriptions", {"url": url}).expect(422)
        assert problem["code"] == code
        assert cause in problem["detail"]

    assert private.requests == []
    assert tidings.get("/v1/subscriptions").json["subscriptions"] == []
    assert tidings.get("/v1/feeds").json["feeds"] == []


@pytest.mark.skipif(not REAL_FEEDS.is_dir(), reason="needs the sample feeds of feed-rs")
@pytest.mark.settings(public_url=None)  # these files name real hubs
def test_real_feeds_can_be_subscribed_to_and_read_back(tidings, site):
    files = [path for pattern in ("atom*.xml", "rss_2*.xml") for path in sorted(REAL_FEEDS.glob(pattern))]
    assert files
    for path in files:
        # This tag would move the feed to a real host.
        document = re.sub(rb"<(\w+:new-feed-url)>.*?</\1>", b"", path.read_bytes(), flags=re.DOTALL)
        assert b"new-feed-url" not in document
        feed = tidings.subscribe(site.route(f"/{path.name}", Response(200, document)))

        entries = sum(document.count(tag) for tag in (b"<item>", b"<item ", b"<entry>", b"<entry "))
        items = tidings.items(feed)
        assert len(items) == len({item["id"] for item in items}) == entries, path.name
