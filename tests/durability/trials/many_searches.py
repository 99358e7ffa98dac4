"""30 phrase searches at once over 100,000 items."""
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import permutations
from typing import Any
from urllib.parse import urlencode

from bench import probes, sites, stores, tools
from harness import Tidings, wait_for

from ..fair_shares import SETTINGS, healthy_feeds
from . import Trial

SECONDS = 20


def run(trial: Trial) -> None:
    settings: dict[str, Any] = {**SETTINGS, "poll_push_fallback": "1d", "host_rate": 0}
    with closing(Tidings(trial.folder, **settings)) as tidings:
        targets = sites.lease_feeds(tidings, trial.folder / "leases", 100)
        tools.load(tidings.port, targets, count=100000 // stores.ENTRIES_PER_PUSH,
                   entries=stores.ENTRIES_PER_PUSH, connections=32).all_were(204)
        wait_for(lambda: probes.index_lag(tidings) == 0, timeout=600)

        # Nearly every item has these words, and few have them in a row: each search reads many items.
        words = tools.tool("corpus", words=8).decode().split()
        phrases = map(" ".join, permutations(words, 3))
        paths = ["/v1/items?" + urlencode({"q": f'"{phrase}"'}) for phrase in phrases]
        with healthy_feeds(tidings, trial.folder) as healthy, ThreadPoolExecutor() as background:
            searching = background.submit(tools.load, tidings.port, paths, connections=30, ms=SECONDS * 1000,
                                          token=tidings.token)
            share = healthy.share_over(SECONDS)
            searches = searching.result().all_were(200)
    print(f"{searches.count:,} searches were answered; {share}")
    share.check()
