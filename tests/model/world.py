"""The servers, the publishers and the tenants of one run."""
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Iterator

from harness import Hub, Site, Tidings, wait_for
from harness.cluster import Cluster
from harness.tidings import Json

from .publishers import Article, Calendar, Paywall, Publication, public
from .tenants import Tenant

TENANTS = ["ann", "bob", "cyd"]
PUBLIC = ["news", "blog"]
PUBLICATIONS = [*PUBLIC, "private"]  # the last is each tenant's own
LEAP = 3  # how many days pass at a time. No rule of retention in use is that short

# Feeds are fetched only when a step asks for it, so that a seed does the same each time.
_PACES = "min max min_few pro boosted push_fallback quiet_month quiet_year".split()
SETTINGS: dict[str, Any] = {
    **{f"poll_{pace}": "300d" for pace in _PACES}, "clock_settle": "1ms",
    "lease_length": "300d", "webhook_retry_first": "50ms", "host_connections": 8,
}
_ACTIVITY = "tidings_events_total", "tidings_items", "tidings_polls_in_flight", "tidings_write_queue"


class World:
    def __init__(self, folder: Path, nodes: int, settings: dict[str, int]) -> None:
        self.calendar = Calendar()
        self.settings = settings
        self.has_own_retention = False  # some feed has been given one
        self.tenants: dict[str, Tenant] = {}
        self._uptime: int | None = None if nodes > 1 else 0
        with ExitStack() as stack:
            self.site, self.hub = stack.enter_context(closing(Site())), stack.enter_context(closing(Hub()))
            chosen: dict[str, Any] = {**SETTINGS, **settings}
            self.nodes = (stack.enter_context(closing(Cluster(folder, nodes, 1, **chosen))).nodes if nodes > 1
                          else [stack.enter_context(closing(Tidings(folder, **chosen)))])
            self.admin = self.nodes[0]
            self.public = {name: public(name, self.calendar, self.site, self.hub) for name in PUBLIC}
            self.paywall = Paywall(TENANTS, self.calendar, self.site)
            stack.callback(self._release)
            for name in TENANTS:
                self.admit(name)
            self.close = stack.pop_all().close

    def _release(self) -> None:
        self.paywall.open.set()
        for tenant in self.tenants.values():
            tenant.close()

    def admit(self, name: str) -> None:
        """Makes a new tenant of that name. In a cluster, each uses another node."""
        if name in self.tenants:
            self.tenants[name].close()
        node = self.nodes[TENANTS.index(name) % len(self.nodes)]
        self.tenants[name] = Tenant(name, node, self.site, lambda: self._uptime)

    def publication(self, name: str, tenant: str) -> Publication:
        return self.public.get(name) or self.paywall.publications[tenant]

    def articles(self) -> dict[str, Article]:
        everything = *self.public.values(), *self.paywall.publications.values()
        return {article.name: article for publication in everything for article in publication.articles}

    def feeds_at(self, *urls: str) -> list[Json]:
        feeds = self.admin.get("/v1/feeds", limit=1000).expect(200)["feeds"]
        return [feed for feed in feeds if feed["url"] in urls]

    def may_be_pruned(self, tenant: Tenant, article: Article) -> bool:
        renewed = max(article.day, tenant.renewed.get(article.name, 0))
        return ("keep_days" in self.settings or self.has_own_retention) and self.calendar.day - renewed > LEAP

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Surrounds a restart."""
        before, self._uptime = self._uptime, None
        yield
        wait_for(lambda: all(node.get("/healthz").status == 200 for node in self.nodes))
        self._uptime = None if before is None else before + 1

    def settle(self) -> None:
        """Waits until no node is at work, and nothing has happened between two looks."""
        seen: list[object] = []

        def is_calm() -> bool:
            reports = [dict(line.rsplit(" ", 1) for line in node.get("/metrics").text.splitlines())
                       for node in self.nodes]
            counts = [[float(report[name]) for name in _ACTIVITY] for report in reports]
            seen.append((len(self.site.requests), len(self.hub.requests), counts))
            return seen[-2:-1] == seen[-1:] and not any(polls or writes for _, _, polls, writes in counts)
        wait_for(is_calm)
