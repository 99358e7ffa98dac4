"""When a feed is polled, and why."""
import time
from datetime import datetime

import pytest
from harness import Response, wait_for

MINUTE, HOUR, DAY = 60, 3600, 86400


def pace(tidings, feed):
    poll = tidings.feed(feed)["poll"]
    return poll["reason"], poll["interval_s"]


def publishing(site, every, since=0, **fields):
    """A feed with an entry every so many seconds, the newest `since` seconds ago."""
    source = site.feed(**fields)
    for age in range(since + 9 * every, since - 1, -every):
        source.add_entry(f"{age} s old", published=time.time() - age)
    return source


def poll_after(tidings, feed, seconds):
    """Moves the clock on, and waits for the poll that is then overdue."""
    before = tidings.feed(feed)["poll"]["last_at"]
    tidings.restart(advance=seconds)
    wait_for(lambda: tidings.feed(feed)["poll"]["last_at"] != before)


def test_readers_set_the_pace_and_a_change_takes_effect_at_once(tidings, site):
    subscription = tidings.subscription(publishing(site, every=DAY), subscriber="ann")
    feed = subscription["feed"]
    assert pace(tidings, feed) == ("active", 4 * HOUR)
    for tier in "pro", "team":
        tidings.put("/v1/subscribers/ann", {"tier": tier}).expect()
        assert pace(tidings, feed) == ("pro", HOUR)
    tidings.patch(f"/v1/subscriptions/{subscription['id']}", {"boost": True}).expect()
    assert pace(tidings, feed) == ("boosted", 10 * MINUTE)
    poll = tidings.feed(feed)["poll"]
    wait = datetime.fromisoformat(poll["next_at"]) - datetime.fromisoformat(poll["last_at"])
    assert 10 * MINUTE <= wait.total_seconds() <= 11 * MINUTE

    tidings.subscribe(feed["url"], subscriber="bob")
    tidings.put("/v1/subscribers/ann", {"active": False}).expect()
    assert pace(tidings, feed) == ("active", 4 * HOUR)
    tidings.delete("/v1/subscribers/bob").expect()
    assert pace(tidings, feed) == ("no_readers", None)


def test_the_active_pace_follows_the_feed_and_its_cache_hints(tidings, site):
    def interval(source, readers=5):
        for reader in range(readers):
            feed = tidings.subscribe(source, subscriber=f"reader-{reader}")
        assert feed["poll"]["reason"] == "active"
        return feed["poll"]["interval_s"]

    assert interval(publishing(site, every=5 * MINUTE)) == 30 * MINUTE
    assert interval(publishing(site, every=5 * MINUTE), readers=4) == HOUR
    assert interval(publishing(site, every=4 * HOUR)) == pytest.approx(2 * HOUR, abs=MINUTE)
    assert interval(publishing(site, MINUTE, headers={"Cache-Control": "public, Max-Age=7200"})) == 2 * HOUR
    assert interval(publishing(site, MINUTE, headers={"Cache-Control": "max-age=7200, no-store"})) == 1800
    assert interval(publishing(site, MINUTE, format="rss", extra="<ttl>180</ttl>")) == 3 * HOUR
    assert interval(publishing(site, MINUTE, format="rss", extra="<ttl>100000</ttl>")) == 4 * HOUR


def test_a_feed_whose_hub_pushes_is_polled_every_four_hours(tidings, site, hub):
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub, entries=["first"])))
    assert pace(tidings, feed) == ("push_fallback", 4 * HOUR)
    site.add_entry("missed by the hub")
    poll_after(tidings, feed, 4.5 * HOUR)
    assert tidings.titles() == ["first", "missed by the hub"]


def test_a_dormant_feed_slows_down_and_wakes_with_its_next_item(tidings, site):
    abandoned = tidings.subscribe(publishing(site, DAY, since=400 * DAY))
    assert pace(tidings, abandoned) == ("dormant_year", 7 * DAY)
    feed = tidings.subscribe(publishing(site, DAY, since=29 * DAY))
    assert pace(tidings, feed) == ("active", 4 * HOUR)
    poll_after(tidings, feed, 2 * DAY)
    assert pace(tidings, feed) == ("dormant_month", DAY)
    site.add_entry("back again")
    assert tidings.refresh(feed)["poll"]["reason"] == "active"


def test_a_failing_feed_slows_down_but_is_never_given_up(tidings, site):
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source, boost=True)
    site.route(source.path, Response(410))
    steps = [(29, ("boosted", 600)), (2, ("failing_month", DAY)), (335, ("failing_year", 7 * DAY))]
    for days, expected in steps:
        poll_after(tidings, feed, days * DAY)
        assert pace(tidings, feed) == expected

    site.route(source.path, source)
    poll_after(tidings, feed, 8 * DAY)
    poll = tidings.feed(feed)["poll"]
    assert (poll["reason"], poll["failing_since"], poll["last_error"]) == ("boosted", None, None)


@pytest.mark.settings(host_connections=1)
def test_after_a_restart_the_longest_waiting_go_first_and_unread_feeds_not_at_all(tidings, site):
    sources = {"slow": publishing(site, DAY), "unread": site.feed(), "usual": publishing(site, MINUTE),
               "boosted": site.feed(), "not due": publishing(site, DAY, since=400 * DAY)}
    feeds = {name: tidings.subscribe(source, subscriber=name.replace(" ", "-"), boost=name == "boosted")
             for name, source in sources.items()}
    tidings.put("/v1/subscribers/unread", {"active": False}).expect()
    site.requests.clear()
    poll_after(tidings, feeds["slow"], DAY)
    assert [request.path for request in site.requests] == [
        sources[name].path for name in ("boosted", "usual", "slow")]

    sources["unread"].add_entry("while nobody read it")
    tidings.put("/v1/subscribers/unread", {"active": True}).expect()
    assert wait_for(lambda: tidings.items(feeds["unread"]))[0]["backfill"]


@pytest.mark.settings(poll_boosted="1s")
def test_polls_come_by_themselves(tidings, site):
    tidings.subscribe(site.feed(), boost=True)
    site.add_entry("news")
    assert [item["backfill"] for item in wait_for(tidings.items)] == [False]
