"""The ways to follow the log. Each keeps the items that it was given, in `items`."""
import http.client
import threading
from contextlib import closing, suppress
from typing import Any, Callable

from harness import Client, Request, Response, Site
from harness.events import Events
from harness.tidings import Json

PAGE = 7  # small, so that every list takes several


def read_forward(client: Client, after: str = "0", **filters: Any) -> tuple[list[Json], str]:
    """The items, and the cursor that follows them."""
    items: list[Json] = []
    while True:
        page = client.get("/v1/items", after=after, limit=PAGE, **filters).expect(200)
        items += page["items"]
        if page["next"] in (after, page["head"]):
            return items, page["next"]
        after = page["next"]


def read_backward(client: Client, **filters: Any) -> list[Json]:
    items: list[Json] = []
    before = None
    while True:
        page = client.get("/v1/items", before=before, limit=PAGE, **filters).expect(200)
        items += page["items"]
        if not (before := page["next"]):
            return items


class Cursor:
    def __init__(self, client: Client, after: str, **filters: Any) -> None:
        self.client, self.after, self.filters = client, after, filters
        self.items: list[Json] = []

    def read(self) -> list[Json]:
        items, self.after = read_forward(self.client, self.after, **self.filters)
        self.items += items
        return items


class Stream:
    """Reconnects as a browser does. If retention has passed its place, it goes on where `cursor` is."""

    def __init__(self, client: Client, cursor: Cursor) -> None:
        self.items: list[Json] = []
        self._client, self._cursor, self._last_id = client, cursor, cursor.after
        self._closed = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        """Its thread ends with the connection, when the token is revoked or the server stops."""
        self._closed.set()

    def _follow(self) -> None:
        while not self._closed.is_set():
            try:
                with suppress(OSError, http.client.HTTPException):
                    self._read()
            except AssertionError as refusal:
                if '"gone"' in str(refusal):
                    self._last_id = self._cursor.after
            self._closed.wait(0.02)

    def _read(self) -> None:
        with closing(Events(self._client, self._last_id)) as events:
            while block := events.block():
                self._last_id = block.id or self._last_id
                if block.item:
                    self.items.append(block.item)


class Webhook:
    """An endpoint. A message may come again only because of a restart, and is then known by its id.

    `uptime` gives a number that each restart changes, or None while messages may come again anyway.
    """

    def __init__(self, client: Client, site: Site, uptime: Callable[[], int | None], **fields: Any) -> None:
        self.items: list[Json] = []
        self.answering = threading.Event()  # while it is not set, messages wait for their answers
        self.answering.set()
        self._uptime = uptime
        self._messages: dict[str, int | None] = {}
        url = site.route(f"/webhook-{len(site.routes)}", self._receive)
        self.fields = {"name": url, "url": url, "backfill": True, **fields}
        made = client.post("/v1/webhooks", self.fields).expect(201)
        self.path = f"/v1/webhooks/{made['id']}"

    def _receive(self, request: Request) -> Response | None:
        if len(request.body) < int(request.headers["Content-Length"]):
            return None  # the sender was killed
        message, uptime = request.headers["webhook-id"], self._uptime()
        is_retry = message in self._messages and (uptime is None or uptime != self._messages[message])
        self._messages[message] = uptime
        if not is_retry:
            self.items += request.json["data"]["items"]
        self.answering.wait()
        return Response(204)


class Chat:
    """It answers 400 to everything while it is out of order, and keeps the words that it took."""

    def __init__(self, client: Client, site: Site, earlier: set[str]) -> None:
        self.earlier = earlier  # the articles that came before it
        self.words: set[str] = set()
        self.in_order = False
        fields = {"url": site.route(f"/chat-{len(site.routes)}", self._receive), "format": "mattermost",
                  "template": "{title}", "backfill": True}
        self.path = f"/v1/webhooks/{client.post('/v1/webhooks', fields).expect(201)['id']}"

    def _receive(self, request: Request) -> Response | None:
        if len(request.body) < int(request.headers["Content-Length"]):
            return None  # the sender was killed
        if not self.in_order:
            return Response(400)
        self.words |= set(request.json["text"].split())
        return Response(200)
