"""The model test on three nodes, with a tenant on each. It takes the options of `model`."""
from . import Trial, model


def run(trial: Trial) -> None:
    model.run(trial, nodes=3)
