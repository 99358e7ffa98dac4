"""Debian packages of tidings, and a Debian system to install them in. Both are slow to make, so are cached.

Deleting the cache folder is always safe.
"""
import hashlib
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tidings"
SUITE = "bookworm"
SYSTEM_PACKAGES = ["linux-image-cloud-amd64", "systemd-sysv", "udev", "dbus", "sudo", "python3", "ssl-cert"]

# At each boot, the system mounts its second disk and runs the program on it.
TRIAL_UNIT = """\
[Service]
ExecStartPre=/bin/mount --mkdir --read-only /dev/vdb /trial
ExecStart=/trial/run
ExecStopPost=/bin/systemctl poweroff --force
StandardOutput=file:/dev/ttyS1
StandardError=inherit

[Install]
WantedBy=multi-user.target
"""


def _output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, cwd=ROOT)


def _as_root(*command: object) -> None:
    _output(*(["sudo"] if os.geteuid() else []), *command)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@contextmanager
def _making(entry: Path) -> Iterator[Path]:
    """An empty folder, which becomes the cache's entry if the block succeeds."""
    print(f"making {entry}", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        (folder := Path(scratch) / "entry").mkdir()
        yield folder
        folder.rename(entry)


def _build_package(source: Path, folder: Path) -> None:
    built = subprocess.run([source / "scripts" / "package", folder], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[-5000:]


def package_of_commit(commit: str) -> Path:
    entry = CACHE / f"package-{_output('git', 'rev-parse', commit).strip()}"
    if not entry.exists():
        with _making(entry) as folder, tempfile.TemporaryDirectory() as source:
            _output("git", "archive", "--output", f"{source}/source.tar", commit)
            _output("tar", "--extract", "--file", f"{source}/source.tar", "--directory", source)
            _build_package(Path(source), folder)
    return next(entry.glob("tidings_*.deb"))


def package_of_checkout() -> Path:
    """It is built again when any file outside tests/ has changed."""
    names = _output("git", "ls-files", "--cached", "--others", "--exclude-standard", ":!tests").splitlines()
    present = sorted(name for name in names if (ROOT / name).exists())
    contents = [name.encode() + (ROOT / name).read_bytes() for name in present]
    entry = CACHE / f"package-{_digest(*contents)}"
    if not entry.exists():
        with _making(entry) as folder:
            _build_package(ROOT, folder)
    return next(entry.glob("tidings_*.deb"))


def lint(package: Path) -> None:
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error", package], check=True)


def _dependencies(package: Path) -> list[str]:
    return [entry.split()[0] for entry in _output("dpkg-deb", "--field", package, "Depends").split(",")]


def _mirror() -> str:
    """The one that this machine's apt uses."""
    mirrors = _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                      f"Codename: {SUITE}").split()
    assert mirrors, f"apt knows no mirror of Debian {SUITE}; run apt-get update"
    return mirrors[0]


def system_for(*packages: Path) -> Path:
    """A folder with `kernel`, `initrd` and `root.img`, a system that has what the packages depend on."""
    dependencies = [name for package in packages for name in _dependencies(package)]
    wanted = ",".join(sorted({*SYSTEM_PACKAGES, *dependencies}))
    entry = CACHE / f"system-{_digest(wanted.encode(), TRIAL_UNIT.encode())}"
    if entry.exists():
        return entry
    with _making(entry) as folder:
        root = folder / "root"
        (folder / "trial.service").write_text(TRIAL_UNIT)
        (folder / "root.img").touch()
        try:
            _as_root("mmdebstrap", "--quiet", "--variant=apt", f"--include={wanted}",
                     f"--customize-hook=copy-in {folder}/trial.service /etc/systemd/system",
                     '--customize-hook=systemctl --quiet --root="$1" enable trial',
                     '--customize-hook=echo trial >"$1/etc/hostname"',
                     '--customize-hook=echo 127.0.0.1 localhost trial >"$1/etc/hosts"',
                     SUITE, root, _mirror())
            for name, link in ("kernel", "vmlinuz"), ("initrd", "initrd.img"):
                _as_root("install", "--mode=644", root / link, folder / name)
            _as_root("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "root.img", "2G")
        finally:
            _as_root("rm", "-rf", "--one-file-system", root)
    return entry
