"""Ten times too many pushes, and many feeds of the largest size.

The limits are the defaults. A slow disk lets a generator on the same machine offer that much.
"""
from contextlib import closing

from bench import sites, stores
from harness import Tidings

from .. import overload
from ..checks import check_store
from ..disk import Disk
from . import MIB, Trial

OPTIONS = {"feeds": 32}


def run(trial: Trial) -> None:
    disk = Disk(trial.folder)
    with closing(Tidings(trial.folder / "flood", env=disk.env, **stores.QUIET)) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 100)
        with disk.fault("slow", 1000):
            flood = overload.flood(tidings, targets, usual=1536, connections=6000, ms=20000)
        check_store(tidings)
    print(f"{flood.times:.1f} times the load that it can take: {flood.accepted:,} pushes stored, "
          f"{flood.refused:,} refused, RssAnon at most {flood.peak_mib:.0f} MiB")
    assert flood.peak_mib < 512

    with closing(Tidings(trial.folder / "large", host_connections=trial.options.feeds)) as tidings:
        large = overload.large_feeds(tidings, trial.site, trial.hub, trial.folder, trial.options.feeds,
                                     64 * MIB)
    print(f"{trial.options.feeds} feeds of 64 MiB in {large.seconds:.0f} s: RssAnon grew by at most "
          f"{large.growth_mib:.0f} MiB, and the slowest of {large.pushes:,} pushes "
          f"took {large.slowest_push_s:.2f} s")
    assert large.growth_mib < 1024 and large.slowest_push_s < 2
