"""Articles as other readers export them."""
import hashlib
import time
from typing import Any

from .feeds import Entry

SECRET = "hunter2"
FETCHED_AT = 1700000123  # a reader gives an undated entry the time at which it came
READER_ID = "tag:google.com,2005:reader/item/"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _sanitised(entry: Entry) -> str:
    return (entry.content or "").replace("<p>", '<p class="clean">')


def miniflux(entry: Entry) -> dict[str, Any]:
    return {
        "id": 1, "status": "read", "hash": digest(entry.id or entry.link or f"{entry.title}{entry.content}"),
        "title": entry.title or entry.link, "url": (entry.link or "https://example.org/").partition("?")[0],
        "content": _sanitised(entry), "author": "", "enclosures": [], "tags": None,
        "published_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(entry.published or FETCHED_AT)),
        "feed": {"feed_url": entry.feed.url, "cookie": f"session={SECRET}", "password": SECRET},
    }


def google_reader(entry: Entry) -> dict[str, Any]:
    return {
        "id": READER_ID + digest(f"{entry.id}{entry.link}{entry.title}")[:16], "title": entry.title,
        "published": entry.published or FETCHED_AT, "canonical": [{"href": entry.link}],
        "summary": {"content": _sanitised(entry)}, "categories": ["user/-/state/com.google/read"],
        "origin": {"streamId": f"feed/{entry.feed.url}"},
    }


def freshrss(entry: Entry) -> dict[str, Any]:
    guid = (entry.id or entry.link or "").encode("ascii", "ignore").decode().replace("&", "&amp;")
    return {
        "id": google_reader(entry)["id"], "guid": guid, "title": entry.title,
        "published": entry.published or FETCHED_AT, "alternate": [{"href": entry.link}],
        "content": {"content": _sanitised(entry)},
        "origin": {"streamId": "feed/7", "feedUrl": entry.feed.url},
    }
