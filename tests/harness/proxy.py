"""Debian's tinyproxy, run in a folder of its own."""
import select
import socket
import subprocess
from pathlib import Path

from .ports import Port
from .server import Certificate, Server
from .waiting import wait_for


class Proxy:
    """Wants a user and password, and forbids the host FORBIDDEN. Sites see its requests come from SOURCE."""

    SOURCE, FORBIDDEN, PASSWORD = "127.0.0.9", "127.0.0.8", "hunter2"

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = Port()
        self.url = f"http://ann:{self.PASSWORD}@{self.port.address}"
        (folder / "filter").write_text(self.FORBIDDEN + "\n")
        (folder / "config").write_text(
            f"Listen {self.port.host}\nPort {self.port.number}\nBind {self.SOURCE}\nTimeout 60\n"
            f'MaxClients 100\nLogLevel Critical\nBasicAuth ann {self.PASSWORD}\nFilter "filter"\n')
        self.process = subprocess.Popen(["tinyproxy", "-d", "-c", "config"], cwd=folder)
        wait_for(lambda: self.process.poll() is not None or self.port.listening())
        assert self.process.poll() is None, "tinyproxy did not start"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.port.close()


class SecureProxy(Server):
    """TLS in front of a proxy, which tinyproxy lacks."""

    def __init__(self, proxy: Proxy, certificate: Certificate) -> None:
        self.behind = proxy.port
        super().__init__(certificate=certificate)
        self.url = self.origin.replace("//", f"//ann:{proxy.PASSWORD}@")

    def _converse(self, connection: socket.socket, client: tuple[str, int]) -> None:
        assert self._tls
        with (self._tls.wrap_socket(connection, server_side=True) as outer,
              socket.create_connection((self.behind.host, self.behind.number)) as inner):
            while True:
                source = select.select([outer, inner], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (inner if source is outer else outer).sendall(data)
