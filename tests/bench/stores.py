"""Stores that take a while to fill. Each is made once a run, or with --keep once and for all."""
import json
import mmap
import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from harness import Tidings, wait_for

from . import probes, sites, tools
from .run import Run, say

LEASED_FEEDS = 1000
ENTRIES_PER_PUSH = 20

# Nothing comes due in a prepared store, however old it is: its site and its hub are gone.
QUIET: dict[str, Any] = {**sites.polling_every("3650d"), "poll_unconditional": "7300d", "log_level": "warn"}


@dataclass
class Store:
    data: Path
    public_url: str  # another would have every lease requested again
    targets: list[str]  # for pushes
    site: sites.Site | None = None  # these two only if it was filled in this run
    filling_mib: list[float] = field(default_factory=list)  # peak and last RssAnon

    def serve(self, run: Run, **settings: Any) -> Tidings:
        """A server on the store itself, for reading."""
        return run.tidings(**{**QUIET, "data": self.data, "public_url": self.public_url, "allow_net": None,
                              **settings})

    def serve_copy(self, run: Run, place: Path | None = None, **settings: Any) -> Tidings:
        """A server on a copy, which has no search index yet."""
        data = Path(tempfile.mkdtemp(dir=place or run.folder))
        # Page by page, as a server writes it. Linux would cache a plain copy in pieces of up to 2 MiB, and
        # then go through a whole piece for each page that a commit changes.
        with open(self.data / "data.mdb", "rb") as source, open(data / "data.mdb", "wb", buffering=0) as copy:
            shutil.copyfileobj(source, copy, mmap.PAGESIZE)
        shutil.copy(self.data / "admin.token", data)
        os.sync()
        return self.serve(run, data=data, **settings)


def _prepared(run: Run, name: str, fill: Callable[[], tuple[Tidings, list[str]]]) -> Store:
    data, notes = run.stores / name, run.stores / f"{name}.json"
    if not notes.exists():
        say(f"  preparing {name}")
        tidings, targets = fill()
        tidings.stop()
        run.stores.mkdir(exist_ok=True)
        shutil.rmtree(data, ignore_errors=True)
        tidings.data.rename(data)
        notes.write_text(json.dumps({"public_url": tidings.settings["public_url"], "targets": targets}))
    return Store(data, **json.loads(notes.read_text()))


def leased(run: Run) -> Store:
    """A thousand feeds with leases, twenty to a subscriber, and no items."""
    def fill() -> tuple[Tidings, list[str]]:
        tidings = run.tidings(**QUIET)
        return tidings, sites.lease_feeds(tidings, run.new_folder(), LEASED_FEEDS)
    return _prepared(run, "leased", fill)


def with_items(run: Run, count: int) -> Store:
    """The same feeds with `count` items of 2 KB, all in the search index."""
    def fill() -> tuple[Tidings, list[str]]:
        empty = leased(run)
        tidings = empty.serve_copy(run)
        tools.load(tidings.port, empty.targets, count=count // ENTRIES_PER_PUSH, entries=ENTRIES_PER_PUSH,
                   connections=128).all_were(204)
        assert probes.stored_items(tidings) == count
        wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)
        return tidings, empty.targets
    return _prepared(run, f"items-{count}", fill)


def with_feeds(run: Run, count: int) -> Store:
    """`count` feeds on a hundred hosts, each fetched once."""
    peaks: list[float] = []
    site = run.keep(sites.Site(run.new_folder(), hosts=100))

    def fill() -> tuple[Tidings, list[str]]:
        tidings = run.tidings(**QUIET)
        with probes.Peak(lambda: probes.anonymous_mib(tidings)) as peak:
            sites.follow(tidings, site, count)
        peaks.extend([peak.value, probes.anonymous_mib(tidings)])
        return tidings, []
    store = _prepared(run, f"feeds-{count}", fill)
    store.site, store.filling_mib = site if peaks else None, peaks
    return store


def with_a_reader(run: Run, count: int) -> Store:
    """`count` feeds of three items each, of which the subscriber "reader" has 200, evenly spread."""
    def fill() -> tuple[Tidings, list[str]]:
        site, tidings = run.keep(sites.Site(run.new_folder(), hosts=100, entries=3)), run.tidings(**QUIET)
        sites.follow(tidings, site, count)
        sites.import_feeds(tidings, site.feeds(range(0, count, count // 200)), "reader")
        return tidings, []
    return _prepared(run, f"reader-{count}", fill)


def with_a_timeline(run: Run, count: int) -> Store:
    """`count` feeds of ten short items, each with its own link. The subscriber "reader" has 200 feeds."""
    entries = "".join(
        f"<entry><id>$uri/{number}</id><title>Story {number}</title><summary>Told by $uri</summary>"
        f'<link href="https://news.test$uri/{number}"/>'
        f"<published>2020-01-1{number}T00:00:0${{last}}Z</published></entry>" for number in range(10))
    locations = f"""location ~ ^/feeds/.*(?<last>[0-9]) {{
        return 200 '<feed xmlns="http://www.w3.org/2005/Atom"><title>$uri</title>{entries}</feed>'; }}"""

    def fill() -> tuple[Tidings, list[str]]:
        site = run.keep(sites.Site(run.new_folder(), hosts=100, locations=locations))
        tidings = run.tidings(**QUIET)
        for first in range(0, count, 1000):
            sites.import_feeds(tidings, site.feeds(range(first, first + 1000)))
        sites.import_feeds(tidings, site.feeds(range(0, count, count // 200)), "reader")
        wait_for(lambda: probes.stored_items(tidings) == 10 * count, timeout=600)
        wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)
        return tidings, []
    return _prepared(run, f"timeline-{count}", fill)
