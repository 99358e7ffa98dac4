"""An import of 3,000 feeds, of 300 kB in the median and sent at 0.25 to 4 MB a second.

It runs twice: with the default memory for bodies, and with more than it could use.
"""
import random
import shutil
from contextlib import closing

from bench import sites, tools
from harness import Nginx, Tidings

from ..fair_shares import SETTINGS, feeds_stored, healthy_feeds
from . import Trial

SECONDS = 20


def run(trial: Trial) -> None:
    dice = random.Random(trial.seed)
    sizes = [min(max(round(dice.lognormvariate(0, 1) * 30), 1), 400) for _ in range(3000)]  # in entries
    for entries in set(sizes):
        (trial.folder / f"{entries}.xml").write_bytes(tools.tool("corpus", entries=entries, least=10000))
    paths = [f"/{entries}.xml?rate={round(250000 * 16 ** dice.random())}" for entries in sizes]

    server = f"root {trial.folder}; sendfile on; limit_rate $arg_rate;"
    rates, shares = [], []
    for memory in None, "64GiB":
        folder = trial.folder / "round"
        with (closing(Nginx(folder / "site", server)) as nginx,
              closing(Tidings(folder, **SETTINGS, fetch_memory=memory)) as tidings,
              healthy_feeds(tidings, folder) as healthy):
            urls = [sites.named_host(nginx, number) + path for number, path in enumerate(paths)]
            sites.import_feeds(tidings, urls, "new")
            shares.append(healthy.share_over(SECONDS))
            rates.append(feeds_stored(tidings, "new") / SECONDS)
        print(f"fetch-memory {memory or 'by default'}: {rates[-1]:.0f} stored a second; {shares[-1]}",
              flush=True)
        shutil.rmtree(folder)
    shares[0].check()
    assert rates[0] >= rates[1] / 2 > 0
