"""Power cuts of a virtual machine while the packaged service takes pushes.

A cut loses what the guest's kernel has not written, which kill -9 does not. The guest also notes each push in
a control file that it never syncs. That file must lose some, or the trial could not have seen a loss.
"""
import itertools
import json
import random
from typing import Any, Iterator

from .. import debian
from ..machine import Machine
from . import Trial

OPTIONS = {"cuts": 8}


def reports(lines: Iterator[str]) -> Iterator[Any]:
    for line in lines:
        assert line.startswith("{"), "\n".join(["the guest failed:", line, *itertools.islice(lines, 60)])
        yield json.loads(line)
    raise AssertionError("the machine stopped by itself")


def run(trial: Trial) -> None:
    package, chance = debian.package_of_checkout(), random.Random(trial.seed)
    machine = Machine(trial.folder, debian.system_for(package), "power_cut", {"new.deb": package})
    acknowledged: set[str] = set()
    for cuts in range(trial.options.cuts + 1):
        with machine.boot() as lines:
            guest = reports(lines)
            found = next(guest)
            assert not (lost := acknowledged - set(found["stored"])), f"acknowledged and lost: {lost}"
            assert len(set(found["stored"])) == len(found["stored"]), "an item was repeated"
            lost_by_control = acknowledged - set(found["control"])
            print(f"after {cuts} cuts: the store has all {len(acknowledged):,} acknowledged pushes, and the "
                  f"unsynced file has lost {len(lost_by_control):,}", flush=True)
            if cuts < trial.options.cuts:
                acknowledged |= {each["pushed"] for each in itertools.islice(guest, chance.randint(20, 200))}
        acknowledged |= {json.loads(line)["pushed"] for line in machine.last_lines}
    assert lost_by_control, "even the unsynced file lost nothing, so these cuts prove nothing"
