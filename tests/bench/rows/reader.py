"""A feed reader's work, asked through the API of tidings and of Miniflux. Search is on in both."""
import itertools
from functools import partial
from typing import Callable, Iterator, NamedTuple, Sequence

from harness import Nginx, Tidings, wait_for

from .. import probes, sites, tools
from ..miniflux import Miniflux
from ..run import Run, say
from ..table import Line
from .changes import ENTRIES, FEEDS, articles, atom

PAGE = 100


class Result(NamedTuple):
    text: str
    date: str


class Ours:
    def __init__(self, tidings: Tidings) -> None:
        self.tidings = tidings
        self.feeds: list[str] = []

    def subscribe(self, url: str) -> None:
        self.feeds.append(self.tidings.subscribe(url)["id"])

    def refresh(self, number: int) -> None:
        self.tidings.refresh(self.feeds[number])

    def read(self, word: str | None, by_date: bool) -> list[Result]:
        page = self.tidings.get("/v1/items", q=word, order="published" if by_date else None, limit=PAGE)
        return [Result(item["title"] + item["content_html"], item["date_published"])
                for item in page.expect(200)["items"]]

    def cpu_seconds(self) -> float:
        wait_for(lambda: probes.index_lag(self.tidings) == 0)
        return probes.cpu_seconds(self.tidings)

    def items(self) -> int:
        return probes.stored_items(self.tidings)

    def disk_bytes(self) -> int:
        return sum(file.stat().st_blocks * 512 for file in self.tidings.data.rglob("*"))


class Theirs:
    def __init__(self, miniflux: Miniflux) -> None:
        self.miniflux, self.cpu_seconds = miniflux, miniflux.cpu_seconds
        self.feeds: list[int] = []

    def subscribe(self, url: str) -> None:
        feed = self.miniflux.request("POST", "/v1/feeds", {"feed_url": url, "category_id": 1})
        self.feeds.append(feed["feed_id"])

    def refresh(self, number: int) -> None:
        self.miniflux.request("PUT", f"/v1/feeds/{self.feeds[number]}/refresh")

    def read(self, word: str | None, by_date: bool) -> list[Result]:
        order = {"order": "published_at", "direction": "desc"} if by_date else {}
        page = self.miniflux.request("GET", "/v1/entries", search=word, limit=PAGE, **order)
        return [Result(entry["title"] + entry["content"], entry["published_at"]) for entry in page["entries"]]

    def items(self) -> int:
        return int(self.miniflux.sql("select count(*) from entries"))

    def disk_bytes(self) -> int:
        """Without the write-ahead log, and what an empty database takes."""
        return int(self.miniflux.sql("select sum(pg_total_relation_size(relid)) from pg_stat_user_tables"))


Side = Ours | Theirs


def _line(work: str, unit: str, figures: list[float], most: float) -> Line:
    return Line(work, unit, figures[0], "Miniflux", figures[1] if figures[1:] else None, most=most)


def _cpu_ms(side: Side, requests: list[Callable[[], object]]) -> float:
    """For each request."""
    before = side.cpu_seconds()
    for request in requests:
        request()
    return 1000 * (side.cpu_seconds() - before) / len(requests)


def _reading_ms(side: Side, words: Sequence[str | None], by_date: bool) -> float:
    def read(word: str | None) -> None:
        results = side.read(word, by_date)
        assert len(results) == PAGE, f"{word} does not fill a page"
        if word:  # both sides also find other spellings of it
            found = sum(word.casefold() in result.text.casefold() for result in results)
            assert found > 0.8 * PAGE, f"only {found} results have {word}"
        dates = [result.date for result in results]
        assert not by_date or dates == sorted(dates, reverse=True)
    return _cpu_ms(side, [partial(read, word) for word in words])


def beside_miniflux(run: Run) -> Iterator[Line]:
    feeds, folder = run.pick(FEEDS, 60), run.new_folder()
    texts = articles(feeds * (ENTRIES + run.rounds), 2000, 8000)
    # Miniflux would look for a missing icon again with every poll.
    nginx = run.keep(Nginx(folder, f"""root {folder}; etag off; if_modified_since off;
                                       location = /favicon.ico {{ empty_gif; }}"""))
    sides: list[Side] = [Ours(run.tidings(**sites.polling_every("1d"), log_level="warn"))]
    peer = run.keep(Miniflux(run.miniflux, run.new_folder())) if run.miniflux else None
    if peer:
        sides.append(Theirs(peer))
    else:
        say("  there is no miniflux on the PATH, and no --miniflux")

    def publish(round: int) -> None:
        for number in range(feeds):
            (folder / f"{number}.xml").write_bytes(atom(number, texts[number::feeds][round:][:ENTRIES][::-1]))

    def poll(side: Side, rounds: Iterator[int]) -> float:
        publish(round := next(rounds))
        milliseconds = _cpu_ms(side, [partial(side.refresh, number) for number in range(feeds)])
        assert side.items() == feeds * (ENTRIES + round)
        return milliseconds

    publish(0)
    urls = [f"{nginx.url}/{number}.xml" for number in range(feeds)]
    first = [_cpu_ms(side, [partial(side.subscribe, url) for url in urls]) for side in sides]
    assert all(side.items() == feeds * ENTRIES for side in sides)
    disk = [side.disk_bytes() / 1e6 for side in sides]  # before polls leave dead rows in PostgreSQL
    yield _line(f"CPU for a first fetch, of {feeds} feeds of {ENTRIES} entries", "ms", first, 1 / 22)
    polls = run.medians(*(partial(poll, side, itertools.count(1)) for side in sides))
    yield _line("CPU for a poll with one new entry", "ms", polls, 1 / 84)

    if peer:
        peer.sql("vacuum analyze")  # as autovacuum would in time, so that the planner has its statistics
    words = tools.tool("corpus", words=200).decode().split()[100::2]

    def reads(words: Sequence[str | None], by_date: bool) -> list[float]:
        return run.medians(*(partial(_reading_ms, side, words, by_date) for side in sides))

    yield _line(f"CPU for the newest {PAGE} items by date", "ms", reads([None] * 50, by_date=True), 1 / 61)
    yield _line(f"CPU for {PAGE} results for a word", "ms", reads(words, by_date=False), 1 / 10)
    yield _line("... by date", "ms", reads(words, by_date=True), 1 / 10)
    yield _line(f"disk for {feeds * ENTRIES:,} items, with the index", "MB", disk, 1 / 4)
