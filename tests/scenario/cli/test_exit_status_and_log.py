"""What a service manager needs: an exit status that says whether to restart, and a log that cannot block."""
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run
from harness.cluster import NatsServer


@pytest.mark.parametrize("name, value", [
    ("listen", "bogus"), ("listen", "127.0.0.1:99999"), ("callback-listen", "bogus"), ("proxy", "bogus"),
    ("browser-command", "/no/such/program"), ("ca-file", __file__), ("nats-stream", "a.b"),
    ("map-size", "900TiB"), ("data", __file__ + "/data"), ("data", __file__), ("listen", "192.0.2.1:8470"),
    ("nats", "nats://127.0.0.1:port"), ("nats", "nats://127.0.0.1:65537"), ("nats-ca-file", __file__),
    ("nats-credentials", __file__), ("nats-stream-size", "1"),
])
def test_a_wrong_setting_that_only_the_start_finds_exits_with_2(tmp_path, name, value):
    cluster = ["--nats", "nats://127.0.0.1:1"] if name.startswith("nats-") else []
    refused = run("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", *cluster, f"--{name}", value)
    assert refused.returncode == 2 and name in refused.stderr


def test_a_stream_that_nats_has_no_room_for_exits_with_2(tmp_path, closing):
    (nats := closing(NatsServer(tmp_path / "nats"))).start()
    refused = run("serve", "--data", tmp_path / "data", "--listen", "127.0.0.1:0", "--nats", nats.url,
                  "--nats-stream-size", "500TiB")
    assert refused.returncode == 2 and "nats-stream-size is more" in refused.stderr


def test_one_port_for_both_listeners_exits_with_2(tmp_path, make_port):
    address = make_port().address
    refused = run("serve", "--data", tmp_path, "--listen", address, "--callback-listen", address)
    assert refused.returncode == 2 and "another port than listen" in refused.stderr


def test_a_port_or_a_folder_in_use_exits_with_1_since_that_may_pass(tidings, tmp_path):
    assert run("serve", "--data", tmp_path / "other", "--listen", tidings.port.address).returncode == 1
    assert run("serve", "--data", tidings.data, "--listen", "127.0.0.1:0").returncode == 1


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_a_config_file_may_have_any_line_ends(tmp_path, end):
    config = tmp_path / "tidings.conf"
    config.write_bytes(end.join(["# settings", "keep-days = 7", "", "host-rate = fast", ""]).encode())
    refused = run("serve", "--config", config, "--data", tmp_path / "data", "--listen", "127.0.0.1:0")
    assert refused.returncode == 2 and "tidings.conf:4" in refused.stderr


@pytest.fixture
def unread_log(make_tidings, site, hub, tmp_path):
    """A server that has logged more to a pipe than that holds, and the pipe's reading end."""
    os.mkfifo(tmp_path / "log")
    with open(os.open(tmp_path / "log", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
        tidings = make_tidings(wrapper=["sh", "-c", f'exec "$@" 2>{tmp_path}/log', "sh"], log_level="debug")
        os.set_blocking(pipe.fileno(), True)
        feed = site.feed(hub=hub)
        tidings.wait_for_push_state(tidings.subscribe(feed))
        for number in range(100):
            hub.publish(feed.add_entry(f"entry {number}")).expect(204)
        yield tidings, pipe


def test_a_log_that_nobody_reads_stops_neither_commits_nor_the_stop(unread_log):
    tidings, _ = unread_log
    assert len(tidings.items()) == 100
    tidings.stop()


def test_a_log_that_is_read_late_is_whole(unread_log):
    tidings, pipe = unread_log
    with ThreadPoolExecutor() as thread:
        log = thread.submit(pipe.read)
        tidings.stop()
    assert log.result().count(b" push feed=") == 100 and log.result().endswith(b" stopped\n")
