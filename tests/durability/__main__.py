"""Long trials of durability and of fair shares, on an optimised tidings."""
import argparse
import importlib
import pkgutil
import random
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import Hub, Site

from . import trials

TRIALS = {found.name.replace("_", "-"): importlib.import_module(f"{trials.__name__}.{found.name}")
          for found in pkgutil.iter_modules(trials.__path__)}


def read_options() -> argparse.Namespace:
    summaries = [f"  {name:20}{str(trial.__doc__).splitlines()[0]}" for name, trial in TRIALS.items()]
    parser = argparse.ArgumentParser(prog="scripts/torture", description=__doc__,
                                     epilog="\n".join(["trials:", *summaries]),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="+", choices=TRIALS, metavar="TRIAL")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    for name, trial in TRIALS.items():
        for flag, default in getattr(trial, "OPTIONS", {}).items():
            parser.add_argument(f"--{flag}", type=type(default), default=default,
                                help=f"for {name} (default: {default})")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    for name in options.trials:
        folder, start = Path(tempfile.mkdtemp(prefix="tidings-torture-", dir="/var/tmp")), time.monotonic()
        print(f"{name}, with seed {options.seed}; a failure leaves its files in {folder}", flush=True)
        with closing(Site()) as site, closing(Hub()) as hub:
            TRIALS[name].run(trials.Trial(options, options.seed, folder, site, hub))
        shutil.rmtree(folder)
        print(f"passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
