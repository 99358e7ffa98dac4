"""A push of 0.5 MB to 1,000 webhooks whose endpoint is down."""
import random
from contextlib import closing

from harness import Request, Response, Tidings, wait_for

from .. import space
from ..checks import check_store
from . import MIB, Trial

WEBHOOKS = 1000


def run(trial: Trial) -> None:
    site, chance = trial.site, random.Random(trial.seed)
    bodies: dict[str, list[int]] = {}  # their hashes, by webhook-id

    def refuse(request: Request) -> Response:
        bodies.setdefault(request.headers["webhook-id"], []).append(hash(request.body))
        site.requests.clear()
        return Response(500)

    def attempts() -> int:
        return min(map(len, list(bodies.values()))) if len(bodies) >= WEBHOOKS else 0

    with closing(Tidings(trial.folder, webhook_retry_first="1h", log_level="error")) as tidings:
        tidings.subscribe(site.feed(hub=trial.hub))
        for _ in range(WEBHOOKS):
            tidings.post("/v1/webhooks", {"url": site.route("/hook", refuse)}).expect(201)
        before = space.file_size(tidings)
        entries = [site.add_entry(str(number), content=chance.randbytes(2000).hex(" ", 4))
                   for number in range(100)]
        trial.hub.publish(*entries).expect(204)
        wait_for(lambda: attempts() == 1, timeout=300)
        grown = space.file_size(tidings) - before
        tidings.restart(advance=7200)
        wait_for(lambda: attempts() >= 2, timeout=300)
        check_store(tidings)
    size = len(site.feeds[0].render())
    print(f"a push of {size / 1e6:.2f} MB to {WEBHOOKS:,} webhooks took {grown / MIB:.1f} MiB")
    assert grown < 30 * MIB
    assert len(bodies) == WEBHOOKS and all(len(set(hashes)) == 1
                                           for hashes in bodies.values()), "a retry differed"
