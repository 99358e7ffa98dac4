"""Spells of failing writes and syncs."""
from contextlib import closing

from harness import Tidings

from .. import workload
from ..disk import Disk, fail_repeatedly
from . import Trial

OPTIONS = {"spells": 200}


def run(trial: Trial) -> None:
    disk = Disk(trial.folder)
    with closing(Tidings(trial.folder, env=disk.env, **workload.SETTINGS)) as tidings:
        print(fail_repeatedly(tidings, disk, trial.site, trial.hub, trial.seed, trial.options.spells))
