"""Scheduled polls that find nothing are committed late and together. Nothing else waits for them."""
import itertools
from contextlib import closing

from bench import probes, sites
from durability.checks import check_store
from durability.disk import Disk
from harness import Response, wait_for
from harness.cluster import Cluster

HOUR = 3600


def commits(tidings):
    return probes.metric(tidings, "tidings_commit_duration_seconds_count")


def enlarge_catalog(tidings, make_site):
    """Reports wait longer in a large catalog: among 4,000 feeds, longer than any wait of a test."""
    busy = make_site("127.0.0.2")
    url = busy.route("/feed", Response(429, headers={"Retry-After": str(20 * HOUR)}))
    sites.import_feeds(tidings, [f"{url}?{number}" for number in range(4000)])
    wait_for(lambda: probes.polls(tidings, "throttled"))


def poll_on_schedule(tidings, site, count):
    site.requests.clear()
    tidings.restart(advance=2 * HOUR)
    wait_for(lambda: len([request for request in site.requests if request.status]) == count)


def test_polls_that_find_nothing_wait_for_each_other_and_hold_up_nothing(make_tidings, make_site, site):
    tidings = make_tidings(search=False, **sites.polling_every("1h"))
    sources = [site.feed(entries=["old"]) for _ in range(20)]
    feeds = [tidings.subscribe(source) for source in sources]
    enlarge_catalog(tidings, make_site)

    sources[0].add_entry("news")
    site.route(sources[1].path, Response(500))
    poll_on_schedule(tidings, site, 20)
    wait_for(lambda: probes.polls(tidings, "changed") and probes.polls(tidings, "failed"))
    assert tidings.titles(feeds[0]) == ["old", "news"]
    assert probes.polls(tidings, "not_modified") == 0

    before = commits(tidings)
    sources[2].add_entry("asked for")
    tidings.refresh(feeds[2])
    assert tidings.titles(feeds[2]) == ["old", "asked for"]
    wait_for(lambda: probes.polls(tidings, "not_modified") == 18)
    assert commits(tidings) - before < 9
    assert len(site.requests) == 21

    poll_on_schedule(tidings, site, 20)
    tidings.stop()
    check_store(tidings)
    tidings.start()
    outcomes = [entry["outcome"] for feed in feeds for entry in tidings.history(feed)]
    assert outcomes.count("not_modified") >= 18 + 10, "the stop lost the reports that waited"


def test_waiting_reports_leave_room_for_other_polls(make_tidings, make_site, site):
    """More reports wait than polls may be in flight."""
    tidings = make_tidings(search=False, fetch_concurrency=4, **sites.polling_every("1h"))
    url = site.feed().url
    sites.import_feeds(tidings, [f"{url}?{number}" for number in range(300)])
    wait_for(lambda: probes.polls(tidings, "changed") == 300)
    enlarge_catalog(tidings, make_site)
    poll_on_schedule(tidings, site, 300)
    assert probes.polls(tidings, "not_modified") == 0


def test_a_refresh_on_one_node_releases_the_reports_of_another(make_site, site, tmp_path):
    with closing(Cluster(tmp_path, nodes=2, servers=1, search=False, **sites.polling_every("1h"))) as cluster:
        source = site.feed(entries=["old"])
        feed = cluster.nodes[0].subscribe(source)
        enlarge_catalog(cluster.nodes[0], make_site)
        for asked in cluster.nodes:
            for node in cluster.nodes:
                node.stop()
            site.requests.clear()
            for node in cluster.nodes:
                node.start(advance=2 * HOUR)
            wait_for(lambda: [request for request in site.requests if request.status == 304])
            source.add_entry("new")
            asked.refresh(feed)
        assert [node.titles() for node in cluster.nodes] == [["old", "new", "new"]] * 2
        assert cluster.nodes[0].history(feed) == cluster.nodes[1].history(feed)


def test_polls_do_not_outrun_a_slow_disk(make_tidings, tmp_path):
    """Two batches of reports may wait, and 256 polls be in flight. More would crowd out the pushes."""
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env, search=False, fetch_concurrency=16, **sites.polling_every("1h"))
    with closing(sites.Site(tmp_path, hosts=4)) as site:
        sites.follow(tidings, site, 4000)
        gaps, looks, (_, before) = [], itertools.count(1), site.counts()

        def recorded_enough():
            requests = site.counts()[1] - before - next(looks)  # each look is a request too
            recorded = probes.polls(tidings, "not_modified")
            gaps.append(requests - recorded)
            return recorded >= 2000

        tidings.stop()
        with disk.fault("slow", 700):
            tidings.start(advance=2 * HOUR)
            wait_for(recorded_enough)
        assert 512 <= max(gaps) <= 2 * 512 + 256
