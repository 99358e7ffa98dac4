"""Whole feeds that come again with one new entry, which is what most polls and many pushes bring."""
import itertools
import resource
import subprocess
from pathlib import Path
from typing import Iterator

from harness import Hub, Nginx, Site, Tidings, wait_for

from .. import probes, sites, tools
from ..run import Run
from ..table import Line

FEEDS, ENTRIES = 300, 30


def articles(count: int, least: int, most: int) -> list[bytes]:
    document = tools.tool("corpus", entries=count, least=least, most=most)
    return [b"<entry>" + entry for entry in document.removesuffix(b"</feed>\n").split(b"<entry>")[1:]]


def atom(site: int, entries: list[bytes]) -> bytes:
    """Its links are the site's own, and its head changes with its entries, as a feed's date does."""
    head = (f'<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">'
            f"<title>Site {site}</title><generator>{hash(entries[0])}</generator>\n")
    return head.encode() + b"".join(entries).replace(b"//site0.", b"//site%d." % site) + b"</feed>\n"


def _newsboat_seconds(folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["newsboat", "-u", "urls", "-c", "cache.db", "-C", "/dev/null", "-x", "reload"],
                   check=True, cwd=folder, env={"HOME": str(folder), "PATH": "/usr/bin", "LANG": "C.UTF-8"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def polled(run: Run) -> Iterator[Line]:
    """Each round of polls follows a restart, whose own cost is not counted."""
    feeds, folder, reader = run.pick(FEEDS, 100), run.new_folder(), run.new_folder()
    texts = articles(feeds * (ENTRIES + run.rounds), 2000, 10000)
    nginx = run.keep(Nginx(folder, f"root {folder}; etag off; if_modified_since off;"))
    urls = [f"{sites.named_host(nginx, number)}/{number}.xml" for number in range(feeds)]
    (reader / "urls").write_text("\n".join(urls))

    def publish(round: int) -> None:
        for number in range(feeds):
            (folder / f"{number}.xml").write_bytes(atom(number, texts[number::feeds][round:][:ENTRIES][::-1]))

    def seconds_for_all(tidings: Tidings) -> float:
        wait_for(lambda: probes.polls(tidings, "changed") >= feeds, timeout=120)
        return probes.cpu_seconds(tidings) - to_start

    def new_server() -> Tidings:
        return run.tidings(**sites.polling_every("1d"), search=False)

    def first_fetch(tidings: Tidings) -> float:
        sites.import_feeds(tidings, urls)
        seconds = seconds_for_all(tidings)
        tidings.stop()
        return seconds

    publish(0)
    tidings, rounds = new_server(), itertools.count(1)
    to_start = probes.cpu_seconds(tidings)
    first_fetch(tidings)
    _newsboat_seconds(reader)

    def again() -> float:
        round = next(rounds)
        publish(round)
        tidings.start(advance=2 * 86400)
        with run.profiling(tidings):
            seconds = seconds_for_all(tidings)
        assert probes.stored_items(tidings) == feeds * (ENTRIES + round)
        tidings.stop()
        return seconds

    medians = run.medians(again, lambda: first_fetch(new_server()), lambda: _newsboat_seconds(reader))
    ours, first, theirs = (1000 * seconds / feeds for seconds in medians)
    yield Line(f"CPU for a poll of {ENTRIES} full-text entries, one new, after a restart", "ms", ours,
               "its first fetch", first, most=0.25)
    yield Line("... the same", "ms", ours, "newsboat", theirs, most=1 / 30)


def pushed(run: Run) -> Iterator[Line]:
    hub, site, tidings = run.keep(Hub()), run.keep(Site()), run.tidings(search=False)
    texts, leases = articles(501, 2000, 10000), []
    for _ in range(run.rounds * 5):
        source = site.feed(hub=hub)
        tidings.wait_for_push_state(tidings.subscribe(source))
        leases.append(hub.lease(source))

    def milliseconds(numbers: Iterator[int], entries: list[bytes]) -> float:
        before = probes.cpu_seconds(tidings)
        with run.profiling(tidings):
            for number in itertools.islice(numbers, 5):
                hub.push(leases[number], atom(number, entries[::-1])).expect(204)
        return (probes.cpu_seconds(tidings) - before) * 1000 / 5

    firsts, seconds = itertools.count(), itertools.count()
    first, again = run.medians(lambda: milliseconds(firsts, texts[:-1]),
                               lambda: milliseconds(seconds, texts[1:]))
    assert probes.stored_items(tidings) == len(leases) * len(texts)
    yield Line("CPU for a push of 500 full-text entries, one new", "ms", again, "the first time", first,
               most=0.15)
