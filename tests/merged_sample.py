#!/usr/bin/python3
"""Saves a store with merged feeds and a renewed item, for later releases: tests/merged_sample.py NAME

It writes tests/stores/NAME.mdb.gz, which is never changed. TIDINGS_BINARY names the release that writes it.
"""
import gzip
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Response, Site, Tidings, redirect, wait_for
from polled_sample import DAY, item, open_site, rss

MIRRORS = {"ann": "/first", "bob": "/second", "cy": "/third"}


def serve(site: Site, path: str, *items: str) -> str:
    return site.route(path, Response(200, rss(*items).encode()))


def fill(tidings: Tidings, site: Site) -> None:
    """The mirrors have articles 1 to 3, and their target only 1 and 2."""
    renewed = tidings.subscribe(serve(site, "/renewed", item(8), item(9)), subscriber="eve")
    tidings.restart(advance=3 * DAY)
    serve(site, "/renewed", item(8), item(9, title="Renewed"))
    tidings.refresh(renewed)
    tidings.restart(keep_days=2)
    wait_for(lambda: not tidings.items())
    tidings.restart(keep_days=None)

    tidings.subscribe(serve(site, "/target", item(2), item(1)), subscriber="dee")
    for name, path in MIRRORS.items():
        mirror = tidings.subscribe(serve(site, path, item(3), item(2), item(1)), subscriber=name)
        site.route(path, redirect(301, "/target"))
        assert tidings.refresh(mirror)["merged_into"]


def main() -> None:
    with (tempfile.TemporaryDirectory() as folder, closing(open_site()) as site,
          closing(Tidings(Path(folder), start=False)) as tidings):
        tidings.start(advance=-3 * DAY)
        fill(tidings, site)
        with (ROOT / "tests" / "stores" / f"{sys.argv[1]}.mdb.gz").open("xb") as sample:
            sample.write(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
