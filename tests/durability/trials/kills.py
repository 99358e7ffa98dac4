"""kill -9 at random moments."""
from contextlib import closing

from harness import Tidings

from .. import workload
from ..kills import kill_repeatedly
from . import Trial

OPTIONS = {"kills": 1000}


def run(trial: Trial) -> None:
    with closing(Tidings(trial.folder, **workload.SETTINGS)) as tidings:
        print(kill_repeatedly(tidings, trial.site, trial.hub, trial.seed, trial.options.kills))
