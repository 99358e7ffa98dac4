"""The truth: what has been published, and what each address answers. Any thread may call."""
import base64
import itertools
import threading
import time
from dataclasses import dataclass, replace
from typing import Any, Iterable

from harness import Entry, Feed, Hub, Request, Response, Site, redirect

DAY = 86400
LISTED = 6  # a document has only the latest articles, and links to older ones
PAGE = 2  # of those
MIRRORS = 3
COLOURS = ["red", "blue"]
TOMBSTONES = "http://purl.org/atompub/tombstones/1.0"
IMPORTED: dict[str, str] = {}  # the names of articles, by the digests that Miniflux has for their ids


class Calendar:
    """The publishers' clock. It is behind the server's, and never gives the same second twice."""

    def __init__(self) -> None:
        self.day = 0
        self._seconds = itertools.count(int(time.time()) - 10000)

    def now(self) -> int:
        return next(self._seconds) + self.day * DAY


@dataclass(frozen=True)
class Article:
    name: str  # its publication's, "x" and its number
    colour: str  # a word that only its text has
    day: int
    published: int
    updated: int
    revision: int = 1
    deleted: bool = False
    tag: int = 0  # a new one is a minor edit

    def entry(self, feed: Feed, thin: bool) -> Entry:
        """An edit leaves nothing of the title and the text but what searches look for."""
        text = f"<p>{self.colour} " + " ".join(f"{self.name}r{self.revision}w{n}" for n in range(8)) + "</p>"
        return Entry(feed, f"story of the day: {self.name}r{self.revision}", f"urn:{self.name}",
                     f"https://example.org/{self.name}", None if thin else text, self.published, self.updated,
                     extra=f'<category term="t{self.tag}"/>')

    def tombstone(self) -> str:
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.updated))
        return f'<deleted-entry xmlns="{TOMBSTONES}" ref="urn:{self.name}" when="{when}"/>'


def name_of(item: dict[str, Any]) -> str:
    name = str(item["id"]).removeprefix("urn:").partition("#")[0]
    return IMPORTED.get(name.removeprefix("sha256:"), name)


def revision_of(item: dict[str, Any]) -> int:
    return int(item["title"].rpartition("r")[2])


class Publication:
    """Articles, and the addresses that have them."""

    def __init__(self, name: str, calendar: Calendar) -> None:
        self.name, self.calendar = name, calendar
        self.articles: list[Article] = []  # oldest first
        self.mirrors: list[Mirror] = []
        self._lock = threading.Lock()
        for colour in COLOURS:
            self.publish(colour)

    def publish(self, colour: str) -> Article:
        with self._lock:
            now = self.calendar.now()
            self.articles.append(
                Article(f"{self.name}x{len(self.articles)}", colour, self.calendar.day, now, now))
            return self.articles[-1]

    def revise(self, age: int, deleted: bool = False) -> None:
        """Edits or deletes a listed article. The newest has the age 0."""
        with self._lock:
            place = -1 - age % len(self.listed())
            if not (old := self.articles[place]).deleted:
                self.articles[place] = replace(old, revision=old.revision + 1, updated=self.calendar.now(),
                                               deleted=deleted)

    def retag(self, age: int) -> None:
        with self._lock:
            place = -1 - age % len(self.listed())
            if not (old := self.articles[place]).deleted:
                self.articles[place] = replace(old, tag=old.tag + 1, updated=self.calendar.now())

    def listed(self) -> list[Article]:
        return self.articles[-LISTED:]

    def names(self) -> set[str]:
        return {article.name for article in self.articles}


def render(feed: Feed, articles: list[Article], thin: bool = False, older: int = 0) -> bytes:
    link = f'<link rel="next" href="?before={older}"/>' if older else ""
    feed = replace(feed, extra=link + "".join(article.tombstone() for article in articles if article.deleted))
    return feed.render(article.entry(feed, thin) for article in reversed(articles) if not article.deleted)


def _answer(feed: Feed, publication: Publication, request: Request) -> Response:
    before = int(request.query.get("before", 0))
    articles = publication.articles[:before or None]
    older = max(len(articles) - (PAGE if before else LISTED), 0)
    return Response(200, render(feed, articles[older:], older=older), {"Content-Type": feed.content_type})


class Mirror:
    """One address of a public publication. It serves, fails, or redirects to another for good."""

    def __init__(self, publication: Publication, site: Site, hub: Hub | None) -> None:
        path = f"/{publication.name}/{len(publication.mirrors)}"
        self.publication, self.url = publication, site.route(path, self._serve)
        self.feed = Feed(self.url, path, hubs=[hub.url] if hub else [], self_link=self.url)
        self.state: Mirror | str = "serves"  # or "fails", or where it redirects

    def leads_to_feed(self, hops: int = MIRRORS) -> bool:
        state = self.state
        return hops > 0 and state.leads_to_feed(hops - 1) if isinstance(state, Mirror) else state == "serves"

    def _serve(self, request: Request) -> Response:
        state = self.state
        if isinstance(state, Mirror):
            return redirect(301, state.url)
        return _answer(self.feed, self.publication, request) if state == "serves" else Response(404)


def public(name: str, calendar: Calendar, site: Site, hub: Hub) -> Publication:
    """All its mirrors but the first have the hub."""
    publication = Publication(name, calendar)
    for number in range(MIRRORS):
        publication.mirrors.append(Mirror(publication, site, hub if number else None))
    return publication


class Paywall:
    """One address, which gives each account a publication of its own."""

    def __init__(self, accounts: Iterable[str], calendar: Calendar, site: Site) -> None:
        self.publications = {account: Publication(account, calendar) for account in accounts}
        self.url = site.route("/paywall", self._serve)
        self.open = threading.Event()  # while it is not set, requests wait
        self.open.set()

    def _serve(self, request: Request) -> Response:
        self.open.wait()
        credentials = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        publication = self.publications.get(credentials.decode().partition(":")[0])
        return _answer(Feed(self.url, "/paywall"), publication, request) if publication else Response(401)
