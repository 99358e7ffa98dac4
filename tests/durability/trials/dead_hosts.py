"""An import of 600 hosts that accept connections and never answer."""
import socket
from contextlib import closing

from bench import probes, sites
from harness import Tidings

from ..fair_shares import SETTINGS, healthy_feeds
from . import Trial


def run(trial: Trial) -> None:
    with (socket.create_server(("127.0.0.1", 0), backlog=4096) as silent,
          closing(Tidings(trial.folder, **SETTINGS)) as tidings,
          healthy_feeds(tidings, trial.folder) as healthy):
        port = silent.getsockname()[1]
        sites.import_feeds(tidings, [f"http://dead-{n}.localhost:{port}/" for n in range(600)], "dead")
        share = healthy.share_over(45)
        timed_out = probes.polls(tidings, "failed")
    print(f"{timed_out} timed out in 45 s; {share}")
    share.check()
    assert timed_out >= 100
