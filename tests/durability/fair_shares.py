"""Small healthy feeds and new subscriptions, which must not suffer from whatever else the server is given."""
import itertools
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

from bench import probes, sites
from harness import Nginx, Tidings, fetch, wait_for

HEALTHY_FEEDS = 200

# The defaults, but that feeds are polled every two seconds.
SETTINGS: dict[str, Any] = {**sites.polling_every("2s"), "host_rate": None, "log_level": "warn"}


@dataclass
class Share:
    """How the healthy feeds and the subscriptions fared."""
    polls_kept: float = 0  # of the rate without the load
    slowest_subscription_s: float = 0
    body_mib: float = 0  # these two are peaks
    anonymous_mib: float = 0

    def __str__(self) -> str:
        return (f"the healthy feeds kept {self.polls_kept:.0%} of their polls, and the slowest subscription "
                f"took {self.slowest_subscription_s:.2f} s; bodies took at most {self.body_mib:.0f} MiB, and "
                f"RssAnon {self.anonymous_mib:.0f} MiB")

    def check(self) -> None:
        assert self.polls_kept >= 0.8 and self.slowest_subscription_s < 2


@dataclass
class HealthyFeeds:
    """Each has a host of its own, and another title at every poll, so that each poll needs a worker."""
    tidings: Tidings
    nginx: Nginx
    numbers: Iterator[int] = field(default_factory=itertools.count)
    usual_rate: float = 0

    def new_url(self) -> str:
        return sites.named_host(self.nginx, f"healthy-{next(self.numbers)}") + "/feed"

    def _requests(self) -> int:
        return int(fetch(f"{self.nginx.url}/status").text.splitlines()[2].split()[2])

    def follow(self) -> None:
        sites.import_feeds(self.tidings, [self.new_url() for _ in range(HEALTHY_FEEDS)], "healthy")
        wait_for(lambda: self._requests() > 3 * HEALTHY_FEEDS)
        self.usual_rate = self._watch(8.4, Share())

    def _watch(self, seconds: float, share: Share) -> float:
        """Subscribes and unsubscribes once a second. Returns the healthy feeds' polls a second."""
        before, start, subscriptions = self._requests(), time.monotonic(), 0
        while (sent := time.monotonic()) < start + seconds:
            subscription = self.tidings.subscription(self.new_url())
            share.slowest_subscription_s = max(share.slowest_subscription_s, time.monotonic() - sent)
            self.tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect()
            subscriptions += 1
            time.sleep(max(min(sent + 1, start + seconds) - time.monotonic(), 0))
        return (self._requests() - before - subscriptions) / (time.monotonic() - start)

    def share_over(self, seconds: float) -> Share:
        share = Share()
        with (probes.Peak(lambda: probes.metric(self.tidings, "tidings_fetch_body_bytes")) as bodies,
              probes.Peak(lambda: probes.anonymous_mib(self.tidings)) as memory):
            share.polls_kept = self._watch(seconds, share) / self.usual_rate
        share.body_mib, share.anonymous_mib = bodies.value / 2**20, memory.value
        return share


@contextmanager
def healthy_feeds(tidings: Tidings, folder: Path) -> Iterator[HealthyFeeds]:
    with closing(Nginx(folder / "healthy", """
            location /status { stub_status; }
            location /feed {
                default_type application/atom+xml;
                return 200 '<feed xmlns="http://www.w3.org/2005/Atom"><title>$msec</title>
                            <entry><id>1</id><title>$host</title></entry></feed>';
            }""")) as nginx:
        healthy = HealthyFeeds(tidings, nginx)
        healthy.follow()
        yield healthy


def feeds_stored(tidings: Tidings, subscriber: str) -> int:
    """How many of the subscriber's feeds have items."""
    stored, after = 0, None
    while True:
        page = tidings.get("/v1/subscriptions", subscriber=subscriber, limit=1000, after=after).expect(200)
        stored += sum(subscription["feed"]["items"] > 0 for subscription in page["subscriptions"])
        if not (after := page["next"]) or not page["subscriptions"]:
            return stored
