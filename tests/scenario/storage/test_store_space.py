"""The store stays small: under a slow backup, on a full disk, and by `tidings compact`."""
import base64
import json
import os
import signal
import subprocess
import sys

import pytest

from bench import probes, sites, tools
from durability import space
from durability.checks import check_store
from harness import BINARY, run, wait_for
from harness.program import environment

MIB = 2**20


@pytest.fixture
def tidings(make_tidings):
    return make_tidings(search=False, log_level="error")


@pytest.fixture
def targets(tidings, tmp_path):
    return sites.lease_feeds(tidings, tmp_path / "leases", 2)


def push(tidings, targets, count, **options):
    tools.load(tidings.port, targets, count=count, **options).all_were(204)


def store_noise(tidings, site, megabytes):
    """Text that hardly compresses, and is quick to parse."""
    feed = site.feed()
    for number in range(megabytes):
        feed.add_entry(f"noise {number}", content=base64.b64encode(os.urandom(MIB)).decode())
    tidings.subscribe(feed)


def restore(tidings, copy):
    tidings.stop()
    (tidings.data / "data.mdb").write_bytes(copy)
    check_store(tidings)
    tidings.start()


def threads(tidings):
    return subprocess.check_output(["ps", "-T", "-o", "comm=", "-p", str(tidings.pid)], text=True).split()


def test_a_backup_that_is_not_read_does_not_make_the_store_grow(tidings, site, targets):
    store_noise(tidings, site, 12)  # more than the sockets hold
    with space.backup_download(tidings) as backup:
        wait_for(lambda: "backup" not in threads(tidings))
        before = space.file_size(tidings)
        push(tidings, targets, 100, least=200, connections=1)
        assert space.file_size(tidings) - before < 2 * MIB
        copy = backup.read()
    restore(tidings, copy)
    assert probes.stored_items(tidings) == 12


def test_a_backup_is_whole_where_the_disk_has_no_room_to_spool_it(tidings, site):
    store_noise(tidings, site, 3)
    items = tidings.items()
    tidings.wrapper = ["prlimit", "--fsize=1500000:"]
    tidings.restart()
    copy = tidings.get("/v1/backup").body
    assert len(copy) > 1500000
    restore(tidings, copy)
    assert tidings.items() == items


def test_a_full_disk_frees_itself_by_a_shorter_keep_days(tidings, tmp_path):
    targets = sites.lease_feeds(tidings, tmp_path / "leases", 60)
    push(tidings, targets, 300, connections=8)
    space.fill_disk(tidings, targets, room=100000)
    space.free_by_retention(tidings, targets)


@pytest.fixture
def pruned(tidings, site, targets):
    """A running server whose file is mostly free pages."""
    store_noise(tidings, site, 2)
    tidings.restart(advance=2 * space.DAY, keep_days=1)
    wait_for(lambda: not probes.stored_items(tidings))
    push(tidings, targets, 20)
    return tidings


def test_compacting_shrinks_the_file_to_what_is_in_use(pruned):
    items, used, size = pruned.items(), space.used_bytes(pruned), space.file_size(pruned)
    assert used < size / 4
    refused = run("compact", "--data", pruned.data)
    assert refused.returncode == 1 and "in use" in refused.stderr

    pruned.stop()
    sizes = json.loads(run("compact", "--json", "--data", pruned.data).stdout)
    assert sizes == {"bytes_before": size, "bytes": space.file_size(pruned)}
    assert 0.9 * used < sizes["bytes"] <= 1.02 * used
    check_store(pruned)
    pruned.start()
    assert pruned.items() == items
    assert pruned.items(after=items[9]["cursor"]) == items[10:]


def test_compacting_that_fails_or_is_killed_leaves_the_store_as_it_was(pruned):
    items = pruned.items()
    pruned.stop()
    store = (pruned.data / "data.mdb").read_bytes()
    command = [BINARY, "compact", "--data", pruned.data]

    full = subprocess.run(["prlimit", "--fsize=100000:", *command], env=environment(), capture_output=True)
    assert full.returncode == 1 and b"The store is unchanged" in full.stderr
    assert "incoming.mdb" not in os.listdir(pruned.data)

    for call in "fchmod", "fsync", "renameat":
        kill = ["strace", "--output=/dev/null", f"--inject={call}:signal=KILL"]
        assert subprocess.run([*kill, *command], env=environment()).returncode == -signal.SIGKILL
        assert (pruned.data / "data.mdb").read_bytes() == store
    pruned.start()
    assert pruned.items() == items
    assert "incoming.mdb" not in os.listdir(pruned.data)


def test_compacting_makes_no_store_where_there_is_none(tmp_path):
    refused = run("compact", "--data", tmp_path)
    assert refused.returncode == 1 and "No such file" in refused.stderr
    assert not (tmp_path / "data.mdb").exists()


def test_a_killed_reader_of_the_search_index_does_not_make_it_grow(make_tidings, tmp_path):
    tidings = make_tidings(search_memory="4KiB")
    targets = sites.lease_feeds(tidings, tmp_path / "leases", 1)

    def growth():
        before = (tidings.data / "search.mdb").stat().st_size
        push(tidings, targets, 80, connections=1)
        wait_for(lambda: not probes.index_lag(tidings))
        return (tidings.data / "search.mdb").stat().st_size - before

    usual = growth()
    die_reading = """if True:
        import ctypes, os, sys
        lmdb, file, txn = ctypes.CDLL("liblmdb.so.0"), ctypes.c_void_p(), ctypes.c_void_p()
        one_file, read_only = 0x4000, 0x20000
        assert not lmdb.mdb_env_create(ctypes.byref(file))
        assert not lmdb.mdb_env_open(file, os.fsencode(sys.argv[1]), one_file | read_only, 0)
        assert not lmdb.mdb_txn_begin(file, None, read_only, ctypes.byref(txn))
        os._exit(0)"""
    subprocess.run([sys.executable, "-c", die_reading, tidings.data / "search.mdb"], check=True)
    assert growth() < 2 * usual
