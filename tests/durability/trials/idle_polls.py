"""What a poll that gets 304 writes to the disk, among 20,000 hourly feeds.

The first polls are spread over an hour, by restarts that move the clock on. Then it measures in real time.
"""
import random
import time
from contextlib import closing
from pathlib import Path

from bench import probes, sites
from harness import Tidings, wait_for

from ..checks import check_store
from . import Trial

OPTIONS = {"idle-hosts": 250}
FEEDS = 20000
ROUNDS = 20


def written_bytes(tidings: Tidings) -> int:
    """What it has sent to the device."""
    return int(Path(f"/proc/{tidings.pid}/io").read_text().partition("\nwrite_bytes:")[2].split()[0])


def spread_over_an_hour(tidings: Tidings, urls: list[str], chance: random.Random) -> None:
    """Feeds fall due in another order than that of their ids, as they do after some days."""
    chance.shuffle(urls)
    sites.import_feeds(tidings, urls)
    wait_for(lambda: probes.polls(tidings, "changed") == len(urls), timeout=300)
    ids = chance.sample(range(1, len(urls) + 1), len(urls))
    for round in range(ROUNDS):
        for feed in ids[round::ROUNDS]:
            tidings.refresh(str(feed))
        tidings.restart(advance=3600 / ROUNDS)


def after_next_commit(tidings: Tidings) -> tuple[int, int]:
    polls = probes.polls(tidings, "not_modified")
    wait_for(lambda: probes.polls(tidings, "not_modified") > polls, timeout=120)
    return probes.polls(tidings, "not_modified"), written_bytes(tidings)


def run(trial: Trial) -> None:
    with (closing(sites.Site(trial.folder, hosts=trial.options.idle_hosts)) as site,
          closing(Tidings(trial.folder, log_level="warn", **sites.polling_every("1h"))) as tidings):
        spread_over_an_hour(tidings, site.feeds(range(FEEDS)), random.Random(trial.seed))
        tidings.restart(advance=360)  # past the jitter, so that polls come at their steady rate
        overdue = FEEDS / 30
        wait_for(lambda: probes.polls(tidings, "not_modified") > overdue, timeout=120)
        first, start = after_next_commit(tidings), time.monotonic()
        last = after_next_commit(tidings)
        polls, seconds = last[0] - first[0], time.monotonic() - start
        check_store(tidings)
    each = (last[1] - first[1]) / polls
    print(f"{polls:,} polls of {len(site.hosts)} hosts in {seconds:.0f} s: {each / 1000:.1f} kB each")
    assert each < 16000
