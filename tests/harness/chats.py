"""Stand-ins for five chats. Each refuses what its service's documents say that it refuses."""
import html
import json
import re
import time
from typing import Any, Callable

from .server import Request, Response, Server

SECRET = "s3cr3tS3CR3Ts3cr3t"


def _json(status: int, value: Any, **headers: str) -> Response:
    return Response(status, json.dumps(value),
                    {name.replace("_", "-"): text for name, text in headers.items()})


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


class Chat(Server):
    """`messages` are the texts as a member reads them. `violations` are the rules that a request broke."""
    format, path, query = "", "", ""
    headers: dict[str, str] = {}  # that a webhook needs
    windows: list[tuple[int, float]] = []  # at most so many messages in so many seconds

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        self.violations: list[str] = []
        self.answers: list[Response] = []  # given first, one a request
        self.refuses: Callable[[Request], bool] = lambda request: False  # with 400, which is no violation
        self._times: dict[str, list[float]] = {}  # by channel
        self.url = self.origin + self.path + self.query

    @property
    def webhook(self) -> dict[str, Any]:
        return {"url": self.url, "format": self.format, "headers": self.headers}

    def handle(self, request: Request) -> Response | None:
        if len(request.body) < int(request.headers.get("Content-Length", 0)):
            return None  # the sender was killed
        if self.answers:
            return self.answers.pop(0)
        if self.refuses(request):
            return Response(400, "refused")
        now, times = time.monotonic(), self._times.setdefault(self.channel_of(request), [])
        try:
            for count, seconds in self.windows:
                if len(times) >= count and now - times[-count] < seconds:
                    self.violations.append("too fast")
                    return self.too_many(1)
            text = self.read(request)
        except (AssertionError, ValueError, KeyError) as error:
            self.violations.append(repr(error))
            return Response(400, "invalid_payload")
        times.append(now)
        if text is not None:
            self.messages.append(text)
        return self.accept(request)

    def channel_of(self, request: Request) -> str:
        return ""

    def accept(self, request: Request) -> Response:
        return Response(200, "ok")

    def read(self, request: Request) -> str | None:
        raise NotImplementedError

    def too_many(self, seconds: float) -> Response:
        """The service's 429."""
        return Response(429, "rate_limited", {"Retry-After": str(round(seconds))})

    def serves(self, path: str) -> bool:
        return path.startswith(self.path)

    def body(self, request: Request, method: str = "POST") -> Any:
        assert request.method == method and self.serves(request.path), "wrong address"
        assert request.headers.get_content_type() == "application/json"
        return request.json


class Slack(Chat):
    format, path, windows = "slack", f"/services/T1/B1/{SECRET}", [(1, 0.99)]

    def read(self, request: Request) -> str:
        body = self.body(request)
        assert 0 < len(body["text"]) <= 4000, "size"
        assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", body["text"]), "markup or a mention"
        assert body.get("mrkdwn") is False or not re.search(r"[*_~`]", body["text"]), "markup"
        return html.unescape(str(body["text"]))


class Discord(Chat):
    format, path, windows = "discord", f"/api/webhooks/1/{SECRET}", [(5, 2), (30, 60)]

    def address(self, channel: int, webhook: int = 0) -> str:
        return f"{self.origin}/api/webhooks/{channel + 1000 * webhook}/{SECRET}"

    def serves(self, path: str) -> bool:
        assert path.startswith("/api/v10/"), "other versions count waits in milliseconds"
        assert sum(each.started > time.monotonic() - 1 for each in self.requests) <= 50, "the global limit"
        return bool(re.fullmatch(rf"/api/v10/webhooks/\d+/{SECRET}", path))

    def channel_of(self, request: Request) -> str:
        return str(int(request.path.split("/")[-2]) % 1000)

    def accept(self, request: Request) -> Response:
        return _json(200, {"channel_id": self.channel_of(request)})

    def read(self, request: Request) -> str:
        body = self.body(request)
        assert request.query["wait"] == "true" and body["allowed_mentions"] == {"parse": []}
        assert 0 < len(body["content"].strip()) <= 2000, "size"
        assert not re.search(r"[*_~`|\[<]|^[>#-]", re.sub(r"https?://\S+|\\.", "x", body["content"]),
                             re.M), "markup"
        return re.sub(r"\\(\W|_)", r"\1", body["content"])

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"message": "You are being rate limited.", "retry_after": seconds})


class Ntfy(Chat):
    format, path, windows = "ntfy", f"/{SECRET}", [(61, 5)]

    def read(self, request: Request) -> str:
        assert (request.method, request.path) == ("POST", self.path)
        assert 0 < len(request.body) < 4096, "it became an attachment"
        assert request.headers.get("Click", "").isascii() and "markdown" not in str(request.headers).lower()
        return request.body.decode()

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"code": 42901, "http": 429, "error": "limit reached: too many requests"})


class Matrix(Chat):
    format, path = "matrix", "/_matrix/client/v3/rooms/!room:example.org/send/m.room.message"
    headers = {"Authorization": f"Bearer {SECRET}"}

    def __init__(self) -> None:
        self._transactions: dict[str, bytes] = {}
        super().__init__()

    def read(self, request: Request) -> str | None:
        body = self.body(request, "PUT")
        assert request.headers["Authorization"] == self.headers["Authorization"]
        assert re.fullmatch(r"/[\w.~-]+", request.path.removeprefix(self.path)), "no transaction id"
        assert len(request.body) < 64000 and (body["msgtype"], body["m.mentions"]) == ("m.text", {})
        assert "@room" not in body["body"] and "formatted_body" not in body
        if request.path in self._transactions:
            assert self._transactions[request.path] == request.body, "a transaction id was used again"
            return None
        self._transactions[request.path] = request.body
        return str(body["body"]).replace("\u200b", "")

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": round(seconds * 1000)})


class Telegram(Chat):
    format, path, query = "telegram", f"/bot123:{SECRET}/sendMessage", "?chat_id=-1001"
    windows = [(1, 0.99), (20, 60)]

    def read(self, request: Request) -> str:
        body = self.body(request)
        assert str(body["chat_id"]) == "-1001" and "parse_mode" not in body
        assert 0 < _units(body["text"].strip()) <= 4096, "size"
        assert not re.search(r"@\w", re.sub(r"https?://\S+", "", body["text"])), "a mention"
        return str(body["text"]).replace("\u200b", "")

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"ok": False, "error_code": 429, "parameters": {"retry_after": round(seconds)}})


CHATS = [Slack, Discord, Ntfy, Matrix, Telegram]
