"""Two tenants have 256 webhooks each that hang: one on a single host, the other on 16."""
from contextlib import ExitStack, closing

from harness import Site, wait_for

from ..neighbour import server_with_neighbour, tenant
from . import Trial


def run(trial: Trial) -> None:
    with ExitStack() as stack:
        sites = [stack.enter_context(closing(Site(f"127.0.0.{number}"))) for number in range(2, 19)]
        tidings, neighbour = stack.enter_context(server_with_neighbour(trial))
        for name, hosts in ("eve", sites[:1]), ("mal", sites[1:]):
            client = tenant(tidings, name)
            for site in hosts * (256 // len(hosts)):
                url = site.route("/hook", site.hang)
                client.post("/v1/webhooks", {"url": url, "backfill": True}).expect(201)
            tidings.subscribe(trial.site.feed(entries=["item"]), subscriber=name)
            wait_for(lambda: sum(len(site.requests) for site in hosts) > 50)
        neighbour.check()
