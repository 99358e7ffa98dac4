"""Nothing that was acknowledged is lost, whatever happens to the process or the disk.

scripts/torture runs the seeded trials at length.
"""
import random
import resource

import pytest

from durability import trace, workload
from durability.checks import check_refusal, check_store, is_healthy
from durability.disk import FAULTS, Disk, fail_repeatedly
from durability.kills import kill_repeatedly
from harness import wait_for


def pushed_feed(tidings, site, hub):
    feed = site.feed(hub=hub)
    tidings.wait_for_push_state(tidings.subscribe(feed))
    return feed


def unlisted_entry(feed, title, size=100):
    """Only a push can bring it, so no poll can make up for a lost one."""
    entry = feed.add_entry(title, content=random.Random(title).randbytes(size // 2).hex(" ", 4))
    feed.remove_entry(entry)
    return entry


def test_kills_at_random_moments_lose_and_repeat_nothing(make_tidings, site, hub):
    kill_repeatedly(make_tidings(**workload.SETTINGS), site, hub, seed=1, kills=15)


def test_a_disk_that_fails_now_and_then_loses_and_repeats_nothing(make_tidings, site, hub, tmp_path):
    disk = Disk(tmp_path)
    fail_repeatedly(make_tidings(env=disk.env, **workload.SETTINGS), disk, site, hub, seed=1, spells=10)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unwritten_push_is_refused_until_the_disk_works(make_tidings, site, hub, tmp_path, fault):
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env)
    feed = pushed_feed(tidings, site, hub)
    hub.publish(unlisted_entry(feed, "before")).expect(204)
    refused = unlisted_entry(feed, "tried again")

    with disk.fault(*FAULTS[fault]):
        check_refusal(hub.publish(refused))
        check_refusal(hub.publish(unlisted_entry(feed, "never tried again")))
        check_refusal(tidings.put("/v1/subscribers/someone", {"tier": "pro"}))
        assert not is_healthy(tidings)
        assert tidings.titles() == ["before"]

    wait_for(lambda: is_healthy(tidings))
    hub.publish(refused).expect(204)
    tidings.kill()
    check_store(tidings)
    tidings.start()
    assert tidings.titles() == ["before", "tried again"]


def test_a_push_is_synced_before_it_is_answered(make_tidings, site, hub, tmp_path):
    output = tmp_path / "trace"
    # LeakSanitizer does not work under a tracer.
    tidings = make_tidings(wrapper=trace.strace(output), env={"ASAN_OPTIONS": "detect_leaks=0"})
    feed = pushed_feed(tidings, site, hub)
    syncing = trace.syncing_descriptors(tidings)
    for number in range(5):
        hub.publish(unlisted_entry(feed, f"entry {number}")).expect(204)

    wait_for(lambda: len(trace.steps_of_pushes(output.read_text(), syncing)) == 5)
    for steps in trace.steps_of_pushes(output.read_text(), syncing):
        assert "write, sync, synced write" in ", ".join(steps)


def limit_files(tidings, size):
    resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def fill_disk(tidings, feed, hub):
    """Returns the titles that still fitted, and the entry that did not."""
    limit_files(tidings, (tidings.data / "data.mdb").stat().st_size + 200000)
    stored = []
    while (reply := hub.publish(entry := unlisted_entry(feed, f"entry {len(stored)}", 50000))).status == 204:
        stored.append(entry.title)
        assert len(stored) < 100, "the disk does not fill up"
    check_refusal(reply)
    assert stored
    return stored, entry


def test_a_full_disk_refuses_pushes_serves_reads_and_recovers_alone(tidings, site, hub):
    stored, refused = fill_disk(tidings, pushed_feed(tidings, site, hub), hub)
    assert not is_healthy(tidings)
    assert tidings.titles() == stored
    assert tidings.titles(q="entry") == stored

    limit_files(tidings, resource.RLIM_INFINITY)
    wait_for(lambda: is_healthy(tidings))
    hub.publish(refused).expect(204)
    assert tidings.titles() == [*stored, refused.title]
    check_store(tidings)


@pytest.mark.parametrize("room", ["none to grow", "none to write at all"])
def test_a_server_starts_on_a_full_disk_and_recovers_alone(tidings, site, hub, room):
    feed = pushed_feed(tidings, site, hub)
    stored, _ = fill_disk(tidings, feed, hub)
    cursor = tidings.get("/v1/items").expect(200)["head"]
    tidings.stop()
    size = (tidings.data / "data.mdb").stat().st_size if room == "none to grow" else 8192
    tidings.wrapper = ["prlimit", f"--fsize={size}:"]
    tidings.start()

    refused = unlisted_entry(feed, "large", 1000000)
    check_refusal(hub.publish(refused))
    assert not is_healthy(tidings)
    assert tidings.titles() == stored

    limit_files(tidings, resource.RLIM_INFINITY)
    wait_for(lambda: is_healthy(tidings))
    hub.publish(refused).expect(204)
    assert tidings.titles(after=cursor) == ["large"]
    assert tidings.titles() == [*stored, "large"]
    check_store(tidings)


def test_the_map_grows_by_itself_under_readers_and_writers(make_tidings, site, hub):
    tidings = make_tidings(map_size="256KiB", **workload.SETTINGS)
    large = pushed_feed(tidings, site, hub)
    with workload.Workload(tidings, site, hub, seed=1, pause=0) as work:
        work.wait_for_progress(100)
        hub.publish(unlisted_entry(large, "several times the map", 8000000)).expect(204)
        work.wait_for_progress(100)
    assert work.counts["retries"] == 0
    assert (tidings.data / "data.mdb").stat().st_size > 2**22
    assert tidings.titles(subscriber="default") == ["several times the map"]
    work.verify()
    check_store(tidings)
