"""Polls of many hosts, each on a new connection, as they are when a host is polled a few times a day."""
import os
from pathlib import Path
from typing import Iterator

from harness import Tidings, wait_for

from .. import chains, probes, sites
from ..run import Run, say
from ..table import Line
from .polls import RESTLESS, watch


def _following(run: Run, site: sites.Site, feeds: int, names: int, **settings: object) -> Tidings:
    """A stopped server that has fetched each feed once."""
    tidings = run.tidings(**sites.polling_every("1d"), **settings)
    sites.import_feeds(tidings, [f"{sites.named_host(site, n % names)}/feeds/{n}" for n in range(feeds)])
    wait_for(lambda: probes.polls(tidings, "changed") >= feeds, timeout=600)
    tidings.stop()
    tidings.settings.update(RESTLESS)
    return tidings


def among_many_names(run: Run) -> Iterator[Line]:
    site = run.keep(sites.Site(run.new_folder(), keep_alive=False))

    def cpu_for_a_poll(tidings: Tidings) -> float:
        tidings.start()
        with run.profiling(tidings):
            polling = watch(tidings, site, run.pick(10000, 5000))
        tidings.stop()
        return polling.cpu_seconds * 1e6 / polling.polls

    few, many = (_following(run, site, 24000, names) for names in (200, 24000))
    among_few, among_many = run.medians(lambda: cpu_for_a_poll(few), lambda: cpu_for_a_poll(many))
    yield Line("CPU for a poll among 24,000 host names", "µs", among_many, "among 200", among_few, most=1.5)


def _thread_cpu_ns(tidings: Tidings) -> dict[str, int]:
    return {task.name: int((task / "schedstat").read_text().split()[0])
            for task in Path(f"/proc/{tidings.pid}/task").iterdir()}


def tls_over_threads(run: Run) -> Iterator[Line]:
    """The same server on one processor shows what the others add."""
    chain = chains.issue(run.folder)["ECDSA"]
    site = run.keep(sites.Site(run.new_folder(), chain=chain))
    processors = len(os.sched_getaffinity(0))
    tidings = _following(run, site, 600 * processors, 100, ca_file=chain.root)
    shares = []

    def rate(workers: int) -> float:
        tidings.start(workers=workers)
        before = _thread_cpu_ns(tidings)
        with run.profiling(tidings):
            polling = watch(tidings, site, run.pick(3000, 1500))
        spent = [now - before.get(thread, 0) for thread, now in _thread_cpu_ns(tidings).items()]
        tidings.stop()
        if workers == processors:
            shares.append(100 * max(spent) / sum(spent))
            say(f"  the busiest thread had {shares[-1]:.0f}% of the CPU")
        return polling.connections / polling.seconds

    spread, alone = run.medians(lambda: rate(processors), lambda: rate(1))
    yield Line(f"new TLS connections on {processors} processors", "a second", spread, "on one thread", alone)
    yield Line("... the busiest thread's share of that CPU", "%", max(shares), under=60)
