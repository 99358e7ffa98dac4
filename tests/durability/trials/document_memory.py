"""Large documents of many shapes, polled and pushed, each under a memory cap of four times its size.

The cap is on the heap, above what the idle server has; a document under 8 MiB counts as that large. One
process reads each document three times: as new, as known, and with its texts edited. The peaks that are
printed are sampled, as multiples of its size. `--shape TEXT` picks the shapes whose names contain TEXT.
A huge entry is also indexed for search under that cap.
"""
import base64
import gzip
import json
import random
import re
import resource
import shutil
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Callable, Iterator

from bench import probes
from harness import Response, Tidings, wait_for

from . import MIB, Trial

SIZE = 29_000_000
LEAST_SIZE = 8 * MIB
CYRILLIC = {ord("a") + n: ord("\N{CYRILLIC SMALL LETTER A}") + n for n in range(26)}


@cache
def noise(size: int, length: int = 4) -> str:
    """Words that do not compress, so that the stored item is as large as its source."""
    letters = base64.b32encode(random.Random(size).randbytes(size * 5 // 8 + 8)).decode().lower()
    return " ".join(letters[at:at + length] for at in range(0, size * length // (length + 1), length))


def rss(count: int, text: str) -> bytes:
    items = "".join(f"<item><guid>{n}</guid><title>t {n}</title><link>https://example.com/a/{n}</link>"
                    f"<description>{text} {n}</description></item>" for n in range(count))
    return f"<rss><channel>{items}</channel></rss>".encode()


def bare_guids(count: int, prefix: str) -> bytes:
    items = "".join(f"<item><guid>{prefix}{n}</guid></item>" for n in range(count))
    return f"<rss><channel>{items}</channel></rss>".encode()


def json_feed(count: int, text: str) -> bytes:
    items = [{"id": str(n), "url": f"https://example.com/a/{n}", "content_html": f"{text} {n}"}
             for n in range(count)]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items}).encode()


def h_feed(count: int, text: str) -> bytes:
    entries = "".join(f'<div class="h-entry"><a class="u-url p-name" href="/{n}">t {n}</a>'
                      f'<p class="e-content">{text} {n}</p></div>' for n in range(count))
    return f"<html><body>{entries}</body></html>".encode()


def encoded(body: bytes, charset: str) -> bytes:
    return f'<?xml version="1.0" encoding="{charset}"?>{body.decode()}'.encode(charset)


# Each makes a document whose texts have the word that it is given.
SHAPES: dict[str, Callable[[str], bytes]] = {
    "articles": lambda word: rss(5000, word + noise(5700)),
    "tiny entries": lambda word: rss(220_000, word),
    "tiny entries, compressed": lambda word: rss(220_000, word),
    "bare guids": lambda word: bare_guids(250_000, noise(84)),
    "short bare guids": lambda word: bare_guids(250_000, ""),
    "one huge entry": lambda word: rss(1, word + noise(SIZE)),
    "one huge entry, no word twice": lambda word: rss(1, word + noise(SIZE, 7)),
    "one huge entry, CDATA": lambda word: rss(1, f"<![CDATA[<p>{word}{noise(SIZE)}</p>]]>"),
    "one huge entry, compressed": lambda word: rss(1, f"<![CDATA[<p>{word}{noise(SIZE)}</p>]]>"),
    "JSON, one huge entry": lambda word: json_feed(1, word + noise(SIZE)),
    "JSON, tiny entries": lambda word: json_feed(250_000, word + noise(30)),
    "damaged articles": lambda word: rss(5000, f"{word} & {noise(5700)}"),
    "damaged tiny entries": lambda word: rss(220_000, f"{word} &"),
    "damaged huge entry": lambda word: rss(1, f"{word} & {noise(SIZE)}"),
    "windows-1252": lambda word: encoded(rss(5000, word + noise(5700).replace("e", "é")), "windows-1252"),
    "windows-1251": lambda word: encoded(rss(5000, word + noise(5700).translate(CYRILLIC)), "windows-1251"),
    "windows-1252, one huge entry": lambda word: encoded(rss(1, f"{word}é{noise(SIZE)}"), "windows-1252"),
    "UTF-16": lambda word: encoded(rss(2500, word + noise(5700)), "utf-16"),
    "h-feed": lambda word: h_feed(250_000, word),
}
OPTIONS = {"shape": "", "cap": 4}


def status(tidings: Tidings, name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{tidings.pid}/status").read_text())[0]) * 1024


def spilled(tidings: Tidings) -> int:
    """The size of the temporary files that it has mapped."""
    maps = Path(f"/proc/{tidings.pid}/maps").read_text()
    ranges = re.findall(rf"(?m)^(\w+)-(\w+) rw-s .*{re.escape(str(tidings.data))}.*\(deleted\)$", maps)
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


@dataclass
class Peaks:
    heap: int = 0  # what the cap counts, touched or not
    resident: int = 0
    spilled: int = 0


@contextmanager
def capped(tidings: Tidings, extra: int) -> Iterator[Peaks]:
    heap, resident = status(tidings, "VmData"), status(tidings, "RssAnon")
    resource.prlimit(tidings.pid, resource.RLIMIT_DATA, (heap + extra, resource.RLIM_INFINITY))
    peaks, done = Peaks(), threading.Event()

    def sample() -> None:
        while not done.wait(0.005):
            peaks.heap = max(peaks.heap, status(tidings, "VmData") - heap)
            peaks.resident = max(peaks.resident, status(tidings, "RssAnon") - resident)
            peaks.spilled = max(peaks.spilled, spilled(tidings))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peaks
    finally:
        done.set()
        sampler.join()


def read_versions(trial: Trial, name: str, via: str, bodies: list[bytes]) -> None:
    size, start, folder = len(bodies[0]), time.monotonic(), trial.folder / "server"
    path = "/" + re.sub(r"\W+", "-", f"{name} {via}")
    url, is_compressed = trial.site.url(path), "compressed" in name
    link = {"Link": f'<{trial.hub.url}>; rel="hub", <{url}>; rel="self"'} if via == "push" else {}
    trial.site.route(path, Response(200, h_feed(1, "text") if name == "h-feed" else rss(0, ""), link))
    with closing(Tidings(folder, search="huge" in name, max_push_size="64MiB")) as tidings:
        feed = tidings.subscribe(url)
        lease = trial.hub.lease(url) if via == "push" else None
        with capped(tidings, trial.options.cap * max(size, LEAST_SIZE)) as peaks:
            for body in bodies:
                sent = gzip.compress(body, 1) if is_compressed else body
                if lease:
                    headers = {"Content-Encoding": "gzip" if is_compressed else None}
                    trial.hub.push(lease, sent, headers).expect(204)
                else:
                    trial.site.route(path, Response(200, sent))
                    assert not tidings.refresh(feed)["poll"]["last_error"]
                items = tidings.feed(feed)["items"]
                assert items
                if "huge" in name:
                    wait_for(lambda: not probes.index_lag(tidings), timeout=120)
    print(f"{name:28} {via} {size / MIB:3.0f} MiB {items:8,} items  heap {peaks.heap / size:.2f}  "
          f"resident {peaks.resident / size:.2f}  spilled {peaks.spilled / size:5.2f}  "
          f"{time.monotonic() - start:4.1f} s", flush=True)
    trial.site.route(path, Response(404))
    shutil.rmtree(folder)


def run(trial: Trial) -> None:
    for name, make in SHAPES.items():
        if trial.options.shape in name:
            body = make("text")
            bodies = [body, body + "\n".encode("utf-16-le" if name == "UTF-16" else "ascii"), make("edit")]
            for via in "poll", "push":
                read_versions(trial, name, via, bodies)
