"""A real mix of feeds, polled hourly over TLS. The server's clock is moved on from each round to the next.

A day of 100,000 feeds is 2.4 million handshakes, so this takes a sample of the feeds and of the hours.
"""
import gzip
import math
import os
import random
from pathlib import Path
from typing import Iterator

from harness import Certificate, Hub, Nginx, Tidings, wait_for

from .. import probes, sites
from ..run import Run, say
from ..table import Line
from .changes import articles, atom

# Of every 50 feeds. Each kind is a folder of the site.
KINDS = ["dead", "slow", *["pushed"] * 5, *["careless"] * 13, *["plain"] * 30]
LARGEST = 4e6
CHANGING = 0.1  # of the feeds, each hour
ANSWERED = "changed", "unchanged", "not_modified"


class Feed:
    def __init__(self, number: int, folder: Path, texts: list[bytes], chance: random.Random) -> None:
        self.number, self.kind, self.texts = number, KINDS[number % len(KINDS)], texts
        self.path = f"/{self.kind}/{number}.xml"
        self.file = folder / f"{self.path[1:]}.gz"
        size = LARGEST if number == len(KINDS) - 1 else chance.lognormvariate(math.log(50e3), 1.2)
        self.listed = max(round(min(size, LARGEST) / 3000), 2)
        self.oldest = chance.randrange(len(texts) // 2)
        self.file.parent.mkdir(exist_ok=True)
        self.write()

    def write(self) -> None:
        entries = self.texts[self.oldest:self.oldest + self.listed]
        self.file.write_bytes(gzip.compress(atom(self.number, entries[::-1]), 1))
        os.utime(self.file, (self.oldest, self.oldest))  # nginx makes its validators of this

    def add_entry(self) -> bytes:
        self.oldest += 1
        self.write()
        return self.texts[self.oldest + self.listed - 1]


def _serve(run: Run, folder: Path, certificate: Certificate, hub: Hub) -> Nginx:
    return run.keep(Nginx(folder, f"""
        ssl_certificate {certificate.cert};
        ssl_certificate_key {certificate.key};
        ssl_protocols TLSv1.3;
        keepalive_timeout 0;
        root {folder};
        gzip_static always;
        location /dead/ {{ return 500; }}
        location /slow/ {{ limit_rate 100k; }}
        location /careless/ {{ etag off; if_modified_since off; }}
        location /pushed/ {{ add_header Link '<{hub.url}>; rel=hub, <https://$http_host$uri>; rel=self'; }}
        """, listen="ssl"))


def _await_round(tidings: Tidings, answers: int) -> int:
    """Returns the number of polls since the start, failed ones included."""
    wait_for(lambda: sum(probes.polls(tidings, outcome) for outcome in ANSWERED) >= answers, timeout=600)
    wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)
    return sum(probes.polls(tidings, outcome) for outcome in (*ANSWERED, "failed"))


def realistic(run: Run) -> Iterator[Line]:
    count, hours = run.pick((2000, 3), (400, 2))
    chance, folder, texts = random.Random(1), run.new_folder(), articles(3000, 1000, 5000)
    certificate, hub = Certificate(run.folder), run.keep(Hub())
    hub.lease_seconds = 30 * 86400
    nginx = _serve(run, folder, certificate, hub)
    feeds = {f"{sites.named_host(nginx, number)}{feed.path}": feed
             for number in range(count) for feed in [Feed(number, folder, texts, chance)]}
    living = {url: feed for url, feed in feeds.items() if feed.kind != "dead"}

    tidings = run.tidings(**sites.polling_every("1h"), ca_file=certificate.cert)
    sites.import_feeds(tidings, list(feeds))
    _await_round(tidings, len(living))
    wait_for(lambda: len(hub.leases) == sum(feed.kind == "pushed" for feed in feeds.values()), timeout=120)
    items, polls, written, seconds, memory = probes.stored_items(tidings), 0, 0, 0.0, 0.0
    for _ in range(hours):
        tidings.stop()
        news = {url: living[url].add_entry() for url in chance.sample(list(living), int(count * CHANGING))}
        tidings.start(advance=2 * 3600)
        with run.profiling(tidings), probes.Peak(lambda: probes.anonymous_mib(tidings)) as peak:
            for url, entry in news.items():
                if feeds[url].kind == "pushed":
                    hub.push(hub.lease(url), atom(feeds[url].number, [entry])).expect(204)
            polls += _await_round(tidings, len(living))
        seconds += probes.cpu_seconds(tidings)
        written += probes.written_bytes(tidings)
        memory = max(memory, peak.value)
        items += len(news)
        assert probes.stored_items(tidings) == items
        say(f"  {polls:,} polls so far, in {seconds:.1f} s of CPU")

    yield Line(f"a real mix of {count:,} feeds, each on its own TLS host: CPU for a poll", "ms",
               1000 * seconds / polls)
    yield Line("... written for a poll", "kB", written / 1000 / polls)
    yield Line("... RssAnon at the peak", "MiB", memory)
    yield Line("... so one core keeps up with", "hourly feeds", 3600 * polls / seconds)
