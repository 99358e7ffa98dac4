"""The trials of scripts/torture, one a file.

A trial is a module of this package, and its name is the module's with dashes. The first line of its docstring
is its help. It has `run(trial)`, which prints what it measured and asserts what must hold, and may have
`OPTIONS`, the default of each flag that it reads from `trial.options`.
"""
import argparse
from dataclasses import dataclass
from pathlib import Path

from harness import Hub, Site

MIB = 2**20


@dataclass
class Trial:
    options: argparse.Namespace
    seed: int
    folder: Path  # empty, on a real disk
    site: Site
    hub: Hub
