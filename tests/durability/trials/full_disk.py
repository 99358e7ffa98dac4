"""A full disk with 2,000 feeds, then a shorter keep-days, and then `tidings compact`."""
import time
from contextlib import closing

from bench import probes, sites, stores, tools
from harness import Tidings
from harness import run as command

from .. import space
from ..checks import check_store
from . import MIB, Trial


def run(trial: Trial) -> None:
    with closing(Tidings(trial.folder, **stores.QUIET, search=False)) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 2000)
        tools.load(tidings.port, targets, count=20000, connections=64).all_were(204)
        space.fill_disk(tidings, targets, room=4 * MIB)
        items, full, start = probes.stored_items(tidings), space.used_bytes(tidings), time.monotonic()
        space.free_by_retention(tidings, targets)
        used, size = space.used_bytes(tidings), space.file_size(tidings)
        print(f"{items:,} items pruned in {time.monotonic() - start:.0f} s: of {size / MIB:.1f} MiB, "
              f"{full / MIB:.1f} were in use and {used / MIB:.1f} are")
        tidings.stop()
        assert command("compact", "--data", tidings.data).returncode == 0
        check_store(tidings)
        print(f"compacted to {space.file_size(tidings) / MIB:.1f} MiB")
        assert 0.9 * used < space.file_size(tidings) < 1.1 * used
