"""Slow, large and dead feeds get their share of what fetching needs, and no more."""
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from bench import probes, sites
from harness import Response, wait_for

MIB = 2**20


def padded(feed, size):
    return feed.render().replace(b"<entry>", b" " * size + b"<entry>")


def open_files(tidings):
    names = []
    for link in Path(f"/proc/{tidings.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(str(link.readlink()))
    return names


@pytest.mark.settings(fetch_memory="1MiB", host_connections=9)
def test_half_read_bodies_do_not_hold_up_other_large_ones(tidings, site):
    large, go_on = padded(site.feed(entries=["large"]), 2 * MIB), threading.Event()

    def stalling():
        yield large[:-100]
        go_on.wait()
        yield large[-100:]

    url = site.route("/stalls", lambda request: Response(200, stalling()))
    sites.import_feeds(tidings, [f"{url}?{n}" for n in range(8)])
    wait_for(lambda: probes.metric(tidings, "tidings_fetch_spool_bytes") >= 8 * 2 * MIB)
    assert probes.metric(tidings, "tidings_fetch_body_bytes") == 0
    assert tidings.titles(tidings.subscribe(site.route("/whole", Response(200, large)))) == ["large"]

    go_on.set()
    wait_for(lambda: tidings.titles() == ["large"] * 9)
    wait_for(lambda: probes.metric(tidings, "tidings_fetch_spool_bytes") == 0)
    assert not [name for name in open_files(tidings) if name.startswith(str(tidings.data)) and "deleted" in name]


@pytest.mark.parametrize("spool", ["0", "3MiB", None])
def test_large_http2_bodies_all_arrive_however_small_the_spool(make_tidings, site, make_nginx, certificate,
                                                               tmp_path, spool):
    (tmp_path / "large").write_bytes(padded(site.feed(entries=["large"]), 2 * MIB))
    nginx = make_nginx(f"ssl_certificate {certificate.cert}; ssl_certificate_key {certificate.key};"
                       f"root {tmp_path};", listen="ssl http2")
    tidings = make_tidings(fetch_memory="512KiB", fetch_spool=spool, host_connections=8, ca_file=certificate.cert)
    sites.import_feeds(tidings, [f"{nginx.url}/large?{n}" for n in range(8)])
    wait_for(lambda: tidings.titles() == ["large"] * 8)
    assert probes.polls(tidings, "failed") == 0


@pytest.mark.parametrize("change", ["raised", "removed"])
def test_a_changed_rate_applies_to_requests_that_are_already_queued(tidings, site, change):
    tidings.put("/v1/domains/127.0.0.1", {"rate": 0.001}).expect()
    sites.import_feeds(tidings, [site.feed().url for _ in range(2)])
    wait_for(lambda: probes.polls(tidings, "changed") == 1)
    if change == "raised":
        tidings.put("/v1/domains/127.0.0.1", {"rate": 1000}).expect()
    else:
        tidings.delete("/v1/domains/127.0.0.1").expect()
    wait_for(lambda: probes.polls(tidings, "changed") == 2)


def test_kept_connections_leave_descriptors_for_the_api(make_tidings, tmp_path):
    tidings = make_tidings(wrapper=["prlimit", "--nofile=256:256"])
    (tmp_path / "site").mkdir()
    hosts = sites.Site(tmp_path / "site", hosts=250)
    tidings.on_close.callback(hosts.close)
    sites.follow(tidings, hosts, 250)
    assert probes.polls(tidings, "failed") == 0
    assert probes.descriptors(tidings) < 128


def test_new_tls_connections_to_one_host_are_made_by_several_threads(make_tidings, certificate, tmp_path):
    tidings = make_tidings(workers=2, host_connections=4, ca_file=certificate.cert)
    (tmp_path / "site").mkdir()
    site = sites.Site(tmp_path / "site", certificate=certificate)
    tidings.on_close.callback(site.close)
    sites.follow(tidings, site, 100)
    writes = [int((task / "io").read_text().partition("syscw:")[2].split()[0])
              for task in Path(f"/proc/{tidings.pid}/task").iterdir() if (task / "comm").read_text() == "https\n"]
    assert len(writes) == 2 and min(writes) > 5
