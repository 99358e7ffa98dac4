"""A cluster whose nodes and NATS servers are killed and frozen at random, one at a time."""
import random
import signal
import time

from harness import Hub, Site, Tidings, wait_for
from harness.cluster import Cluster

from .checks import check_store, is_healthy
from .workload import Workload

LONGEST_OUTAGE = 15  # seconds; past the time at which a node's share moves


def _is_whole(cluster: Cluster) -> bool:
    def sees_all_at_work(node: Tidings) -> bool:
        members = node.get("/v1/cluster").expect(200)["members"]
        return is_healthy(node) and sum(member["working"] for member in members) == len(cluster.nodes)
    return all(map(sees_all_at_work, cluster.nodes)) and cluster.has_all_replicas()


def _strike(cluster: Cluster, chance: random.Random) -> None:
    """The sleeps are the outages, and wait for nothing."""
    outage = chance.random() ** 2 * LONGEST_OUTAGE
    node, server = chance.choice(cluster.nodes), chance.choice([cluster.stream_leader(), *cluster.servers])
    kind = chance.choice(["kill a node", "kill a server", "freeze"])
    if kind == "kill a node":
        node.kill()
        time.sleep(outage)
        node.start()
    elif kind == "kill a server":
        server.kill()
        time.sleep(outage)
        server.start(cluster.servers)
    else:
        process = chance.choice([node.process, server.process])
        assert process
        process.send_signal(signal.SIGSTOP)
        time.sleep(outage)
        process.send_signal(signal.SIGCONT)


def strike_repeatedly(cluster: Cluster, site: Site, hub: Hub, seed: int, strikes: int) -> str:
    chance = random.Random(seed)
    with Workload(cluster.nodes[0], site, hub, seed, pause=0.1) as workload:
        for _ in range(strikes):
            _strike(cluster, chance)
            wait_for(lambda: _is_whole(cluster), timeout=120)
            workload.wait_for_every_kind_of_work()
    summary = workload.verify()
    logs = [node.items(updates=True) for node in cluster.nodes]
    assert all(log == logs[0] for log in logs), "the nodes' logs differ"
    for node in cluster.nodes:
        check_store(node)
    return f"{strikes:,} outages: {summary}"
