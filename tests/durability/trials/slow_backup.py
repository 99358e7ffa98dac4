"""A backup that is read at 200 kB/s during pushes."""
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench import sites, stores, tools
from harness import Tidings

from .. import space
from ..checks import check_store
from . import MIB, Trial

RATE = 200000


def run(trial: Trial) -> None:
    with closing(Tidings(trial.folder, **stores.QUIET, search=False)) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 100)
        while space.file_size(tidings) < 27 * MIB:
            tools.load(tidings.port, targets, count=500, connections=16).all_were(204)
        before, copy = space.file_size(tidings), bytearray()
        with space.backup_download(tidings) as backup, ThreadPoolExecutor() as thread:
            pushes = thread.submit(tools.load, tidings.port, targets, rate=40, count=40 * before // RATE)
            while piece := backup.read(RATE // 10):
                copy += piece
                time.sleep(0.1)  # sets the pace, and waits for nothing
        count, after = pushes.result().all_were(204).count, space.file_size(tidings)
        tidings.stop()
        (tidings.data / "data.mdb").write_bytes(copy)
        check_store(tidings)
    print(f"a store of {before / MIB:.0f} MiB took {count:,} pushes meanwhile, and has {after / MIB:.0f} MiB")
    assert after < 2 * before
