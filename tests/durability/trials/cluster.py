"""Nodes and NATS servers that are killed and frozen."""
from contextlib import closing
from typing import Any

from harness.cluster import Cluster

from .. import workload
from ..chaos import strike_repeatedly
from . import Trial

OPTIONS = {"outages": 50}


def run(trial: Trial) -> None:
    settings: dict[str, Any] = {**workload.SETTINGS, "log_level": "warn"}
    with closing(Cluster(trial.folder, **settings)) as cluster:
        print(strike_repeatedly(cluster, trial.site, trial.hub, trial.seed, trial.options.outages))
