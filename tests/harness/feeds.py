"""Feeds that a test edits, written as Atom, RSS or an h-feed page."""
import hashlib
import itertools
import time
from dataclasses import dataclass, field
from email.utils import formatdate
from html import escape
from typing import Any, Iterable

from .server import Request, Response


@dataclass(eq=False)
class Entry:
    """Assign to a field to edit the entry. A field that is None is left out."""
    feed: "Feed" = field(repr=False)
    title: str | None
    id: str | None
    link: str | None
    content: str | None  # HTML
    published: float | None  # seconds since 1970
    updated: float | None = None
    summary: str | None = None
    extra: str = ""  # markup that goes into the entry as it is


@dataclass(eq=False)
class Feed:
    """A handler that serves its entries. Assign to a field to change what it serves."""
    url: str
    path: str
    format: str = "atom"  # or "rss", "h-feed"
    title: str = "A feed"
    hubs: list[str] = field(default_factory=list)
    self_link: str | None = None
    links_in: str = "body"  # where the hubs and the self link are named; or "headers", "both"
    etag: bool = True
    last_modified: bool = False
    headers: dict[str, str | list[str]] = field(default_factory=dict)
    extra: str = ""  # markup that goes before the entries as it is
    entries: list[Entry] = field(default_factory=list, repr=False)  # newest first

    def __post_init__(self) -> None:
        self._numbers = itertools.count(1)
        self._modified: tuple[bytes, int] = (b"", 0)

    @property
    def topic(self) -> str:
        return self.self_link or self.url

    @property
    def content_type(self) -> str:
        return _FORMATS[self.format][0]

    def add_entry(self, title: str | None, **fields: Any) -> Entry:
        number = next(self._numbers)
        defaults: dict[str, Any] = {
            "id": f"urn:entry:{self.path}:{number}", "link": f"{self.url}/{number}",
            "content": f"<p>The text of {escape(title or 'an entry')}.</p>", "published": int(time.time()),
        }
        entry = Entry(self, title, **{**defaults, **fields})
        self.entries.insert(0, entry)
        return entry

    def remove_entry(self, entry: Entry) -> None:
        self.entries.remove(entry)

    def links(self) -> list[tuple[str, str]]:
        return [("hub", hub) for hub in self.hubs] + ([("self", self.self_link)] if self.self_link else [])

    def render(self, entries: Iterable[Entry] | None = None, format: str | None = None) -> bytes:
        """The document with all its entries, or with only those given."""
        write = _FORMATS[format or self.format][1]
        links = self.links() if self.links_in != "headers" else []
        return write(self, links, list(self.entries if entries is None else entries)).encode()

    def __call__(self, request: Request) -> Response:
        body = self.render()
        headers: dict[str, str | list[str]] = {"Content-Type": self.content_type}
        if self.links_in != "body":
            headers["Link"] = [f'<{url}>; rel="{rel}"' for rel, url in self.links()]
        if self.etag:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        if self.last_modified:
            if self._modified[0] != body:  # two changes within a second still differ
                self._modified = (body, max(int(time.time()), self._modified[1] + 1))
            headers["Last-Modified"] = formatdate(self._modified[1], usegmt=True)
        headers.update(self.headers)
        for condition, validator in ("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified"):
            if condition in request.headers and validator in headers:
                if request.headers[condition] == headers[validator]:
                    return Response(304, headers=headers)
                break
        return Response(200, body, headers)


def _fill(template: str, text: str | None) -> str:
    return "" if text is None else template.format(escape(text))


def _iso(instant: float | None) -> str | None:
    return None if instant is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(instant))


def _links(element: str, links: list[tuple[str, str]]) -> str:
    return "".join(f'<{element} rel="{rel}" href="{escape(url)}"/>' for rel, url in links)


def _atom(feed: Feed, links: list[tuple[str, str]], entries: list[Entry]) -> str:
    written = "".join(
        "<entry>" + _fill("<id>{}</id>", entry.id) + _fill("<title>{}</title>", entry.title)
        + _fill('<link href="{}"/>', entry.link) + _fill("<published>{}</published>", _iso(entry.published))
        + _fill("<updated>{}</updated>", _iso(entry.updated or entry.published))
        + _fill("<summary>{}</summary>", entry.summary)
        + _fill('<content type="html">{}</content>', entry.content) + entry.extra + "</entry>\n"
        for entry in entries)
    return ('<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">'
            f"<id>{escape(feed.url)}</id><title>{escape(feed.title)}</title>{_links('link', links)}"
            f"{feed.extra}\n{written}</feed>\n")


def _rss(feed: Feed, links: list[tuple[str, str]], entries: list[Entry]) -> str:
    written = "".join(
        "<item>" + _fill('<guid isPermaLink="false">{}</guid>', entry.id)
        + _fill("<title>{}</title>", entry.title) + _fill("<link>{}</link>", entry.link)
        + _fill("<pubDate>{}</pubDate>", None if entry.published is None else formatdate(entry.published))
        + _fill("<atom:updated>{}</atom:updated>", _iso(entry.updated))
        + _fill("<description>{}</description>", entry.summary)
        + _fill("<content:encoded>{}</content:encoded>", entry.content) + entry.extra + "</item>\n"
        for entry in entries)
    return ('<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0"'
            ' xmlns:atom="http://www.w3.org/2005/Atom"'
            ' xmlns:content="http://purl.org/rss/1.0/modules/content/">'
            f"<channel><title>{escape(feed.title)}</title>{_links('atom:link', links)}"
            f"{feed.extra}\n{written}</channel></rss>\n")


def _h_feed(feed: Feed, links: list[tuple[str, str]], entries: list[Entry]) -> str:
    written = "".join(
        '<article class="h-entry">' + _fill('<data class="u-uid" value="{}"></data>', entry.id)
        + _fill('<h2 class="p-name">{}</h2>', entry.title)
        + _fill('<a class="u-url" href="{}"></a>', entry.link)
        + _fill('<time class="dt-published" datetime="{}"></time>', _iso(entry.published))
        + _fill('<time class="dt-updated" datetime="{}"></time>', _iso(entry.updated))
        + _fill('<p class="p-summary">{}</p>', entry.summary)
        + ("" if entry.content is None else f'<div class="e-content">{entry.content}</div>')
        + entry.extra + "</article>\n"
        for entry in entries)
    title = escape(feed.title)
    return (f'<!doctype html>\n<html><head><meta charset="utf-8"><title>{title}</title>'
            f'{_links("link", links)}</head><body><main class="h-feed"><h1 class="p-name">{title}</h1>'
            f"{feed.extra}\n{written}</main></body></html>\n")


_FORMATS = {
    "atom": ("application/atom+xml", _atom),
    "rss": ("application/rss+xml", _rss),
    "h-feed": ("text/html; charset=utf-8", _h_feed),
}
