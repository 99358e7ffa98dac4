"""A keep-alive HTTP client that talks to loopback and nothing else."""
import http.client
import ipaddress
import json as json_module
import select
import ssl
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import Any, Iterable, Mapping
from urllib.parse import urlencode, urlsplit

TIMEOUT = 90.0  # longer than any long poll


@dataclass
class Reply:
    status: int
    headers: Message = field(repr=False)
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json_module.loads(self.body)

    def expect(self, *statuses: int) -> Any:
        """The JSON body, or None if there is none, after checking the status (by default: any 2xx)."""
        assert self.status in (statuses or range(200, 300)), f"unexpected {self.status}: {self.body[:1000]!r}"
        return self.json if self.body else None


class Client:
    """Any thread may call. Keywords that a method does not name become query parameters."""

    def __init__(self, url: str, token: str | None = None, ca_file: Path | None = None) -> None:
        self.url, self.token, self.ca_file = url, token, ca_file
        self._idle: list[http.client.HTTPConnection] = []

    def get(self, path: str, **options: Any) -> Reply:
        return self.request("GET", path, **options)

    def post(self, path: str, json: Any = None, **options: Any) -> Reply:
        return self.request("POST", path, json, **options)

    def put(self, path: str, json: Any = None, **options: Any) -> Reply:
        return self.request("PUT", path, json, **options)

    def patch(self, path: str, json: Any = None, **options: Any) -> Reply:
        return self.request("PATCH", path, json, **options)

    def delete(self, path: str, **options: Any) -> Reply:
        return self.request("DELETE", path, **options)

    def request(self, method: str, path: str, json: Any = None, *,
                body: bytes | Iterable[bytes] | None = None, headers: Mapping[str, str] | None = None,
                **query: Any) -> Reply:
        """An iterable `body` is sent in chunks."""
        sent = self._authorization()
        if json is not None:
            body = json_module.dumps(json).encode()
            sent["Content-Type"] = "application/json"
        connection = self._reuse() or self.connect()
        try:
            connection.request(method, with_query(path, query), body, {**sent, **(headers or {})})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        return reply

    def open(self, path: str, headers: Mapping[str, str] | None = None,
             **query: Any) -> http.client.HTTPResponse:
        """A GET whose body the caller reads bit by bit. Closing the response closes its connection."""
        connection = self.connect()
        connection.request("GET", with_query(path, query), None, {**self._authorization(), **(headers or {})})
        response = connection.getresponse()
        if connection.sock:
            connection.sock.close()  # takes effect when the response lets go of it too
        return response

    def connect(self) -> http.client.HTTPConnection:
        parts = urlsplit(self.url)
        host = parts.hostname or ""
        if host != "localhost" and not ipaddress.ip_address(host).is_loopback:
            raise ValueError(f"{host} is not a loopback address")
        if parts.scheme == "https":
            context = ssl.create_default_context(cafile=self.ca_file)
            return http.client.HTTPSConnection(host, parts.port, timeout=TIMEOUT, context=context)
        return http.client.HTTPConnection(host, parts.port, timeout=TIMEOUT)

    def disconnect(self) -> None:
        while connection := self._reuse():
            connection.close()

    def _authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def _reuse(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if connection.sock:
                closing = select.poll()
                closing.register(connection.sock, select.POLLIN)
                if not closing.poll(0):
                    return connection
            connection.close()


def with_query(url: str, query: Mapping[str, Any]) -> str:
    """Adds the parameters that are not None, with booleans spelled as in JSON. A list repeats its name."""
    pairs = [(name, str(value).lower() if isinstance(value, bool) else value)
             for name, value in query.items() if value is not None]
    return url + ("&" if "?" in url else "?") + urlencode(pairs, doseq=True) if pairs else url


def fetch(url: str, method: str = "GET", ca_file: Path | None = None, **options: Any) -> Reply:
    """One request to a whole URL, on a connection of its own."""
    parts = urlsplit(url)
    client = Client(url, ca_file=ca_file)
    try:
        return client.request(method, parts.path + ("?" + parts.query if parts.query else ""), **options)
    finally:
        client.disconnect()
