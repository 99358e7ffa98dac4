"""One tenant has 200 webhooks with 32 phrases each, and gets 200 items."""
from harness import Response

from ..neighbour import server_with_neighbour, tenant
from . import Trial


def run(trial: Trial) -> None:
    with server_with_neighbour(trial) as (tidings, neighbour):
        eve, source = tenant(tidings, "eve"), trial.site.feed()
        feed = tidings.subscribe(source, subscriber="eve")
        query = " OR ".join(['"bb bb"', *(f'"aa z{number}"' for number in range(31))])
        hook = {"url": trial.site.route("/hook", Response(204)), "q": query}
        for _ in range(200):
            eve.post("/v1/webhooks", hook).expect(201)
        for number in range(200):
            source.add_entry(str(number), content="aa bb " * 500)
        tidings.refresh(feed)
        neighbour.check()
