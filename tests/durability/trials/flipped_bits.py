"""Of 1,000 flipped bits in a store, none changes an answer silently."""
import random
from collections import Counter
from contextlib import closing

from harness import Tidings

from .. import flips
from . import Trial

OPTIONS = {"flips": 1000}


def run(trial: Trial) -> None:
    draw, outcomes = random.Random(trial.seed), Counter[str]()
    with closing(Tidings(trial.folder)) as tidings:
        store = flips.fill(tidings, trial.site, draw)
        flips.restore(tidings, store)
        tidings.start()
        right = flips.answers(tidings)
        tidings.stop()
        assert all(right) and flips.judge(tidings, right) == "no answer changes"
        for _ in range(trial.options.flips):
            bit = flips.draw_bit(store, draw)
            flips.restore(tidings, store, bit)
            try:
                outcomes[flips.judge(tidings, right)] += 1
            except AssertionError as fault:
                page, byte = divmod(bit // 8, flips.PAGE)
                print(f"bit {bit % 8} of byte {byte} in page {page}: {fault}")
                outcomes["silent"] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:5}  {outcome}")
    assert not outcomes["silent"]
