"""A running `tidings serve`, and short ways to use its API."""
import select
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import program
from .client import Client
from .feeds import Feed
from .ports import Port
from .waiting import TIMEOUT, wait_for

Json = dict[str, Any]


def _id(record: Json | str) -> str:
    return record if isinstance(record, str) else str(record["id"])


class Tidings(Client):
    """A server, and a client of it with the admin token. It keeps its port and folder across restarts.

    Keywords are settings: `host_rate=2` is `--host-rate=2`, and None leaves a setting at the program's
    default. `wrapper` is a command that execs the binary, such as `prlimit` or `strace -D`.
    """

    def __init__(self, folder: Path, *, start: bool = True, env: Mapping[str, str] | None = None,
                 wrapper: Sequence[str] = (), binary: Path = program.BINARY, **settings: Any) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = Port()
        super().__init__(self.port.url)
        self.folder, self.env, self.wrapper, self.binary = folder, dict(env or {}), wrapper, binary
        self.log_path = folder / "tidings.log"
        self.log_path.touch()
        self.clock = 0.0  # how many seconds its wall clock is ahead
        self.process: subprocess.Popen[str] | None = None
        self.on_close = ExitStack()  # for servers whose ports no other test may get while it runs
        self.on_close.callback(self.port.close)
        origin = f"https://{self.port.address}" if settings.get("tls_cert") else self.port.url
        self.settings: dict[str, Any] = {
            "data": folder / "data", "listen": self.port.address, "public_url": origin,
            "allow_net": "127.0.0.0/8", "host_rate": 0, "clock_settle": "1ms", **settings,
        }
        if start:
            self.start()

    @property
    def data(self) -> Path:
        return Path(self.settings["data"])

    @property
    def log(self) -> str:
        """What all its runs wrote to stderr."""
        return self.log_path.read_text(errors="replace")

    @property
    def pid(self) -> int:
        assert self.process, "tidings is not running"
        return self.process.pid

    def start(self, advance: float = 0, **settings: Any) -> None:
        """Returns once it listens. `advance` moves its wall clock on by that many seconds, for good."""
        assert not self.process, "tidings is running already"
        self.clock += advance
        self.settings.update(settings)
        env = self.env  # hub-allow-net follows allow-net, by a variable since released binaries lack the flag
        if "hub_allow_net" not in self.settings and self.settings["allow_net"]:
            env = {"TIDINGS_HUB_ALLOW_NET": self.settings["allow_net"], **env}
        env, wrapper = program.environment(env, self.clock), self.wrapper
        if wrapper and "LD_PRELOAD" in env:  # ThreadSanitizer's library would crash the wrapper
            wrapper = [*wrapper, "env", f"LD_PRELOAD={env.pop('LD_PRELOAD')}"]
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [*wrapper, self.binary, "serve", *program.flags(self.settings)], text=True,
                env=env, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout
        printed = select.poll()
        printed.register(self.process.stdout, select.POLLIN)
        line = self.process.stdout.readline() if printed.poll(TIMEOUT * 1000) else ""
        if not line.startswith("listening on "):
            self._end(signal.SIGKILL)
            raise AssertionError(f"tidings did not start: {line}\n{self.log[-5000:]}")
        self.url = line.split()[-1]
        self.ca_file = self.settings.get("tls_cert")
        self.token = self.env.get("TIDINGS_TOKEN") or (self.data / "admin.token").read_text().strip()

    def stop(self) -> None:
        """SIGTERM, which must end it cleanly."""
        status = self._end(signal.SIGTERM)
        assert status == 0, f"tidings ended with status {status}:\n{self.log[-5000:]}"

    def kill(self) -> None:
        """kill -9."""
        status = self._end(signal.SIGKILL)
        assert status == -signal.SIGKILL, f"tidings had ended with status {status}:\n{self.log[-5000:]}"

    def restart(self, advance: float = 0, **settings: Any) -> None:
        if self.process:
            self.stop()
        self.start(advance, **settings)

    def close(self) -> None:
        with self.on_close:
            if self.process:
                self.stop()

    def _end(self, number: signal.Signals) -> int:
        assert self.process and self.process.stdout, "tidings is not running"
        process, self.process = self.process, None
        with process:
            process.send_signal(number)
            try:
                wait_for(lambda: process.poll() is not None)
            finally:
                process.kill()
        self.disconnect()
        program.check_for_sanitizer_report(self.log)
        return process.returncode

    def client(self, token: str | None) -> Client:
        """A client with another token, or with none."""
        return Client(self.url, token, self.ca_file)

    def command(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a client command, such as `list`, against this server."""
        options["env"] = {"TIDINGS_TOKEN": self.token, **options.get("env", {})}
        return program.run(*arguments, "--server", self.url, **options)

    def subscription(self, source: Feed | str, **fields: Any) -> Json:
        """Subscribes, and returns the subscription."""
        url = source if isinstance(source, str) else source.url
        subscription: Json = self.post("/v1/subscriptions", {"url": url, **fields}).expect()
        return subscription

    def subscribe(self, source: Feed | str, **fields: Any) -> Json:
        """Subscribes, and returns the feed."""
        feed: Json = self.subscription(source, **fields)["feed"]
        return feed

    def feed(self, feed: Json | str) -> Json:
        """The feed as it is now."""
        current: Json = self.get(f"/v1/feeds/{_id(feed)}").expect(200)
        return current

    def wait_for_push_state(self, feed: Json | str, state: str = "active") -> Json:
        return wait_for(lambda: current if (current := self.feed(feed))["push"]["state"] == state else None)

    def refresh(self, feed: Json | str) -> Json:
        current: Json = self.post(f"/v1/feeds/{_id(feed)}/refresh").expect(200)
        return current

    def history(self, feed: Json | str) -> list[Json]:
        return list(self.get(f"/v1/feeds/{_id(feed)}/history").expect(200)["history"])

    def items(self, feed: Json | str | None = None, after: str = "0", **filters: Any) -> list[Json]:
        """Every item that passes the filters, oldest first."""
        query = {"feed": _id(feed) if feed else None, "limit": 1000, **filters}
        items: list[Json] = []
        while True:
            page = self.get("/v1/items", after=after, **query).expect(200)
            items += page["items"]
            if page["next"] in (after, page["head"]):
                return items
            after = page["next"]

    def titles(self, feed: Json | str | None = None, **filters: Any) -> list[str | None]:
        return [item.get("title") for item in self.items(feed, **filters)]
