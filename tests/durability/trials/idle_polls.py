"""What a poll that gets 304 writes to the disk, among 20,000 hourly feeds.

The first polls are spread over an hour, by restarts that move the clock on. Then it measures in real time.
"""
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench import probes, sites
from harness import Tidings, wait_for

from ..checks import check_store
from . import Trial

FEEDS = 20000
HOSTS = 250
ROUNDS = 20


def spread_over_an_hour(tidings: Tidings, urls: list[str], chance: random.Random) -> None:
    """Feeds fall due in another order than that of their ids, as they do after some days."""
    chance.shuffle(urls)
    sites.import_feeds(tidings, urls)
    wait_for(lambda: probes.polls(tidings, "changed") == len(urls), timeout=300)
    ids = chance.sample(range(1, len(urls) + 1), len(urls))
    for round in range(ROUNDS):
        with ThreadPoolExecutor(32) as threads:
            list(threads.map(tidings.refresh, map(str, ids[round::ROUNDS])))
        tidings.restart(advance=3600 / ROUNDS)


def after_next_commit(tidings: Tidings) -> tuple[int, int]:
    polls = probes.polls(tidings, "not_modified")
    wait_for(lambda: probes.polls(tidings, "not_modified") > polls, timeout=120)
    return probes.polls(tidings, "not_modified"), probes.written_bytes(tidings)


def run(trial: Trial) -> None:
    with (closing(sites.Site(trial.folder, hosts=HOSTS)) as site,
          closing(Tidings(trial.folder, log_level="warn", **sites.polling_every("1h"))) as tidings):
        spread_over_an_hour(tidings, site.feeds(range(FEEDS)), random.Random(trial.seed))
        tidings.restart(advance=360)  # past the jitter, so that polls come at their steady rate
        last, seconds, deadline = after_next_commit(tidings), 0.0, time.monotonic() + 300
        while seconds < 30:  # the polls that the restart made overdue come in a burst
            assert time.monotonic() < deadline, "the commits never get rarer"
            first, start = last, time.monotonic()
            last = after_next_commit(tidings)
            seconds = time.monotonic() - start
        polls = last[0] - first[0]
        check_store(tidings)
    each = (last[1] - first[1]) / polls
    print(f"{polls:,} polls in {seconds:.0f} s: {each / 1000:.1f} kB each")
    assert each < 16000
