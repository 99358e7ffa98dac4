"""Three nodes and their three NATS servers beside one node alone, all on this machine."""
import collections
from contextlib import closing
from functools import partial
from typing import Any, Callable, Iterator

from harness import Tidings, wait_for

from .. import probes, sites, stores, tools
from ..run import Run
from ..table import Line
from . import polls

HOSTS = 96


def _on_nodes(run: Run, count: int, settings: dict[str, Any],
              measure: Callable[[list[Tidings]], float]) -> float:
    from harness.cluster import Cluster
    settings = {**settings, "search": False, **run.settings}
    if count == 1:
        with closing(Tidings(run.new_folder(), binary=run.binary, **settings)) as alone:
            return measure([alone])
    with closing(Cluster(run.new_folder(), nodes=count, binary=run.binary, **settings)) as cluster:
        return measure(cluster.nodes)


def one_against_three(run: Run) -> Iterator[Line]:
    fetches: collections.Counter[str] = collections.Counter()

    def pushes(nodes: list[Tidings]) -> float:
        targets = sites.lease_feeds(nodes[0], run.new_folder(), run.pick(stores.LEASED_FEEDS, 200))
        load = tools.load([node.port for node in nodes], targets, ms=run.pick(3000, 1500), ahead=40000)
        load.all_were(204)
        wait_for(lambda: all(probes.stored_items(node) == load.count for node in nodes))
        return load.rate

    def polling(nodes: list[Tidings]) -> float:
        """Each node names itself in its user agent, and the site logs that."""
        for number, node in enumerate(nodes):
            node.restart(contact_url=f"https://bench.example/{number}")
        with closing(sites.Site(run.new_folder(), hosts=HOSTS, log="$status $http_user_agent")) as site:
            sites.follow(nodes[0], site, run.pick(20000, 10000))
            # A node's count trails the site's by a varying few thousand, which a short while would show.
            watched = polls.watch(nodes[0], site, 10000)
        if len(nodes) > 1:
            lines = (site.folder / "access.log").read_text().splitlines()
            fetches.update(line.partition(";")[0] for line in lines if line.startswith("304 Tidings"))
        return watched.polls / watched.seconds

    works = [("2 KB pushes", stores.QUIET, pushes), ("polls", polls.RESTLESS, polling)]
    for work, settings, measure in works:
        three, one = run.medians(*(partial(_on_nodes, run, count, settings, measure) for count in (3, 1)))
        yield Line(f"{work}, three nodes on one machine", "a second", three, "one node", one)
    for number, (_, count) in enumerate(sorted(fetches.items()), 1):
        yield Line(f"node {number}'s share of the polls, {HOSTS} hosts", "%", 100 * count / fetches.total())
