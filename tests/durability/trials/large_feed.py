"""Feeds and a push of very many tiny entries, while small pushes go on.

The limits are the defaults. No small push may wait half a second.
"""
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Callable

from harness import Response, Tidings

from ..checks import check_store
from . import Trial

OPTIONS = {"entries": 250_000}


def tiny_entries(count: int, prefix: str = "") -> bytes:
    items = "".join(f"<item><guid>{prefix}{number}</guid></item>" for number in range(count))
    return f"<rss><channel>{items}</channel></rss>".encode()


def run(trial: Trial) -> None:
    site, hub, count = trial.site, trial.hub, trial.options.entries
    with closing(Tidings(trial.folder / "server")) as tidings, ThreadPoolExecutor() as pool:
        small, pushed = site.feed(hub=hub), site.feed(hub=hub)
        for source in small, pushed:
            tidings.wait_for_push_state(tidings.subscribe(source))
        polled = tidings.subscribe(site.route("/large", Response(200, tiny_entries(0))))

        def beside(name: str, work: Callable[[], object]) -> None:
            start, job, waits = time.monotonic(), pool.submit(work), []
            while not job.done():
                sent = time.monotonic()
                hub.publish(small.add_entry("meanwhile")).expect(204)
                waits.append(time.monotonic() - sent)
            job.result()
            print(f"{name}: {time.monotonic() - start:.1f} s; the slowest of {len(waits):,} pushes "
                  f"took {max(waits):.3f} s")
            assert max(waits) < 0.5

        def poll(name: str, body: bytes) -> None:
            site.route("/large", Response(200, body))
            beside(name, lambda: tidings.refresh(polled))

        poll(f"a poll of {count:,} new entries", tiny_entries(count))
        poll("the same again", tiny_entries(count) + b"\n")
        assert tidings.feed(polled)["items"] == count
        poll("a million, which is past the limit", tiny_entries(1_000_000))
        assert "entries" in tidings.feed(polled)["poll"]["last_error"]
        body = tiny_entries(count, "pushed-")
        beside(f"a push of {count:,}", lambda: hub.push(hub.lease(pushed), body).expect(204))
        assert tidings.subscribe(pushed)["items"] == count
        check_store(tidings)
