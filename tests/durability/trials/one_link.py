"""One tenant has 20,000 items with one link, and another reads pages with `unique`."""
import time

from ..neighbour import fill, server_with_neighbour
from . import Trial

LINK = "https://example.com/story"


def run(trial: Trial) -> None:
    with server_with_neighbour(trial) as (tidings, neighbour):
        fill(tidings, "eve", trial.site.feed(), 20000, link=LINK)
        fill(tidings, "neighbour", trial.site.feed(), 20, link=LINK)
        start = time.monotonic()
        neighbour.client.get("/v1/items", limit=20, unique=True).expect(200)
        page = time.monotonic() - start
        neighbour.check()
    print(f"a page of 20 with `unique` took {page:.3f} s")
    assert page < 0.05
