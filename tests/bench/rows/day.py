"""A real mix of feeds, polled hourly over TLS. Each round is an hour, and --rounds 24 a whole day.

The hours follow each other at full speed: a restart moves the server's clock on, and its cost is counted.
"""
import gzip
import math
import os
import random
from pathlib import Path
from typing import Iterator

from harness import Hub, Nginx, Tidings, wait_for

from .. import chains, probes, sites
from ..run import Run, say
from ..table import Line
from .changes import articles, atom

# Of every 50 feeds. Each kind is a folder of the site.
KINDS = ["dead", "slow", *["pushed"] * 5, *["careless"] * 13, *["plain"] * 30]
FEEDS_PER_HOST = 1.3
DOCUMENTS = 1999  # feeds share them, or they would fill the disk. A prime, so each kind gets every size
LARGEST = 4e6
CHANGING = 0.1  # of the feeds, each hour
ANSWERED = "changed", "unchanged", "not_modified"


class Document:
    """A window on the articles, which moves on by one with each version."""

    def __init__(self, number: int, folder: Path, texts: list[bytes], chance: random.Random) -> None:
        self.number, self.folder, self.texts = number, folder, texts
        size = LARGEST if number == len(KINDS) - 1 else chance.lognormvariate(math.log(50e3), 1.2)
        self.listed = max(round(min(size, LARGEST) / 3000), 2)
        self.oldest = chance.randrange(len(texts) // 2)

    def entries(self, version: int) -> list[bytes]:
        """Newest first."""
        return self.texts[self.oldest + version:][:self.listed][::-1]

    def file(self, version: int) -> Path:
        file = self.folder / f"{self.number}-{version}.gz"
        if not file.exists():
            file.write_bytes(gzip.compress(atom(self.number, self.entries(version)), 6))
            os.utime(file, (version + 1, version + 1))  # nginx makes its validators of this
        return file


class Feed:
    def __init__(self, number: int, document: Document) -> None:
        self.document, self.kind, self.version = document, KINDS[number % len(KINDS)], 0
        self.path = f"/{self.kind}/{number}.xml"
        self.link = document.folder / f"{self.path[1:]}.gz"
        self.link.parent.mkdir(exist_ok=True)
        self.link.hardlink_to(document.file(0))

    def add_entry(self) -> bytes:
        """Returns what its hub would push."""
        self.version += 1
        self.link.unlink()
        self.link.hardlink_to(self.document.file(self.version))
        return atom(self.document.number, self.document.entries(self.version)[:1])


def _serve(run: Run, folder: Path, chain: chains.Chain, hub: Hub) -> Nginx:
    return run.keep(Nginx(run.new_folder(), f"""
        ssl_certificate {chain.cert};
        ssl_certificate_key {chain.key};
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
    wait_for(lambda: probes.polls(tidings, *ANSWERED) >= answers, timeout=60 + answers / 10)
    wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)
    return probes.polls(tidings, *ANSWERED, "failed")


def realistic(run: Run) -> Iterator[Line]:
    count = run.feeds or run.pick(100000, 2000)
    hosts = round(count / FEEDS_PER_HOST)
    chance, folder, texts = random.Random(1), run.new_folder(), articles(3000, 1000, 5000)
    issued, hub = chains.issue(run.folder), run.keep(Hub())
    hub.lease_seconds = 3650 * 86400
    servers = [_serve(run, folder, chain, hub) for chain in issued.values()]
    origins = [sites.named_host(servers[host % len(servers)], host) for host in range(hosts)]
    documents = [Document(number, folder, texts, chance) for number in range(DOCUMENTS)]
    feeds = {f"{origins[number % hosts]}{feed.path}": feed
             for number in range(count) for feed in [Feed(number, documents[number % DOCUMENTS])]}
    living = [url for url, feed in feeds.items() if feed.kind != "dead"]

    tidings = run.tidings(**sites.polling_every("1h"), ca_file=issued["RSA"].root, log_level="error")
    with probes.Peak(lambda: probes.anonymous_mib(tidings)) as filling:
        sites.import_feeds(tidings, list(feeds))
        _await_round(tidings, len(living))
    wait_for(lambda: len(hub.leases) == sum(feed.kind == "pushed" for feed in feeds.values()), timeout=600)
    items = sum(feeds[url].document.listed for url in living)
    say(f"  the first fetch stored {items:,} items in {probes.cpu_seconds(tidings):.0f} s of CPU and "
        f"{filling.value:.0f} MiB")

    polls, written, seconds, memory = 0, 0, 0.0, 0.0
    for hour in range(run.rounds):
        tidings.stop()
        news = {url: feeds[url].add_entry() for url in chance.sample(living, int(count * CHANGING))}
        tidings.start(advance=2 * 3600)
        with run.profiling(tidings), probes.Peak(lambda: probes.anonymous_mib(tidings)) as peak:
            for url, push in news.items():
                if feeds[url].kind == "pushed":
                    hub.push(hub.lease(url), push).expect(204)
            polled = _await_round(tidings, len(living))
        spent = probes.cpu_seconds(tidings)
        polls, seconds, memory = polls + polled, seconds + spent, max(memory, peak.value)
        written += probes.written_bytes(tidings)
        items += len(news)
        assert probes.stored_items(tidings) == items
        say(f"  hour {hour + 1}: {polled:,} polls, {1000 * spent / polled:.2f} ms each; {peak.value:.0f} MiB")

    yield Line(f"{run.rounds} h of {count:,} mixed feeds on {hosts:,} TLS hosts: CPU for a poll", "ms",
               1000 * seconds / polls)
    yield Line("... written for a poll", "kB", written / 1000 / polls)
    yield Line("... RssAnon at the peak", "MiB", memory)
    yield Line("... so one core keeps up with", "hourly feeds", 3600 * polls / seconds)
