"""The model test, on many seeds. A failure is shortened.

`--without` takes names of steps, with commas. `--script` plays what a failure printed.
"""
from model import Script, check_script, check_seed

from . import Trial

OPTIONS = {"seeds": 200, "turns": 150, "without": "", "script": ""}


def run(trial: Trial, nodes: int = 1) -> None:
    options = trial.options
    if options.script:
        check_script(Script.parse(options.script), trial.folder, nodes)
        return
    without = options.without.split(",") if options.without else []
    for seed in range(trial.seed, trial.seed + options.seeds):
        check_seed(seed, options.turns, trial.folder, nodes, without, shortens=True)
    print(f"{options.seeds:,} seeds of {options.turns:,} turns hold")
