"""One large document, from the start of a process to its end."""
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from .. import tools
from ..run import Run
from ..table import Line

# It times itself, so that starting Python does not count against it.
FEEDPARSER = """
import sys, time, feedparser
document, start = sys.stdin.buffer.read(), time.monotonic()
entries = feedparser.parse(document, sanitize_html=True, resolve_relative_uris=True).entries
print(time.monotonic() - start, len(entries))
"""


def large_document(run: Run) -> Iterator[Line]:
    entries = run.pick(4000, 400)
    document, output = run.folder / "feed.xml", run.folder / "output"
    megabytes = document.write_bytes(tools.tool("corpus", entries=entries, least=1000, most=9000)) / 1e6

    def speed(command: list[str | Path], count: Callable[[bytes], int]) -> float:
        with document.open() as source, output.open("w") as sink:
            start = time.monotonic()
            subprocess.run(command, stdin=source, stdout=sink, check=True)
            seconds = time.monotonic() - start
        assert count(output.read_bytes()) == entries
        return megabytes / seconds

    def sanitised_items(printed: bytes) -> int:
        assert b"<script" not in printed and b"onclick" not in printed
        return sum("<p>" in item["content_html"] for item in json.loads(printed)["items"])

    def feedparser() -> float:
        with document.open() as source:
            seconds, count = subprocess.check_output([sys.executable, "-c", FEEDPARSER], stdin=source).split()
        assert int(count) == entries
        return megabytes / float(seconds)

    ours, python, sfeed = run.medians(
        lambda: speed([run.binary, "parse", "-", "--url", "https://site0.example/feed"], sanitised_items),
        feedparser, lambda: speed(["sfeed"], lambda printed: printed.count(b"\n")))
    yield Line(f"`tidings parse`, {megabytes:.0f} MB of Atom", "MB/s", ours, "feedparser", python, least=30)
    yield Line("the same", "MB/s", ours, "sfeed, which does not sanitise", sfeed)


def _damaged(document: bytes) -> bytes:
    """Every entry needs repair, and the end is missing."""
    return document.replace(b"</title>", b" R&D&nbsp;<br></title>").removesuffix(b"</feed>\n")


def _cost(run: Run, document: Path) -> tuple[float, float]:
    """Seconds, and the peak of RSS in MB. GNU time forks it, so Python's own memory is not inherited."""
    start = time.monotonic()
    done = subprocess.run(["time", "--format=%M", run.binary, "parse", document], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return time.monotonic() - start, int(done.stderr) / 1000


def ten_times_the_size(run: Run) -> Iterator[Line]:
    documents = {run.folder / f"{entries}.xml": tools.tool("corpus", entries=entries, least=1000, most=9000)
                 for entries in (10000, 1000)}
    for kind in "well-formed", "damaged":
        sizes = [path.write_bytes(_damaged(document) if kind == "damaged" else document) / 1e6
                 for path, document in documents.items()]
        for index, (measure, unit) in enumerate([("time", "s"), ("peak memory", "MB")]):
            large, small = run.medians(*(partial(lambda path: _cost(run, path)[index], path)
                                         for path in documents))
            yield Line(f"{measure} to parse {sizes[0]:.0f} MB, {kind}", unit, large, f"{sizes[1]:.0f} MB",
                       small, most=12)
