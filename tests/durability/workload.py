"""Pushes, polls, renewals and every kind of consumer at once, with a ledger of what was acknowledged.

Publishers behave as a hub does: they try an entry again until it is acknowledged, and then never again. So an
item that is acknowledged and lost stays lost, and one that is stored but not acknowledged comes twice.
"""
import collections
import http.client
import itertools
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from bench.sites import polling_every
from harness import Entry, Feed, Hub, Request, Response, Site, Tidings, wait_for
from harness.callback import Callback
from harness.chats import Matrix

from .checks import check_refusal

SETTINGS: dict[str, Any] = {
    **polling_every("1s"), "lease_retry_first": "1s", "lease_retry_max": "1s",
    "verify_timeout": "1s", "webhook_retry_max": "1s", "webhook_batch": 20, "log_level": "error",
}
# How entries travel. Those that go both ways are in the feed as well as pushed, so that polls race pushes.
ROUTES = ["push", "push", "push", "both", "poll", "poll"]
SUBSCRIBER = "ledger"  # other subscribers' feeds are no business of the ledger's
SERVER_DIED = (OSError, http.client.HTTPException)


class Workload:
    """Runs from the start of a `with` block to its end, whatever happens to the server meanwhile."""

    def __init__(self, tidings: Tidings, site: Site, hub: Hub, seed: int, pause: float = 0.02) -> None:
        self.tidings, self.site, self.hub, self.pause = tidings, site, hub, pause
        self.acknowledged: list[str | None] = []
        self.offered: set[str | None] = set()
        self.counts: collections.Counter[str] = collections.Counter()
        self._read: list[str] = []
        self._cursor = "0"
        self._batches: dict[str, list[str]] = {}  # by webhook-id
        self._ending = threading.Event()
        self._threads = ThreadPoolExecutor(len(ROUTES) + 1)

        hub.lease_seconds = 1
        webhook = {"url": site.route("/webhook", self._receive), "subscriber": SUBSCRIBER}
        self._jobs: list[tuple[Any, ...]] = [(self._follow,)]
        for number, route in enumerate(ROUTES):
            feed = site.feed(hub=None if route == "poll" else hub)
            record = tidings.subscribe(feed, subscriber=SUBSCRIBER)
            if route != "poll":
                hub.lease(feed)
            self._jobs.append((self._publish, feed, record["id"], route, random.Random(f"{seed} {number}")))
        tidings.post("/v1/webhooks", webhook).expect(201)

        # Matrix drops a repeated message by its id, so the chat must end up with each item exactly once.
        self._chat = Matrix()
        digest = {**self._chat.webhook, "subscriber": SUBSCRIBER, "every": 1, "template": "{url}"}
        tidings.post("/v1/webhooks", digest).expect(201)
        topic = tidings.post("/v1/outputs", {"subscriber": SUBSCRIBER}).expect(201)["urls"]["atom"]
        self._callback = Callback(site, f"{tidings.url}/hub", topic)
        self._pushed: dict[str, None] = {}  # keys, in the order of their first push
        self._callback.ask().expect(202)

    def __enter__(self) -> "Workload":
        self._running = [self._threads.submit(*job) for job in self._jobs]
        return self

    def __exit__(self, *exception: object) -> None:
        self._ending.set()
        self._threads.shutdown()
        self._raise_failures()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        def holds() -> bool:
            self._raise_failures()
            return condition()
        wait_for(holds)

    def wait_for_progress(self, entries: int = 1) -> None:
        goal = len(self.acknowledged) + entries
        self.wait_until(lambda: len(self.acknowledged) >= goal)

    def wait_for_every_kind_of_work(self) -> None:
        before, renewals = self.counts.copy(), len(self.hub.asked)
        self.wait_until(lambda: len(self.hub.asked) > renewals
                        and all(self.counts[kind] > before[kind] for kind in [*ROUTES, "deliveries"]))

    def verify(self) -> str:
        """After the `with` block, with the server running. Returns a summary."""
        for feed in self.site.feeds:
            feed.entries.clear()
        self.tidings.restart()  # which ends any poll that is still on its way
        events = self.tidings.items(subscriber=SUBSCRIBER, updates=True)
        ids = [event["id"] for event in events]
        assert self.acknowledged, "nothing was acknowledged, so nothing could be lost"
        assert not (lost := set(self.acknowledged) - set(ids)), f"acknowledged and lost: {lost}"
        assert len(set(ids)) == len(ids), f"repeated: {collections.Counter(ids).most_common(5)}"
        assert set(ids) <= self.offered
        assert all(event["content_html"].startswith(f"<p>{event['title']} ") for event in events)

        self._read += [item["id"] for item in self.tidings.items(after=self._cursor, subscriber=SUBSCRIBER)]
        assert self._read == ids, "the reader saw another log than the one that is stored"
        wait_for(lambda: len(self._delivered()) >= len(ids))
        assert self._delivered() == ids, "the webhook did not get each item once, in order"
        self._verify_chat_and_hub(events)
        for feed in self.site.feeds:
            assert len(self.hub.leases_of(feed)) == len(feed.hubs), "a lease changed its callback"
        return (f"{len(ids):,} items, {self.counts['retries']:,} retries, {self.counts['refused']:,} of them "
                f"after a 503, {len(self.hub.asked):,} lease requests, "
                f"{self.counts['deliveries']:,} deliveries, {len(self._chat.messages):,} chat messages, "
                f"{self.counts['pushes']:,} pushes of the hub")

    def _verify_chat_and_hub(self, events: list[dict[str, Any]]) -> None:
        def links() -> list[str]:
            return " ".join(self._chat.messages).split()
        wait_for(lambda: len(links()) >= len(events) and len(self._take_pushes()) >= len(events))
        self._chat.close()
        assert not self._chat.violations
        assert links() == [event["url"] for event in events], "the chat did not get each item once, in order"
        assert list(self._pushed) == [event["key"] for event in events], "the hub lost or reordered an item"

    def _take_pushes(self) -> dict[str, None]:
        while self._callback.pushes:
            keys = re.findall(r"<entry>\n<id>urn:tidings:(.*?):", self._callback.pushes.pop(0).body.decode())
            self._pushed.update(dict.fromkeys(reversed(keys)))
            self.counts["pushes"] += 1
        return self._pushed

    def _raise_failures(self) -> None:
        for future in self._running:
            if future.done():
                future.result()

    def _publish(self, feed: Feed, feed_id: str, route: str, chance: random.Random) -> None:
        start = int(time.time())  # an older date would make an entry backfill, which webhooks leave out
        for number in itertools.count():
            title = f"entry {number}"
            text = f"<p>{title} {chance.randbytes(chance.choice([20, 500, 6000])).hex(' ', 4)}</p>"
            entry = Entry(feed, title, f"urn:{feed_id}:{number}", f"{feed.url}/{number}", text,
                          published=start + number)
            self.offered.add(entry.id)
            if route != "push":
                feed.entries = [entry]
            while not self._offer(entry, feed_id, route):
                self.counts["retries"] += 1
                if self._ending.wait(0.02):
                    return
            feed.entries = []
            self.acknowledged.append(entry.id)
            self.counts[route] += 1
            if self._ending.wait(chance.uniform(0, 2 * self.pause)):
                return

    def _offer(self, entry: Entry, feed_id: str, route: str) -> bool:
        try:
            reply = (self.tidings.post(f"/v1/feeds/{feed_id}/refresh") if route == "poll"
                     else self.hub.publish(entry))
        except SERVER_DIED:
            return False
        if reply.status == 503:
            check_refusal(reply)
            self.counts["refused"] += 1
            return False
        answer = reply.expect(200 if route == "poll" else 204)
        return route != "poll" or answer["poll"]["last_error"] is None

    def _follow(self) -> None:
        while not self._ending.wait(0.02):
            try:
                reply = self.tidings.get("/v1/items", after=self._cursor, subscriber=SUBSCRIBER, wait=1)
            except SERVER_DIED:
                continue
            if reply.status == 503:  # the store is being opened again, or the node is behind its cluster
                check_refusal(reply)
                continue
            page = reply.expect(200)
            self._read += [item["id"] for item in page["items"]]
            self._cursor = page["next"]

    def _receive(self, request: Request) -> Response | None:
        if len(request.body) < int(request.headers["Content-Length"]):
            return None
        batch = [item["id"] for item in request.json["data"]["items"]]
        assert self._batches.setdefault(request.headers["webhook-id"], batch) == batch, "a batch changed"
        self.counts["deliveries"] += 1
        self.site.requests.clear()  # a long trial would keep them all
        return Response(204)

    def _delivered(self) -> list[str]:
        """What a receiver has that drops a batch whose id it has seen."""
        return [id for batch in list(self._batches.values()) for id in batch]
