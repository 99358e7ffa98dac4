"""The same mixed work for a long time, which must leave no memory or descriptors behind.

Memory rises quickly for the first half million pushes, which fit in the first third. The last third must need
hardly more than the second.
"""
import statistics
import time
from contextlib import closing

from bench import sites
from harness import Tidings

from .. import soak, workload
from ..checks import check_store
from . import Trial

OPTIONS = {"minutes": 15.0}


def run(trial: Trial) -> None:
    with closing(Tidings(trial.folder, **workload.SETTINGS, heartbeat="1s")) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 100)
        samples: list[soak.Sample] = []
        end = time.monotonic() + trial.options.minutes * 60
        with workload.Workload(tidings, trial.site, trial.hub, trial.seed, pause=0.1) as work:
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
