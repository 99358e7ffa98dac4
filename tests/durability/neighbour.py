"""A quiet tenant, whose webhook, long poll and requests must be served whatever another one does."""
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, Iterator

from bench import probes
from harness import Client, Feed, Response, Site, Tidings, wait_for
from harness.tidings import Json

from .trials import Trial


def tenant(tidings: Tidings, name: str) -> Client:
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": name}).expect(201)
    return tidings.client(token["token"])


def fill(tidings: Tidings, subscriber: str, source: Feed, count: int, **fields: Any) -> None:
    """Has the subscriber follow so many items, and waits until they are indexed."""
    for number in range(count):
        source.add_entry(str(number), **fields)
    tidings.subscribe(source, subscriber=subscriber)
    wait_for(lambda: probes.stored_items(tidings) >= count and probes.index_lag(tidings) == 0, timeout=120)


class Neighbour:
    def __init__(self, tidings: Tidings, site: Site) -> None:
        self.tidings, self.site, self.source = tidings, site, site.feed()
        self.client = tenant(tidings, "neighbour")
        self.feed: Json = tidings.subscribe(self.source, subscriber="neighbour")
        hook = {"url": site.route("/neighbour", Response(204)), "q": "news"}
        self.client.post("/v1/webhooks", hook).expect(201)

    def _waits(self, title: str) -> tuple[float, float, float]:
        """Of a request; and of a long poll and a webhook, from the start of the poll that brings an item."""
        start, posts = time.monotonic(), len(self.site.requests_to("/neighbour"))
        head = self.client.get("/v1/items", limit=20, unique=True).expect(200)["head"]
        request = time.monotonic() - start
        with ThreadPoolExecutor() as background:
            page = background.submit(self.client.get, "/v1/items", after=head, wait=10, q="news")
            time.sleep(0.05)
            self.source.add_entry(title)
            start = time.monotonic()
            self.tidings.refresh(self.feed)
            assert page.result().expect(200)["items"]
        long_poll = time.monotonic() - start
        wait_for(lambda: len(self.site.requests_to("/neighbour")) > posts)
        return request, long_poll, time.monotonic() - start

    def check(self) -> None:
        rounds = []
        for number in range(4):
            rounds.append(self._waits(f"news {number}"))
            time.sleep(0.5)  # the host's rate must not delay the next poll
        request, long_poll, webhook = (max(waits) for waits in zip(*rounds))
        print(f"the neighbour waited at most {request:.3f} s for a request, {long_poll:.3f} s for a long "
              f"poll and {webhook:.3f} s for a webhook")
        assert max(request, long_poll, webhook) < 1


@contextmanager
def server_with_neighbour(trial: Trial) -> Iterator[tuple[Tidings, Neighbour]]:
    with (closing(Site("127.0.0.100")) as site,
          closing(Tidings(trial.folder, host_rate=None, log_level="error")) as tidings):
        yield tidings, Neighbour(tidings, site)
