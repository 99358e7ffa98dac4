"""Measures tidings beside its baselines, and prints a Markdown table."""
import argparse
import os
import shutil
import sys
import time
import traceback
from pathlib import Path
from typing import Callable, Iterator

from harness import BINARY

from . import table
from .rows import changes, cluster, day, feeds, hosts, pages, parse, polls, pushes, search, reader
from .run import Run, say

ROWS: dict[str, Callable[[Run], Iterator[table.Line]]] = {
    "day": day.realistic,
    "miniflux": reader.beside_miniflux,
    "push": pushes.without_search,
    "push-search": pushes.with_search,
    "push-million": pushes.into_a_large_store,
    "push-one": pushes.on_one_connection,
    "push-whole": changes.pushed,
    "stream": pushes.to_a_stream,
    "parse": parse.large_document,
    "parse-growth": parse.ten_times_the_size,
    "poll": polls.not_modified,
    "poll-changed": changes.polled,
    "poll-tls": polls.on_new_connections,
    "poll-names": hosts.among_many_names,
    "tls-threads": hosts.tls_over_threads,
    "page": pages.beside_nginx,
    "query": pages.in_a_large_store,
    "query-feeds": pages.among_many_feeds,
    "timeline": pages.for_a_reader,
    "search": search.in_log_order,
    "search-timeline": search.by_date,
    "feeds": feeds.many,
    "disk": pushes.disk_space,
    "cluster": cluster.one_against_three,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all but day, of: {', '.join(ROWS)}")
    parser.add_argument("--quick", action="store_true", help="one short round, on smaller stores")
    parser.add_argument("--rounds", type=int, help="how many rounds each median is taken of; for day, hours")
    parser.add_argument("--feeds", type=int, help="how many feeds day follows")
    parser.add_argument("--binary", type=Path, default=BINARY, help="measure this one, and build none")
    parser.add_argument("--miniflux", type=Path, default=shutil.which("miniflux"), metavar="BINARY",
                        help="the peer of the row miniflux (default: the one on the PATH, if any)")
    parser.add_argument("--openssl-conf", type=Path, default=Path(os.devnull), metavar="FILE",
                        help="for all that is measured (default: none, which gives OpenSSL's own defaults)")
    parser.add_argument("--scratch", type=Path, default=Path(f"/var/tmp/tidings-bench-{os.getuid()}"),
                        help="a folder on the disk to measure (default: %(default)s)")
    parser.add_argument("--keep", action="store_true", help="reuse prepared stores, and keep them afterwards")
    parser.add_argument("--profile", action="store_true", help="run perf record, into SCRATCH/ROW.perf")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE",
                        help="give tidings a setting; may be repeated")
    parsed = parser.parse_args()
    if unknown := set(parsed.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}; there are {', '.join(ROWS)}")
    return parsed


def main() -> int:
    options = arguments()
    scratch = options.scratch.absolute()
    work = scratch / f"run-{os.getpid()}"
    work.mkdir(parents=True)
    settings = {name.replace("-", "_"): value for name, _, value in (s.partition("=") for s in options.set)}
    os.environ["OPENSSL_CONF"] = str(options.openssl_conf.absolute())
    heading = f"{table.hardware(scratch)} OPENSSL_CONF was {options.openssl_conf}."
    lines: list[table.Line] = []
    failed = []
    try:
        for row in options.rows or [row for row in ROWS if row != "day"]:
            say(row)
            started = time.monotonic()
            run = Run(binary=options.binary.absolute(), scratch=scratch, folder=work / row, settings=settings,
                      stores=(scratch if options.keep else work) / "stores", quick=options.quick,
                      rounds=options.rounds or (1 if options.quick else 3), feeds=options.feeds,
                      profile=scratch / f"{row}.perf" if options.profile else None,
                      miniflux=options.miniflux and options.miniflux.absolute())
            try:
                with run:
                    lines += ROWS[row](run)
            except Exception:
                traceback.print_exc()
                failed.append(row)
            say(f"  took {time.monotonic() - started:.0f} s")
    finally:
        shutil.rmtree(work)
    print(table.markdown(lines), heading, sep="\n\n")
    if failed:
        say(f"These rows failed: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
