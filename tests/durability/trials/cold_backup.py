"""A backup of a store that is not in the page cache, beside a plain read of its file."""
import os
import statistics
import time
from contextlib import closing
from io import BufferedIOBase

from bench import sites, stores, tools
from harness import Tidings

from .. import space
from . import MIB, Trial

OPTIONS = {"store-mib": 500}


def restart_cold(tidings: Tidings) -> None:
    """The kernel keeps the pages that a process has mapped, so the server stops first."""
    tidings.stop()
    with (tidings.data / "data.mdb").open("rb") as store:
        os.posix_fadvise(store.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    tidings.start()


def drain(source: BufferedIOBase) -> None:
    piece = bytearray(MIB)
    while source.readinto(piece):
        pass


def run(trial: Trial) -> None:
    plain, backup = [], []
    with closing(Tidings(trial.folder, **stores.QUIET, search=False)) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 100)
        while space.file_size(tidings) < trial.options.store_mib * MIB:
            tools.load(tidings.port, targets, count=10000, connections=64).all_were(204)
        size = space.file_size(tidings) / MIB
        for _ in range(3):
            restart_cold(tidings)
            start = time.monotonic()
            with (tidings.data / "data.mdb").open("rb") as store:
                drain(store)
            plain.append(size / (time.monotonic() - start))

            restart_cold(tidings)
            start = time.monotonic()
            with space.backup_download(tidings) as download:
                drain(download)
            backup.append(size / (time.monotonic() - start))
    ratio = statistics.median(backup) / statistics.median(plain)
    print(f"{size:.0f} MiB: a backup at {statistics.median(backup):.0f} MiB/s, "
          f"a plain read at {statistics.median(plain):.0f} MiB/s: {ratio:.2f}")
    assert ratio >= 0.5
