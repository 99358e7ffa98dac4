"""The ways to install tidings, each ending with the optimised binary doing its main job.

Everything is unpacked into the test's own folder: nothing is installed on this machine.
"""
import subprocess

import pytest

from harness import ROOT
from harness.program import environment


def execute(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done


def do_the_main_job(tidings, site, hub):
    feed = tidings.subscribe(site.feed(hub=hub, entries=["backfill"]))
    assert hub.publish(site.add_entry("pushed")).status == 204
    tidings.kill()
    tidings.start()
    site.add_entry("polled")
    tidings.refresh(feed)
    assert tidings.titles(feed) == ["backfill", "pushed", "polled"]
    assert "<html" in tidings.get("/").text
    tidings.stop()


@pytest.mark.builds
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_fresh_clone_runs_and_installs(make_tidings, site, hub, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "root" / "usr" / "local"
    execute("git", "clone", "--depth=1", ROOT.as_uri(), clone)

    script = clone / "scripts" / "run"
    assert execute(script, "--help", cwd=tmp_path).stdout.startswith("Usage: tidings serve")
    through_script = ["bash", "-c", 'exec "$0" "${@:2}"']  # the script supplies the word "serve" itself
    do_the_main_job(make_tidings(binary=script, wrapper=through_script), site, hub)
    assert execute("git", "status", "--porcelain", cwd=clone).stdout == ""

    install = ["meson", "install", "-C", clone / "build", "--destdir", tmp_path / "root"]
    execute(*install)
    config = prefix / "etc" / "tidings" / "tidings.conf"
    config.write_text(config.read_text() + "keep-days = 90\n")
    execute(*install)
    assert config.read_text().endswith("keep-days = 90\n")
    clone.rename(tmp_path / "moved")
    do_the_main_job(make_tidings(binary=prefix / "bin" / "tidings", config=config), site, hub)


@pytest.mark.builds
def test_the_debian_package_holds_a_working_service(make_tidings, site, hub, tmp_path):
    package = execute(ROOT / "scripts" / "package", tmp_path).stdout.strip()
    root = tmp_path / "root"
    execute("dpkg-deb", "--raw-extract", package, root)
    binary, config = root / "usr/bin/tidings", root / "usr/share/tidings/tidings.conf"

    version = execute("dpkg-deb", "--field", package, "Version").stdout
    assert execute(binary, "--version").stdout == f"tidings {version}"
    assert (ROOT / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {version}")
    assert not (root / "DEBIAN/conffiles").exists(), "dpkg would ask about an edited one in an upgrade"
    assert "tidings.service" in (root / "DEBIAN/postinst").read_text()
    for page, phrase in ("man1/tidings.1.gz", "follow"), ("man5/tidings.conf.5.gz", "public-url"):
        shown = execute("man", "--warnings", "--local-file", root / "usr/share/man" / page)
        assert phrase in shown.stdout and "warning" not in shown.stderr

    unit = (root / "lib/systemd/system/tidings.service").read_text()
    assert "Type=notify\nExecStart=/usr/bin/tidings serve --config /etc/tidings/tidings.conf\n" in unit
    unpacked = tmp_path / "tidings.service"
    unpacked.write_text(unit.replace("/usr/bin/tidings", str(binary)))
    assert "tidings.service" not in execute("systemd-analyze", "verify", "--man=no", unpacked).stderr
    execute("systemd-analyze", "security", "--offline=true", "--threshold=20", unpacked)

    do_the_main_job(make_tidings(binary=binary, config=config), site, hub)
