"""The Debian package under real systemd: an upgrade, and then the manual's commands as they stand."""
from harness import ROOT

from .. import debian
from ..machine import Machine
from . import Trial

OPTIONS = {"earlier": "c269b77"}  # the commit to upgrade from


def run(trial: Trial) -> None:
    old, new = debian.package_of_commit(trial.options.earlier), debian.package_of_checkout()
    debian.lint(new)
    pages = [ROOT / "CHANGELOG.md", ROOT / "docs" / "deployment.md", ROOT / "docs" / "operations.md"]
    machine = Machine(trial.folder, debian.system_for(old, new), "package",
                      {"old.deb": old, "new.deb": new, **{page.name: page for page in pages}})
    line = None
    with machine.boot() as lines:
        for line in lines:
            print(line, flush=True)
    assert line == "all held"
