"""The long forms of the durability tests."""
import argparse
import random
import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any, Callable

from bench import sites, stores
from harness import Hub, Site, Tidings
from harness.cluster import Cluster

from . import overload, soak, workload
from .chaos import strike_repeatedly
from .checks import check_store
from .disk import Disk, fail_repeatedly
from .kills import kill_repeatedly

MIB = 2**20


def kills(options: argparse.Namespace, folder: Path, site: Site, hub: Hub) -> None:
    with closing(Tidings(folder, **workload.SETTINGS)) as tidings:
        print(kill_repeatedly(tidings, site, hub, options.seed, options.kills))


def outages(options: argparse.Namespace, folder: Path, site: Site, hub: Hub) -> None:
    settings: dict[str, Any] = {**workload.SETTINGS, "log_level": "warn"}
    with closing(Cluster(folder, **settings)) as cluster:
        print(strike_repeatedly(cluster, site, hub, options.seed, options.outages))


def faults(options: argparse.Namespace, folder: Path, site: Site, hub: Hub) -> None:
    disk = Disk(folder)
    with closing(Tidings(folder, env=disk.env, **workload.SETTINGS)) as tidings:
        print(fail_repeatedly(tidings, disk, site, hub, options.seed, options.spells))


def too_much(options: argparse.Namespace, folder: Path, site: Site, hub: Hub) -> None:
    """With the default limits. A slow disk lets a generator on the same machine offer ten times too much."""
    disk = Disk(folder)
    with closing(Tidings(folder / "flood", env=disk.env, **stores.QUIET)) as tidings:
        targets = sites.lease_feeds(tidings, folder / "leases", 100)
        with disk.fault("slow", 1000):
            flood = overload.flood(tidings, targets, usual=2048, connections=6000, ms=20000)
        check_store(tidings)
    print(f"{flood.times:.1f} times the load that it can take: {flood.accepted:,} pushes stored, "
          f"{flood.refused:,} refused, RssAnon at most {flood.peak_mib:.0f} MiB")
    assert flood.peak_mib < 512

    with closing(Tidings(folder / "large", host_connections=options.feeds)) as tidings:
        large = overload.large_feeds(tidings, site, hub, folder, options.feeds, 64 * MIB)
    print(f"{options.feeds} feeds of 64 MiB in {large.seconds:.0f} s: RssAnon grew by at most "
          f"{large.growth_mib:.0f} MiB, and the slowest of {large.pushes:,} pushes "
          f"took {large.slowest_push_s:.2f} s")
    assert large.growth_mib < 1024 and large.slowest_push_s < 2


def steady(options: argparse.Namespace, folder: Path, site: Site, hub: Hub) -> None:
    """Caches fill in the first third. The last third must need no more than the second."""
    with closing(Tidings(folder, **workload.SETTINGS, heartbeat="1s")) as tidings:
        targets = sites.lease_feeds(tidings, folder / "leases", 100)
        samples: list[soak.Sample] = []
        end = time.monotonic() + options.minutes * 60
        with workload.Workload(tidings, site, hub, options.seed, pause=0.1) as work:
            laps = soak.laps(tidings, work, targets, pushes=1000)
            while time.monotonic() < end or len(samples) < 3:
                samples.append(next(laps))
        print(f"{len(samples):,} laps of 1,000 pushes, beside {work.verify()}")
        check_store(tidings)
    thirds = [samples[len(samples) * n // 3:len(samples) * (n + 1) // 3] for n in range(3)]
    memory = [statistics.median(sample.mib for sample in third) for third in thirds]
    descriptors = [statistics.median_low(sample.descriptors for sample in third) for third in thirds]
    print(f"medians by thirds: RssAnon {[round(mib, 1) for mib in memory]} MiB, descriptors {descriptors}")
    assert memory[2] <= memory[1] * 1.05 + 2 and descriptors[2] <= descriptors[1] + 5


TRIALS: dict[str, Callable[[argparse.Namespace, Path, Site, Hub], None]] = {
    "kills": kills, "faults": faults, "overload": too_much, "soak": steady, "cluster": outages,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/torture", description=__doc__)
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    parser.add_argument("--kills", type=int, default=1000, help="for kills (default: %(default)s)")
    parser.add_argument("--spells", type=int, default=200, help="for faults (default: %(default)s)")
    parser.add_argument("--feeds", type=int, default=32, help="for overload (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=15, help="for soak (default: %(default)s)")
    parser.add_argument("--outages", type=int, default=50, help="for cluster (default: %(default)s)")
    options = parser.parse_args()
    for name in options.trials:
        folder, start = Path(tempfile.mkdtemp(prefix="tidings-torture-", dir="/var/tmp")), time.monotonic()
        print(f"{name}, with seed {options.seed}; a failure leaves its files in {folder}", flush=True)
        with closing(Site()) as site, closing(Hub()) as hub:
            TRIALS[name](options, folder, site, hub)
        shutil.rmtree(folder)
        print(f"passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
