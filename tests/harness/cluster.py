"""Real NATS servers, and tidings nodes that share them."""
import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator, Sequence

from . import program
from .client import fetch
from .ports import Port
from .tidings import Tidings
from .waiting import TIMEOUT, wait_for


class NatsServer:
    """One nats-server with JetStream. It keeps its ports and its folder across restarts."""

    def __init__(self, folder: Path, config: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.name, self.config = folder, folder.name, config
        self.port, self.route_port, self.monitor_port = Port(), Port(), Port()
        self.url = f"nats://{self.port.address}"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, peers: Sequence["NatsServer"] = ()) -> None:
        """`peers` are all servers of its cluster, itself included."""
        config = (f'server_name: "{self.name}"\nlisten: "{self.port.address}"\n'
                  f'http: "{self.monitor_port.address}"\njetstream {{ store_dir: "{self.folder}" }}\n')
        if len(peers) > 1:
            routes = ", ".join(f'"nats://{peer.route_port.address}"' for peer in peers if peer is not self)
            config += f'cluster {{name: tidings, listen: "{self.route_port.address}", routes: [{routes}]}}\n'
        (self.folder / "nats.conf").write_text(config + self.config)
        binary = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin") or "nats-server"
        log = self.folder / "nats.log"
        self.process = process = subprocess.Popen([binary, "-c", self.folder / "nats.conf", "-l", log],
                                                  stdin=subprocess.DEVNULL, start_new_session=True)
        wait_for(lambda: process.poll() is not None or self.port.listening())
        assert process.poll() is None, log.read_text() if log.exists() else "nats-server did not start"

    def stream(self) -> dict[str, Any]:
        """What this server knows of the one stream; empty if it has none."""
        report = json.loads(fetch(f"{self.monitor_port.url}/jsz?streams=true&config=true").body)
        streams = [stream for account in report.get("account_details", [])
                   for stream in account.get("stream_detail", [])]
        return dict(streams[0]) if streams else {}

    def publish(self, subject: str, data: bytes) -> None:
        with socket.create_connection((self.port.host, self.port.number)) as connection:
            message = b"PUB %s %d\r\n%s\r\n" % (subject.encode(), len(data), data)
            connection.sendall(b"CONNECT {}\r\n" + message + b"PING\r\n")
            assert b"PONG\r\n" in connection.makefile("rb")

    @contextlib.contextmanager
    def listen(self, subject: str) -> Iterator[Iterator[bytes]]:
        """Gives the messages that are published from now on."""
        with socket.create_connection((self.port.host, self.port.number), TIMEOUT) as connection:
            connection.sendall(b"CONNECT {}\r\nSUB %s 1\r\nPING\r\n" % subject.encode())
            lines = connection.makefile("rb")
            assert b"PONG\r\n" in lines
            yield (lines.read(int(line.split()[-1])) for line in lines if line.startswith(b"MSG "))

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def close(self) -> None:
        self.kill()
        for port in self.port, self.route_port, self.monitor_port:
            port.close()


class Cluster:
    """Keywords are settings of every node. The first node's address is the public URL of all."""

    def __init__(self, folder: Path, nodes: int = 3, servers: int = 3, binary: Path = program.BINARY,
                 **settings: Any) -> None:
        self.folder, self.binary, self.settings = folder, binary, settings
        self.token = secrets.token_urlsafe()
        self.servers = [NatsServer(folder / f"nats-{number + 1}") for number in range(servers)]
        self.nodes: list[Tidings] = []
        self.urls = ",".join(server.url for server in self.servers)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            for server in self.servers:
                server.start(self.servers)
            for _ in range(nodes):
                self.add_node()
            on_failure.pop_all()

    def add_node(self, start: bool = True, **settings: Any) -> Tidings:
        name = f"node-{len(self.nodes) + 1}"
        node = Tidings(self.folder / name, start=False, binary=self.binary, env={"TIDINGS_TOKEN": self.token},
                       **{"nats": self.urls, "node_name": name, **self.settings, **settings})
        self.settings.setdefault("public_url", node.settings["public_url"])
        self.nodes.append(node)
        if start:
            node.start()
        return node

    def stream_leader(self) -> NatsServer:
        def leads(server: NatsServer) -> bool:
            return bool(server.process) and server.stream().get("cluster", {}).get("leader") == server.name
        return wait_for(lambda: [server for server in self.servers if leads(server)])[0]

    def has_all_replicas(self) -> bool:
        followers = self.stream_leader().stream().get("cluster", {}).get("replicas", [])
        return len([each for each in followers if each["current"]]) == len(self.servers) - 1

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for server in self.servers:
                stack.callback(server.close)
            for node in self.nodes:
                if node.process:
                    node.process.send_signal(signal.SIGCONT)
            with ThreadPoolExecutor() as pool:
                list(pool.map(Tidings.close, self.nodes))
