#!/usr/bin/python3
"""Saves a store of awkward feeds, for later releases to poll again: tests/polled_sample.py NAME

It writes tests/stores/NAME.mdb.gz, which is never changed. TIDINGS_BINARY names the release that writes it.
"""
import gzip
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Response, Site, Tidings, wait_for

# The store holds its feeds' addresses, so the site must come back at the same one.
HOST, PORT = "127.41.0.1", 18471
DAY = 86400


def item(number: int, *, guid: str | None = "post-{}", link: str | None = "http://site.example/{}",
         dated: bool = True, title: str = "Title {}", text: str = "Text {}, see http://site.example") -> str:
    date = "{:02} Mar 2024 10:00:00 GMT" if dated else None
    parts = {"guid isPermaLink='false'": guid, "link": link, "pubDate": date, "title": title,
             "description": text}
    return "<item>" + "".join(f"<{tag}>{value.format(number)}</{tag.split()[0]}>"
                              for tag, value in parts.items() if value) + "</item>"


def rss(*items: str) -> str:
    return "<?xml version='1.0'?><rss><channel><title>T</title>" + "".join(items) + "</channel></rss>"


FIVE = range(5, 0, -1)
PRUNED = {
    "/pruned": rss(*(item(n) for n in FIVE)).encode(),
    "/pruned-bare": rss(*(item(n, guid=None, link=None, dated=False) for n in FIVE)).encode(),
}
KEPT = {
    "/plain": rss(*(item(n) for n in FIVE)).encode(),
    "/no-ids": rss(*(item(n, guid=None, link="http://site.example/{}?utm_source=a") for n in FIVE)).encode(),
    "/bare": rss(*(item(n, guid=None, link=None, dated=False) for n in FIVE)).encode(),
    "/one-id": rss(*(item(n, guid="same", link="http://site.example/") for n in FIVE)).encode(),
    # No label names the charset of these two.
    "/unlabelled": rss(*(item(n, title="Café {}") for n in FIVE)).encode("cp1252"),
    "/unlabelled-bare": rss(*(item(n, guid=None, link=None, title="Café {}") for n in FIVE)).encode("cp1252"),
}


def open_site() -> Site:
    site = Site(HOST)
    site.stop()
    site.port.number = PORT
    site.origin = f"http://{HOST}:{PORT}"
    site.start()
    for path, body in (PRUNED | KEPT).items():
        site.route(path, Response(200, body))
    return site


def main() -> None:
    with (tempfile.TemporaryDirectory() as folder, closing(open_site()) as site,
          closing(Tidings(Path(folder), start=False)) as tidings):
        tidings.start(advance=-3 * DAY)
        for path in PRUNED:
            tidings.subscribe(site.url(path))
            site.route(path, Response(503))
        tidings.restart(advance=3 * DAY, keep_days=1)
        wait_for(lambda: not tidings.items())
        tidings.restart(keep_days=None)
        for path in KEPT:
            tidings.subscribe(site.url(path))
        with (ROOT / "tests" / "stores" / f"{sys.argv[1]}.mdb.gz").open("xb") as sample:
            sample.write(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
