"""A publisher's site: any number of feeds, and whatever else a test routes there."""
from typing import Any, Iterable

from .feeds import Entry, Feed
from .hub import Hub
from .server import Certificate, Server


class Site(Server):
    def __init__(self, host: str = "127.0.0.1", certificate: Certificate | None = None) -> None:
        self.feeds: list[Feed] = []
        super().__init__(host, certificate)

    def url(self, path: str) -> str:
        return self.origin + path

    def feed(self, path: str | None = None, *, hub: Hub | str | None = None, entries: Iterable[str] = (),
             **fields: Any) -> Feed:
        """Serves a new feed. `entries` are titles, oldest first; `fields` are those of Feed."""
        path = path or f"/feed-{len(self.feeds) + 1}"
        if hub:
            fields["hubs"] = [hub if isinstance(hub, str) else hub.url]
        if fields.get("hubs"):
            fields.setdefault("self_link", self.url(path))
        feed = Feed(self.url(path), path, **fields)
        for title in entries:
            feed.add_entry(title)
        self.feeds.append(feed)
        self.route(path, feed)
        return feed

    def add_entry(self, title: str | None, **fields: Any) -> Entry:
        """Adds to the feed that was made last."""
        return self.feeds[-1].add_entry(title, **fields)
