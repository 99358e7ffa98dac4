"""Polls that nginx answers with 304. Every feed is due each second, so the poller never runs out of work."""
import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from harness import Tidings, wait_for

from .. import chains, probes, sites, tools
from ..run import Run, say
from ..table import Line

RESTLESS = sites.polling_every("1s")
BARE = "a bare libcurl loop"


@dataclass
class Polling:
    polls: int
    connections: int
    seconds: float
    cpu_seconds: float


def watch(tidings: Tidings, site: sites.Site, ms: int) -> Polling:
    """Counts the polls that are recorded in a while, and checks them against the site's own count."""
    def counts() -> tuple[int, int, int, float, float]:
        return (probes.polls(tidings, "not_modified"), *site.counts(), time.monotonic(),
                probes.cpu_seconds(tidings))
    wait_for(lambda: probes.polls(tidings, "not_modified") > 64)
    before = counts()
    time.sleep(ms / 1000)
    polls, connections, requests, seconds, cpu = (end - start for start, end in zip(before, counts()))
    assert probes.polls(tidings, "failed") == 0, tidings.log[-2000:]
    assert abs(polls - requests) < 300 + requests / 10, f"{requests} requests, but {polls} recorded"
    return Polling(int(polls), int(connections), seconds, cpu)


def _round(run: Run, tidings: Tidings, site: sites.Site) -> Polling:
    """The server runs only for its own rounds, as it would take the processors from the other side."""
    tidings.start()
    with run.profiling(tidings):
        polling = watch(tidings, site, run.pick(3000, 1500))
    tidings.stop()
    return polling


def not_modified(run: Run) -> Iterator[Line]:
    feeds = run.pick(50000, 25000)
    site = run.keep(sites.Site(run.new_folder(), hosts=32))
    tidings = run.tidings(**RESTLESS)
    sites.follow(tidings, site, feeds)
    tidings.stop()

    def ours() -> float:
        polling = _round(run, tidings, site)
        say(f"  CPU for each poll {polling.cpu_seconds * 1e6 / polling.polls:.0f} µs")
        if polling.polls / polling.seconds > feeds * 0.8:
            say("  the poller nearly ran out of work: it can do more than this")
        return polling.polls / polling.seconds

    def bare() -> float:
        loop = tools.fetch_loop(site.feeds(range(32)), etag=site.etag(), ms=run.pick(3000, 1000))
        return loop["polls"] / loop["seconds"]

    recorded, unrecorded = run.medians(ours, bare)
    yield Line("polls answered 304, each recorded", "a second", recorded, BARE, unrecorded, least=0.25)


def on_new_connections(run: Run) -> Iterator[Line]:
    for kind, chain in chains.issue(run.folder).items():
        yield _with_handshakes(run, kind, chain)


def _with_handshakes(run: Run, kind: str, chain: chains.Chain) -> Line:
    bundle = run.folder / "bundle.pem"
    authorities = Path(ssl.get_default_verify_paths().cafile).read_bytes()
    bundle.write_bytes(authorities + chain.root.read_bytes())
    site = run.keep(sites.Site(run.new_folder(), chain=chain))
    tidings = run.tidings(**RESTLESS, ca_file=chain.root, host_connections=8)
    sites.follow(tidings, site, 3000)
    tidings.stop()

    def ours() -> float:
        polling = _round(run, tidings, site)
        assert polling.connections > polling.polls * 0.8
        return polling.cpu_seconds * 1e6 / polling.polls

    def bare() -> float:
        loop = tools.fetch_loop(site.feeds([0]), etag=site.etag(), ms=run.pick(3000, 1000), connections=8,
                                ca_file=bundle)
        assert loop["connects"] == loop["polls"]
        return loop["cpu_seconds"] * 1e6 / loop["polls"]

    recorded, unrecorded = run.medians(ours, bare)
    return Line(f"CPU for a poll on a new TLS connection, {kind}", "µs", recorded, BARE, unrecorded,
                most=1.25)
