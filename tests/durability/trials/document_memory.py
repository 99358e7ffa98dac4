"""Large documents of several shapes, each under a memory cap of four times its size.

The cap is on the heap, and has 16 MiB on top. One process reads each document six times: as new, and
then as known.
"""
import gzip
import json
import re
import resource
import time
from contextlib import closing
from pathlib import Path
from typing import Callable

from harness import Response, Tidings

from . import MIB, Trial


def rss(count: int, text: str) -> bytes:
    items = "".join(f"<item><guid>{n}</guid><title>t {n}</title><link>https://example.com/a/{n}</link>"
                    f"<description>{text} {n}</description></item>" for n in range(count))
    return f"<rss><channel>{items}</channel></rss>".encode()


def bare_guids(count: int) -> bytes:
    items = "".join(f"<item><guid>{n}</guid></item>" for n in range(count))
    return f"<rss><channel>{items}</channel></rss>".encode()


def json_feed(count: int, text: str) -> bytes:
    items = [{"id": str(n), "url": f"https://example.com/a/{n}", "content_html": f"{text} {n}"}
             for n in range(count)]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items}).encode()


def h_feed(count: int, text: str) -> bytes:
    entries = "".join(f'<div class="h-entry"><a class="u-url p-name" href="/{n}">t {n}</a>'
                      f'<p class="e-content">{text} {n}</p></div>' for n in range(count))
    return f"<html><body>{entries}</body></html>".encode()


SHAPES: dict[str, Callable[[], bytes]] = {
    "short entries, compressed": lambda: rss(200_000, "text"),
    "articles": lambda: rss(5000, "some words " * 500),
    "one huge entry": lambda: rss(1, "some words " * 2_500_000),
    "short entries": lambda: rss(200_000, "text"),
    "bare guids": lambda: bare_guids(250_000),
    "JSON Feed": lambda: json_feed(200_000, "text"),
    "h-feed": lambda: h_feed(200_000, "text"),
}


def cap_heap(tidings: Tidings, extra: int) -> None:
    used = re.findall(r"VmData:\s*(\d+)", Path(f"/proc/{tidings.pid}/status").read_text())[0]
    resource.prlimit(tidings.pid, resource.RLIMIT_DATA, (int(used) * 1024 + extra, resource.RLIM_INFINITY))


def run(trial: Trial) -> None:
    for number, (name, make) in enumerate(SHAPES.items()):
        body, start = make(), time.monotonic()
        first = h_feed(1, "text") if name == "h-feed" else rss(0, "")
        with closing(Tidings(trial.folder / str(number), search=False)) as tidings:
            feed = tidings.subscribe(trial.site.route("/large", Response(200, first)))
            cap_heap(tidings, 4 * len(body) + 16 * MIB)
            for version in (body + b"\n" * count for count in range(6)):
                sent = gzip.compress(version, 1) if "compressed" in name else version
                trial.site.route("/large", Response(200, sent))
                feed = tidings.refresh(feed)
                assert feed["items"] and not feed["poll"]["last_error"]
        print(f"{name}: {len(body) / MIB:.0f} MiB, {feed['items']:,} items, {time.monotonic() - start:.1f} s")
