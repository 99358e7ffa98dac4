"""A clock that is wrong for a while does no lasting harm."""
from contextlib import closing
from datetime import datetime
from time import time

import pytest

from bench import probes, sites
from harness import Response, wait_for
from harness.cluster import Cluster
from harness.program import environment

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
BRISK = {"poll_boosted": "300ms"}


def seconds_until(instant):
    return datetime.fromisoformat(instant).timestamp() - time()


@pytest.fixture
def make_shaky(make_tidings, tmp_path):
    """A server, and a function that sets its clock while it runs."""
    def set_clock(seconds):
        (tmp_path / "offset.new").write_text(f"{seconds:+d}")
        (tmp_path / "offset.new").replace(tmp_path / "offset")

    def make(**settings):
        set_clock(0)
        tidings = make_tidings(start=False, **{"clock_settle": None, **settings})
        faked = {name: value for name, value in environment(clock=1).items()
                 if name == "LD_PRELOAD" or name.startswith("FAKETIME_")}
        tidings.env.update(faked, FAKETIME_TIMESTAMP_FILE=str(tmp_path / "offset"), FAKETIME_NO_CACHE="1")
        tidings.start()
        return tidings, set_clock
    return make


def test_polls_go_on_after_a_step_back(make_shaky, site):
    tidings, set_clock = make_shaky(**BRISK)
    source = site.feed()
    feed = tidings.subscribe(source, boost=True)
    set_clock(-HOUR)
    wait_for(lambda: "the clock has gone back" in tidings.log)
    source.add_entry("after")
    wait_for(lambda: tidings.titles(feed) == ["after"])
    assert "tidings_clock_steps_back_total 1" in tidings.get("/metrics").text


def test_a_jump_ahead_prunes_nothing_until_it_has_stood(make_shaky, site):
    tidings, set_clock = make_shaky(keep_days=7)
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    set_clock(YEAR)
    wait_for(lambda: "pruning waits" in tidings.log)
    wait_for(lambda: seconds_until(tidings.feed(feed)["poll"]["last_at"]) > DAY)
    assert "\ntidings_clock_doubted 1" in tidings.get("/metrics").text
    set_clock(0)
    tidings.refresh(feed)
    wait_for(lambda: "pruning goes on" in tidings.log)
    assert tidings.titles(feed) == ["first"]
    assert seconds_until(tidings.feed(feed)["poll"]["next_at"]) < 5 * HOUR


def test_a_jump_that_stands_is_believed(make_shaky, site):
    tidings, set_clock = make_shaky(keep_days=7, clock_settle="1ms")
    feed = tidings.subscribe(site.feed(entries=["first"]))
    set_clock(YEAR)
    wait_for(lambda: "pruning waits" in tidings.log)
    wait_for(lambda: not tidings.titles(feed))


def is_doubted(tidings):
    return "\ntidings_clock_doubted 1" in tidings.get("/metrics").text


def test_starts_with_the_clock_ahead_prune_nothing(make_tidings, site):
    tidings = make_tidings(keep_days=7, clock_settle=None)
    feed = tidings.subscribe(site.feed(entries=["first"]))
    for advance in 10 * YEAR, HOUR, 2 * DAY:
        tidings.restart(advance=advance)
        wait_for(lambda: is_doubted(tidings))
        tidings.refresh(feed)
    tidings.restart(advance=-tidings.clock)
    tidings.refresh(feed)
    assert tidings.titles(feed) == ["first"] and not is_doubted(tidings)


def test_a_long_stop_settles_across_restarts(make_tidings, site):
    tidings = make_tidings(keep_days=7, clock_settle=None)
    feed = tidings.subscribe(site.feed(entries=["first"]))
    for advance in 30 * DAY, 13 * HOUR:
        tidings.restart(advance=advance)
        wait_for(lambda: is_doubted(tidings))
        assert tidings.titles(feed) == ["first"]
    tidings.restart(advance=13 * HOUR)
    wait_for(lambda: not tidings.titles(feed))


def test_a_start_with_the_clock_ahead_forgets_no_seen_id(make_tidings, site):
    tidings = make_tidings(keep_days=1)
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    tidings.restart(advance=2 * DAY)
    wait_for(lambda: not tidings.titles(feed))
    first = source.entries.pop()
    source.add_entry("second")
    tidings.refresh(feed)
    tidings.restart(advance=10 * YEAR, clock_settle=None)
    wait_for(lambda: is_doubted(tidings))
    tidings.restart(advance=-10 * YEAR)
    source.entries.append(first)
    tidings.refresh(feed)
    assert tidings.titles(feed) == ["second"]


def test_a_cluster_that_starts_with_the_clock_ahead_prunes_nothing(site, tmp_path):
    with closing(Cluster(tmp_path, nodes=2, servers=1, keep_days=7, clock_settle=None)) as cluster:
        feed = cluster.nodes[0].subscribe(site.feed(entries=["first"]))
        for advance in YEAR, HOUR:
            for node in cluster.nodes:
                node.stop()
            for node in cluster.nodes:
                node.start(advance=advance)
            wait_for(lambda: all(map(is_doubted, cluster.nodes)))
            cluster.nodes[0].refresh(feed)
        assert [node.titles() for node in cluster.nodes] == [["first"]] * 2


def test_an_idle_server_is_not_taken_for_a_stopped_one(make_shaky, site):
    tidings, set_clock = make_shaky(keep_days=1)
    subscription = tidings.subscription(site.feed(entries=["first"]))
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect(204)
    assert tidings.titles() == ["first"]
    set_clock(20 * HOUR)
    wait_for(lambda: is_doubted(tidings))
    tidings.stop()
    set_clock(40 * HOUR)
    tidings.start()
    wait_for(lambda: not tidings.titles())


def test_nothing_waits_for_a_time_that_a_wrong_clock_stored(make_tidings, site, make_site, hub):
    tidings = make_tidings(webhook_retry_first="1s", **BRISK)
    throttling, endpoint = make_site("127.0.0.2"), make_site()
    source, held_source = site.feed(hub=hub), throttling.feed()
    tidings.restart(advance=YEAR)
    feed = tidings.wait_for_push_state(tidings.subscribe(source, boost=True))
    held = tidings.subscribe(held_source, boost=True)
    throttling.route(held_source.path, Response(429, headers={"Retry-After": "1"}))
    tidings.post("/v1/webhooks", {"url": endpoint.route("/hook", Response(500))}).expect(201)
    source.add_entry("ahead", published=time() + YEAR)
    wait_for(lambda: tidings.feed(held)["poll"]["last_status"] == 429)
    wait_for(lambda: "webhook failed" in tidings.log)
    tidings.stop()

    throttling.route(held_source.path, held_source)
    endpoint.route("/hook", Response(204))
    source.add_entry("polled")
    held_source.add_entry("held")
    tidings.start(advance=-YEAR)
    wait_for(lambda: sorted(tidings.titles()) == ["ahead", "held", "polled"])
    wait_for(lambda: any(request.status == 204 for request in endpoint.requests))
    current = tidings.feed(feed)
    assert 0 < seconds_until(current["push"]["expires_at"]) <= 10 * DAY
    assert seconds_until(current["last_new_at"]) <= 0
    assert tidings.get("/v1/stats").expect(200)["sum"]["items"]["poll"] == 2


def test_an_item_from_the_future_does_not_block_retention(make_tidings, site):
    tidings = make_tidings(keep_days=7)
    source = site.feed(entries=["ahead"])
    tidings.restart(advance=YEAR)
    feed = tidings.subscribe(source)
    tidings.restart(advance=-YEAR)
    source.add_entry("later")
    tidings.refresh(feed)
    tidings.restart(advance=6 * DAY)
    source.add_entry("kept")
    tidings.refresh(feed)
    assert tidings.titles() == ["ahead", "later", "kept"]
    tidings.restart(advance=2 * DAY)
    wait_for(lambda: tidings.titles() == ["kept"])


def test_polls_that_were_planned_far_ahead_start_when_the_clock_gets_there(make_shaky, make_site):
    """No commit tells the poller of them, and each host has more than may be in flight at once."""
    tidings, set_clock = make_shaky(**sites.polling_every("1h"), fetch_concurrency=4, clock_settle="1ms")
    hosts = [make_site(f"127.0.0.{number}") for number in range(1, 5)]
    sources = [host.feed() for host in hosts for _ in range(100)]
    sites.import_feeds(tidings, [source.url for source in sources])
    wait_for(lambda: probes.polls(tidings, "changed") == len(sources))
    for source in sources[::2]:
        source.add_entry("news")
    set_clock(2 * HOUR)
    wait_for(lambda: probes.polls(tidings, "changed", "not_modified") == 2 * len(sources))
    assert tidings.titles() == ["news"] * 200
    assert [len(host.requests) for host in hosts] == [200] * 4
