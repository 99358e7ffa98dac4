"""Slow, large and dead feeds get their share of what fetching needs, and no more."""
import select
import socket
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
from bench import probes, sites, tools
from bench.chains import Chain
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
    wait_for(lambda: probes.metric(tidings, "tidings_fetch_body_bytes") == 0)
    assert tidings.titles(tidings.subscribe(site.route("/whole", Response(200, large)))) == ["large"]

    go_on.set()
    wait_for(lambda: tidings.titles() == ["large"] * 9)
    wait_for(lambda: probes.metric(tidings, "tidings_fetch_spool_bytes") == 0)
    assert not [name for name in open_files(tidings) if name.startswith(f"{tidings.data}/#")]


@pytest.mark.parametrize("spool", ["0", "3MiB", None])
def test_large_http2_bodies_all_arrive_however_small_the_spool(make_tidings, site, make_nginx, certificate,
                                                               tmp_path, spool):
    (tmp_path / "large").write_bytes(padded(site.feed(entries=["large"]), 2 * MIB))
    nginx = make_nginx(f"ssl_certificate {certificate.cert}; ssl_certificate_key {certificate.key};"
                       f"root {tmp_path};", listen="ssl http2")
    tidings = make_tidings(fetch_memory="512KiB", fetch_spool=spool, host_connections=8,
                           ca_file=certificate.cert)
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


@pytest.mark.settings(fetch_concurrency=16, fetch_timeout="10m")
def test_an_import_of_dead_hosts_leaves_slots_for_healthy_feeds_and_subscriptions(tidings, site):
    """There are more of them than the slots and the poller's other bounds, and all have waited longer."""
    healthy = site.feed(entries=["before"])
    tidings.subscribe(healthy)
    tidings.restart(**sites.polling_every("1s"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        sites.import_feeds(tidings, [f"http://{n}.dead.localhost:{port}/" for n in range(1200)])
        wait_for(lambda: probes.metric(tidings, "tidings_polls_in_flight") == 13)
        healthy.add_entry("meanwhile")
        wait_for(lambda: "meanwhile" in tidings.titles())
        assert tidings.titles(tidings.subscribe(site.feed(entries=["new"]))) == ["new"]
        assert probes.polls(tidings, "failed") == 0


@pytest.mark.settings(fetch_concurrency=1, fetch_timeout="10m")
def test_starved_polling_shows_in_a_metric(tidings, make_site):
    healthy = [make_site(f"127.0.0.{last}") for last in range(2, 5)]
    for site in healthy:
        tidings.subscribe(site.feed("/feed"))
    assert probes.metric(tidings, "tidings_poll_starved_hosts") == 0
    for site in healthy:
        site.route("/feed", site.hang)
    tidings.restart(advance=86400)
    assert probes.metric(tidings, "tidings_poll_starved_hosts") == 3


@pytest.mark.settings(workers=2)
def test_a_poll_is_read_before_the_searches_that_were_ahead_of_it(tidings, site):
    """Every item has the words, so each search reads them all for the phrase."""
    tidings.subscribe(site.route("/long", Response(200, tools.tool("corpus", entries=450, least=10000))))
    small = site.feed(entries=["before"])
    feed = tidings.subscribe(small)
    phrase = " ".join(tools.tool("corpus", words=6).decode().split())
    searches = [tidings.connect() for _ in range(24)]
    for connection in searches:
        connection.request("GET", "/v1/items?" + urlencode({"q": f'"{phrase}"'}),
                           headers={"Authorization": f"Bearer {tidings.token}"})
    small.add_entry("meanwhile")
    assert tidings.refresh(feed)["items"] == 2
    answered, _, _ = select.select([connection.sock for connection in searches], [], [], 0)
    assert [connection.getresponse().status for connection in searches] == [200] * len(searches)
    for connection in searches:
        connection.close()
    assert len(answered) < len(searches) / 2


def test_a_private_feeds_429_holds_only_that_feed(tidings, site):
    public = tidings.subscribe(site.feed())
    source = site.feed()
    ann, bob = (tidings.subscribe(source, subscriber=name, auth={"username": name, "password": "secret"})
                for name in ("ann", "bob"))
    site.route(source.path, Response(429, headers={"Retry-After": "7200"}))
    assert "429" in tidings.refresh(ann)["poll"]["last_error"]
    site.route(source.path, source)
    for _ in "before a restart", "and after":
        statuses = [tidings.post(f"/v1/feeds/{feed['id']}/refresh").status for feed in (ann, bob, public)]
        assert statuses == [409, 200, 200]
        tidings.restart()


def test_kept_connections_leave_descriptors_for_the_api(make_tidings, tmp_path):
    tidings = make_tidings(wrapper=["prlimit", "--nofile=256:256"])
    (tmp_path / "site").mkdir()
    hosts = sites.Site(tmp_path / "site", hosts=250)
    tidings.on_close.callback(hosts.close)
    sites.follow(tidings, hosts, 250)
    assert probes.polls(tidings, "failed") == 0
    assert probes.descriptors(tidings) < 128


def test_new_tls_connections_to_one_host_are_made_by_several_threads(make_tidings, certificate, tmp_path):
    chain = Chain(certificate.cert, certificate.key, root=certificate.cert)
    tidings = make_tidings(workers=2, host_connections=4, ca_file=chain.root)
    (tmp_path / "site").mkdir()
    site = sites.Site(tmp_path / "site", chain=chain)
    tidings.on_close.callback(site.close)
    sites.follow(tidings, site, 100)
    writes = [int((task / "io").read_text().partition("syscw:")[2].split()[0])
              for task in Path(f"/proc/{tidings.pid}/task").iterdir()
              if (task / "comm").read_text() == "https\n"]
    assert len(writes) == 2 and min(writes) > 5
