"""A threaded HTTP or HTTPS server that records what it is asked. Site and Hub are built on it."""
import json
import socket
import ssl
import subprocess
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping
from urllib.parse import parse_qsl

from .ports import Port


@dataclass
class Request:
    method: str
    target: str  # path and query, as sent
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    client: tuple[str, int]  # the same for requests that shared a connection
    started: float = field(default_factory=time.monotonic)
    finished: float | None = None  # when the answer began to be sent
    status: int | None = None

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Response:
    """An iterable body is sent in chunks. A Content-Length in `headers` is sent even if it is false."""
    status: int = 200
    body: bytes | str | Iterable[bytes] = b""
    headers: Mapping[str, str | list[str]] = field(default_factory=dict)  # a list is one line each
    afterwards: Callable[[], object] | None = None  # runs on a new thread once the response is sent


# None drops the connection without an answer.
Handler = Callable[[Request], Response | None]


def redirect(status: int, location: str) -> Response:
    return Response(status, headers={"Location": location})


class Certificate:
    """A self-signed certificate, which is also its ca-file.

    Without `hosts`, it is for localhost, *.sites.localhost and 127.0.0.1 to .9.
    """

    def __init__(self, folder: Path, name: str = "test", hosts: Iterable[str] = ()) -> None:
        self.cert, self.key = folder / f"{name}.crt", folder / f"{name}.key"
        names = ",".join([f"DNS:{host}" for host in hosts] or [
            "DNS:localhost", "DNS:*.sites.localhost", "IP:::1",
            *(f"IP:127.0.0.{last}" for last in range(1, 10))])
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
             "-days", "3650", "-subj", f"/CN={name}", "-addext", f"subjectAltName={names}",
             "-out", self.cert, "-keyout", self.key], check=True, capture_output=True)


class Server:
    """Listens from the moment it is made. Each 127.0.0.x is another host to tidings."""

    def __init__(self, host: str = "127.0.0.1", certificate: Certificate | None = None,
                 port: int = 0) -> None:
        self.host = host
        self.port = Port(host, port)
        self.origin = f"{'https' if certificate else 'http'}://{self.port.address}"
        self.requests: list[Request] = []
        self.routes: dict[str, Handler | Response] = {}
        self.closing = threading.Event()
        self._faults: list[str] = []
        self._connections: set[socket.socket] = set()
        self._listener: socket.socket | None = None
        self._tls: ssl.SSLContext | None = None
        if certificate:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(certificate.cert, certificate.key)
        self.start()

    def route(self, path: str, handler: Handler | Response) -> str:
        """Answers `path`, whatever its query, with a fixed response or by a function. Returns the URL."""
        self.routes[path] = handler
        return self.origin + path

    def requests_to(self, path: str) -> list[Request]:
        return [request for request in self.requests if request.path == path]

    def hang(self, request: Request) -> None:
        """A handler that never answers."""
        self.closing.wait()

    def handle(self, request: Request) -> Response | None:
        handler = self.routes.get(request.path, self.unrouted)
        return handler if isinstance(handler, Response) else handler(request)

    def unrouted(self, request: Request) -> Response | None:
        return Response(404, "not found")

    def start(self) -> None:
        self.closing.clear()
        self._listener = socket.create_server((self.host, self.port.number), family=self.port.family,
                                              backlog=1024)
        self.in_background(self._accept, self._listener)

    def stop(self) -> None:
        """Drops every connection and refuses new ones, until `start`."""
        self.closing.set()
        if self._listener:
            for connection in [self._listener, *self._connections.copy()]:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._listener.close()
            self._listener = None

    def close(self) -> None:
        """Stops for good, and raises if a handler did."""
        self.stop()
        self.port.close()
        assert not self._faults, "a handler failed:\n" + self._faults[0]

    def in_background(self, function: Callable[..., object], *arguments: object) -> None:
        """A lost connection ends `function` quietly: tests kill tidings on purpose."""
        def guarded() -> None:
            try:
                function(*arguments)
            except OSError:
                pass
            except Exception:
                self._faults.append(traceback.format_exc())
        threading.Thread(target=guarded, daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            self.in_background(self._converse, *listener.accept())

    def _converse(self, connection: socket.socket, client: tuple[str, int]) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            connection = self._tls.wrap_socket(connection, server_side=True)
        self._connections.add(connection)
        try:
            if not self.closing.is_set():
                _Conversation(self, connection, client)
        finally:
            self._connections.discard(connection)
            connection.close()


class _Conversation(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def __init__(self, owner: Server, connection: socket.socket, client: tuple[str, int]) -> None:
        self.owner = owner
        super().__init__(connection, client, None)  # type: ignore[arg-type]

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, self.client_address[:2])
        self.owner.requests.append(request)
        response = self.owner.handle(request)
        request.finished = time.monotonic()
        if response is None:
            self.close_connection = True
            return
        request.status = response.status
        self.send(response)
        if response.afterwards:
            self.owner.in_background(response.afterwards)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = answer

    def send(self, response: Response) -> None:
        body = response.body.encode() if isinstance(response.body, str) else response.body
        headers = dict(response.headers)
        if "Content-Length" in headers:
            self.close_connection = True
        elif not isinstance(body, bytes):
            headers["Transfer-Encoding"] = "chunked"
        elif response.status not in (204, 304):
            headers["Content-Length"] = str(len(body))
        self.send_response_only(response.status)
        for name, values in headers.items():
            for value in [values] if isinstance(values, str) else values:
                self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            pass
        elif isinstance(body, bytes):
            self.wfile.write(body)
        else:
            self.wfile.flush()
            for chunk in filter(None, body):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                self.wfile.flush()
            self.wfile.write(b"0\r\n\r\n")
        self.wfile.flush()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
