"""Miniflux on a PostgreSQL of its own, both with their default settings."""
import os
import secrets
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from harness import Client, Port, wait_for

from . import probes

_DATABASE_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def _postgresql_programs() -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        raise FileNotFoundError("Miniflux needs Debian's postgresql package")
    return found[-1].parent


def _children(pid: int) -> list[int]:
    return [int(child) for child in subprocess.check_output(["pgrep", "-P", str(pid)]).split()]


def _reaped_cpu_seconds(pid: int) -> float:
    """Of the children that it has waited for."""
    cutime, cstime = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return (int(cutime) + int(cstime)) / os.sysconf("SC_CLK_TCK")


class Miniflux:
    """It fetches only when it is asked to."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self._folder, self._programs = folder, _postgresql_programs()
        with ExitStack() as stack:
            self._start_postgresql(stack)
            self._start_miniflux(stack, binary)
            self._stack = stack.pop_all()

    def _start_postgresql(self, stack: ExitStack) -> None:
        self._folder.chmod(0o700)  # whoever reaches the socket in it is trusted
        if _DATABASE_USER:
            shutil.chown(self._folder, _DATABASE_USER)
        options: dict[str, Any] = {"user": _DATABASE_USER, "cwd": self._folder, "stdout": subprocess.DEVNULL}
        subprocess.run([self._programs / "initdb", "-D", "db", "-U", "miniflux", "-A", "trust", "-E", "UTF8",
                        "--locale=C.UTF-8", "--no-sync"], check=True, **options)
        self._postgresql = stack.enter_context(subprocess.Popen(
            [self._programs / "postgres", "-D", "db", "-k", self._folder, "-h", "",
             "--log_min_messages=panic"], **options))
        stack.callback(self._postgresql.send_signal, signal.SIGINT)
        wait_for(lambda: subprocess.call([self._programs / "pg_isready", "-qh", self._folder]) == 0)

    def _start_miniflux(self, stack: ExitStack, binary: Path) -> None:
        port = stack.enter_context(closing(Port()))
        self._process = stack.enter_context(subprocess.Popen([binary], stdout=2, env={
            "DATABASE_URL": f"host={self._folder} user=miniflux dbname=postgres sslmode=disable",
            "RUN_MIGRATIONS": "1", "CREATE_ADMIN": "1", "ADMIN_USERNAME": "reader",
            "ADMIN_PASSWORD": secrets.token_hex(), "LISTEN_ADDR": port.address,
            "DISABLE_SCHEDULER_SERVICE": "1", "LOG_LEVEL": "error"}))
        stack.callback(self._process.terminate)
        wait_for(port.listening)
        # With a password, each request would pay for bcrypt.
        self._client, self._key = Client(port.url), secrets.token_hex()
        self.sql(f"insert into api_keys (user_id, token, description) values (1, '{self._key}', 'bench')")

    def close(self) -> None:
        self._client.disconnect()
        self._stack.close()

    def request(self, method: str, path: str, json: Any = None, **query: Any) -> Any:
        return self._client.request(method, path, json, headers={"X-Auth-Token": self._key}, **query).expect()

    def sql(self, statement: str) -> str:
        return subprocess.check_output([self._programs / "psql", "-XAt", "-h", self._folder, "-U", "miniflux",
                                        "-c", statement, "postgres"], text=True)

    def cpu_seconds(self) -> float:
        """Of Miniflux and every process of PostgreSQL, past and present."""
        server = self._postgresql.pid
        while True:  # a child that is reaped meanwhile would be counted twice, or not at all
            children = _children(server)
            seconds = _reaped_cpu_seconds(server)
            for child in children:
                with suppress(OSError):
                    seconds += probes.process_cpu_seconds(child)
            if _children(server) == children:
                return seconds + sum(map(probes.process_cpu_seconds, [server, self._process.pid]))
