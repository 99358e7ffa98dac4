"""Where the binary is, the environment it runs in, and running it for one command."""
import functools
import os
import re
import subprocess
from pathlib import Path
from typing import Any, Mapping

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("TIDINGS_BINARY", ROOT / "build-dev" / "tidings")).absolute()
SHARED = ROOT.parent / "shared"  # third-party samples; tests that need them skip without it

_SANITIZER_OPTIONS = {
    # The first lets faketime be preloaded. The second keeps the allocator from reading the clock, which
    # would enter faketime while that is still allocating.
    "ASAN_OPTIONS": "verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1",
    "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
    "TSAN_OPTIONS": "second_deadlock_stack=1",
}
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+: runtime error: ")


def environment(extra: Mapping[str, str] | None = None, clock: float = 0) -> dict[str, str]:
    """Ours without what would configure tidings, and with the wall clock `clock` seconds ahead."""
    variables = {name: value for name, value in os.environ.items()
                 if not re.fullmatch(r"TIDINGS_.*|NOTIFY_SOCKET|.*_proxy", name, re.IGNORECASE)}
    for name, options in _SANITIZER_OPTIONS.items():
        variables[name] = f"{options}:{variables.get(name, '')}"
    variables.update(extra or {})
    if clock:
        variables.update(LD_PRELOAD=f"{_faketime()} {(extra or {}).get('LD_PRELOAD', '')}".strip(),
                         FAKETIME=f"{round(clock):+d}", FAKETIME_DONT_FAKE_MONOTONIC="1",
                         FAKETIME_FORCE_MONOTONIC_FIX="0")
    return variables


@functools.cache
def version() -> str:
    return run("--version").stdout.split()[1]


@functools.cache
def thread_sanitizer() -> list[str]:
    """The path of its library, if the binary is built with it."""
    return re.findall(r"/\S+/libtsan\S+", subprocess.check_output(["ldd", BINARY], text=True))


def _faketime() -> str:
    """ThreadSanitizer must come before it, or it would miss that a wait on a condition gives up the mutex."""
    for library in Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"):
        return " ".join([*thread_sanitizer(), str(library)])
    raise FileNotFoundError("moving the clock needs Debian's faketime package")


def flags(settings: Mapping[str, Any]) -> list[str]:
    """host_rate=0 becomes --host-rate=0. None is left out, and a list repeats the flag."""
    return [f"--{name.replace('_', '-')}={('off', 'on')[value] if isinstance(value, bool) else value}"
            for name, values in settings.items() if values is not None
            for value in (values if isinstance(values, list) else [values])]


def check_for_sanitizer_report(output: str) -> None:
    if report := _SANITIZER_REPORT.search(output):
        raise AssertionError(output[output.rfind("\n", 0, report.start()) + 1:][:20000])


def run(*arguments: object, input: str | bytes = b"", env: Mapping[str, str] | None = None,
        cwd: Path | None = None, timeout: float = 60) -> subprocess.CompletedProcess[str]:
    """Runs `tidings ARGUMENTS` to its end. A crash or a sanitizer report raises; an exit code does not."""
    done = subprocess.run([BINARY, *map(str, arguments)], env=environment(env), cwd=cwd, timeout=timeout,
                          input=input.encode() if isinstance(input, str) else input, capture_output=True)
    errors = done.stderr.decode(errors="replace")
    check_for_sanitizer_report(errors)
    assert done.returncode >= 0, f"tidings died of signal {-done.returncode}:\n{errors}"
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), errors)
