"""Root runs commands on the data folder of a service that runs as another user."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, run
from harness.program import environment, flags

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be two users")

SERVICE = 61999  # like a dynamic user of systemd, it has no name
AS_SERVICE = ["setpriv", f"--reuid={SERVICE}", f"--regid={SERVICE}", "--clear-groups"]


@pytest.fixture
def public_folder():
    """Only root may enter the folders of pytest, and perhaps that of the binary."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(BINARY, folder)
        yield Path(folder)


@pytest.fixture
def service(public_folder, make_tidings, site):
    """It has stored an item, and is stopped."""
    (data := public_folder / "data").mkdir(0o700)
    os.chown(data, SERVICE, SERVICE)
    service = make_tidings(data=data, wrapper=AS_SERVICE, binary=public_folder / BINARY.name)
    service.subscribe(site.feed(entries=["kept"]))
    service.stop()
    return service


def owners(folder):
    return {(file.stat().st_uid, file.stat().st_gid) for file in folder.iterdir()}


def refusal(service, **changes):
    refused = subprocess.run([*AS_SERVICE, service.binary, "serve", *flags({**service.settings, **changes})],
                             env=environment(), capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2, refused.stderr
    return refused.stderr


def test_the_service_starts_after_root_has_compacted_and_checked(service):
    (service.data / "search.mdb-lock").unlink()
    for command in "check", "compact", "check":
        assert run(command, "--data", service.data).returncode == 0
        assert owners(service.data) == {(SERVICE, SERVICE)}
    service.start()
    assert service.titles(q="kept") == ["kept"]


def test_a_server_that_root_starts_leaves_the_folder_to_its_owner(make_tidings, site, tmp_path):
    """As with /var/lib/private, the owner could not even reach this folder."""
    (data := tmp_path / "data").mkdir(0o700)
    os.chown(data, SERVICE, SERVICE)
    tidings = make_tidings(data=data)
    tidings.subscribe(site.feed(entries=["indexed"]))
    tidings.stop()
    assert {"admin.token", "data.mdb", "polls.state", "search.mdb"} <= set(os.listdir(data))
    assert owners(data) == {(SERVICE, SERVICE)}


def test_a_backup_belongs_to_the_owner_of_its_folder(tidings, tmp_path):
    (backup := tmp_path / "backup").mkdir()
    os.chown(backup, SERVICE, SERVICE)
    assert tidings.command("backup", backup).returncode == 0
    assert owners(backup) == {(SERVICE, SERVICE)}


def test_in_a_folder_that_root_shares_by_its_group_the_store_keeps_its_owner(service):
    os.chown(service.data, 0, SERVICE)
    service.data.chmod(0o770)
    for command in "compact", "check":
        assert run(command, "--data", service.data).returncode == 0
    assert owners(service.data) == {(SERVICE, SERVICE)}


def test_a_file_that_the_service_cannot_open_is_named(service):
    for file in list(service.data.iterdir()):
        os.chown(file, 0, 0)
        checked = run("check", "--data", service.data)
        assert checked.returncode == 1 and f"cannot open {file}," in checked.stdout
        if file.name in ("data.mdb", "lock.mdb", "admin.token"):
            assert f"{file}: Permission denied" in refusal(service)
        os.chown(file, SERVICE, SERVICE)
    assert run("check", "--data", service.data).returncode == 0


def test_check_notices_a_key_or_a_config_file_that_only_root_can_read(service, public_folder, certificate):
    cert, key = (Path(shutil.copy(file, public_folder)) for file in (certificate.cert, certificate.key))
    config = public_folder / "tidings.conf"
    config.write_text(f"data = {service.data}\ntls-cert = {cert}\ntls-key = {key}\n")
    for secret in key, config:
        for file in cert, key, config:
            file.chmod(0o600 if file == secret else 0o644)
        checked = run("check", "--config", config)
        assert checked.returncode == 1 and f"the service cannot read {secret}" in checked.stdout
        assert str(secret) in refusal(service, config=config)

        secret.chmod(0o640)
        checked = run("check", "--config", config)
        assert checked.returncode == 0 and f"{secret} only if it is in the group root" in checked.stdout


def test_check_notices_a_folder_that_the_service_cannot_enter(service, public_folder, certificate):
    (live := public_folder / "live").mkdir(0o700)
    cert, key = (Path(shutil.copy(file, live)) for file in (certificate.cert, certificate.key))
    key.chmod(0o644)
    checked = run("check", "--data", service.data, "--tls-cert", cert, "--tls-key", key)
    assert checked.returncode == 1 and f"the service cannot enter {live};" in checked.stdout

    os.chown(service.data, 0, 0)
    checked = run("check", "--data", service.data)
    assert checked.returncode == 1 and f"the service cannot write in {service.data};" in checked.stdout


@pytest.mark.parametrize("name", ["lock.mdb", "search.mdb-lock"])
def test_a_link_in_the_folder_leads_root_to_no_other_file(service, tmp_path, name):
    (precious := tmp_path / "precious").write_text("root's own")
    for target in precious, tmp_path / "missing":
        for command in "check", "compact":
            (service.data / name).unlink(missing_ok=True)
            (service.data / name).symlink_to(target)
            assert "chown" not in run(command, "--data", service.data).stdout
    assert precious.read_text() == "root's own" and not (tmp_path / "missing").exists()


def test_compacting_gives_the_service_no_copy_of_another_store(service, tidings):
    tidings.stop()
    (service.data / "data.mdb").unlink()
    (service.data / "data.mdb").symlink_to(tidings.data / "data.mdb")
    refused = run("compact", "--data", service.data)
    assert refused.returncode == 1 and "a link to another user's store" in refused.stderr
    assert (service.data / "data.mdb").is_symlink()


def test_root_can_compact_its_own_store_in_a_users_folder(tidings):
    tidings.stop()
    os.chown(tidings.data, SERVICE, SERVICE)
    assert run("compact", "--data", tidings.data).returncode == 0
    tidings.start()


def test_under_systemd_it_waits_for_an_address_that_comes_late(tmp_path):
    if subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("needs a network namespace")
    with subprocess.Popen(["unshare", "--net", BINARY, "serve", "--data", tmp_path, "--listen", "[::1]:0"],
                          env=environment({"NOTIFY_SOCKET": str(tmp_path / "nobody")}), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            assert "waiting for the machine to get its address" in server.stderr.readline()
            subprocess.run(["nsenter", "--net", f"--target={server.pid}", "ip", "link", "set", "lo", "up"],
                           check=True)
            assert server.stdout.readline().startswith("listening on http://[::1]:")
        finally:
            server.terminate()


def test_a_folder_that_the_service_may_not_use_is_a_wrong_setting(service, public_folder):
    for data in public_folder, public_folder / "new":
        assert str(data) in refusal(service, data=data)


@pytest.mark.skipif(int(Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").read_text()) <= 443,
                    reason="anyone may use port 443 here")
def test_a_port_that_the_service_may_not_use_is_a_wrong_setting(service):
    assert "CAP_NET_BIND_SERVICE" in refusal(service, callback_listen="127.0.0.1:443")
