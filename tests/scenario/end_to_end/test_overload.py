"""Too much work is refused or made to wait, and leaves nothing behind.

scripts/torture runs the same trials at full size.
"""
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from bench import probes, sites, tools
from durability import overload, soak, workload
from durability.checks import check_store
from durability.disk import Disk
from harness import Response, wait_for
from harness.waiting import TIMEOUT

MIB = 2**20


def test_ten_times_the_load_gets_503_and_the_server_recovers(make_tidings, tmp_path):
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env, write_queue=32, log_level="error")
    targets = sites.lease_feeds(tidings, tmp_path / "leases", 4)
    with disk.fault("slow", 250):
        overload.flood(tidings, targets, usual=24, connections=200, ms=1500)
    check_store(tidings)


def test_a_queue_that_would_take_too_long_is_full(make_tidings, tmp_path):
    disk = Disk(tmp_path)
    tidings = make_tidings(env=disk.env, write_wait="100ms", log_level="error", search=False)
    [target] = sites.lease_feeds(tidings, tmp_path / "leases", 1)
    with disk.fault("slow", 150):
        tools.load(tidings.port, [target], count=1).all_were(204)
    with ThreadPoolExecutor() as thread, disk.fault("stall", 1):
        sending = thread.submit(tools.load, tidings.port, [target], connections=2200, count=2200, least=200)
        wait_for(lambda: probes.metric(tidings, 'tidings_http_replies_total{status="5xx"}'))
    load = sending.result()
    assert set(load.statuses) == {"204", "503"}
    assert probes.stored_items(tidings) == 1 + load.statuses["204"]


def test_large_feeds_take_turns_and_pushes_go_on(make_tidings, site, hub):
    """Twelve feeds of nearly 1 MiB stall before their last byte. Most must wait for memory."""
    tidings = make_tidings(host_connections=12, max_feed_size="1MiB", fetch_memory="2MiB", search=False)
    pushed = site.feed(hub=hub)
    tidings.wait_for_push_state(tidings.subscribe(pushed))
    body, may_end = tools.tool("corpus", entries=100, least=10000), threading.Event()

    def chunks():
        yield body[:-1]
        may_end.wait(TIMEOUT)
        yield body[-1:]

    def held():
        return probes.metric(tidings, "tidings_fetch_body_bytes")

    url = site.route("/large", lambda request: Response(body=chunks()))
    sites.import_feeds(tidings, [f"{url}?{number}" for number in range(12)])
    with probes.Peak(held) as peak:
        wait_for(lambda: held() >= len(body) - 1)
        for number in range(5):
            hub.publish(pushed.add_entry(f"meanwhile {number}")).expect(204)
        assert tidings.titles() == [f"meanwhile {number}" for number in range(5)]
        assert held() < 6 * MIB

        may_end.set()
        wait_for(lambda: probes.stored_items(tidings) == 5 + 12 * 100)
    assert peak.value < 6 * MIB
    check_store(tidings)


def test_mixed_work_leaves_no_descriptors_behind(make_tidings, site, hub, tmp_path):
    """Nor memory, which the sanitizer checks when the server stops."""
    tidings = make_tidings(**workload.SETTINGS, heartbeat="1s", client_timeout="2s")
    targets = sites.lease_feeds(tidings, tmp_path / "leases", 4)
    with workload.Workload(tidings, site, hub, seed=1, pause=0.1) as work:
        first, *_ = itertools.islice(soak.laps(tidings, work, targets, pushes=20), 12)
    tidings.disconnect()
    wait_for(lambda: probes.descriptors(tidings) <= first.descriptors)
    work.verify()
