"""Stand-ins for chats. Each refuses what its service's documents say that it refuses."""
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


def _from_markdown(text: str) -> str:
    """What a member reads. Nothing in an address is markup, not even a backslash."""
    assert not re.search(r"[*_~`|\[<]|^[>#-]", re.sub(r"https?://[^\s<]+|\\.", "x", text), re.M), "markup"
    text = re.sub(r"(https?://[^\s<]+)|\\(\W|_)", lambda found: found[1] or found[2], text)
    return text.replace("\u200b", "")


class Chat(Server):
    """`messages` are the texts as a member reads them. `violations` are the rules that a request broke."""
    format, path, query = "", "", ""
    headers: dict[str, str] = {}  # that a webhook needs
    windows: list[tuple[int, float]] = []  # at most so many messages in so many seconds

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        self.bodies: list[Any] = []  # the JSON of each
        self.pinged: list[str] = []  # whom the messages have notified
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
        self.bodies.append(request.json)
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
        content, embeds, allowed = body.get("content", ""), body.get("embeds", []), body["allowed_mentions"]
        assert request.query["wait"] == "true" and (content.strip() or embeds), "an empty message"
        assert len(content) <= 2000 and len(embeds) <= 10, "size"
        for embed in embeds:
            assert len(embed.get("title", "")) <= 256 and len(embed.get("description", "")) <= 4096, "size"
            assert all(embed[name]["url"] for name in ("image", "thumbnail") if name in embed)
        assert sum(len(embed.get("title", "") + embed.get("description", "")) for embed in embeds) <= 6000
        self.pinged += re.findall("@everyone|@here", content) if "everyone" in allowed["parse"] else []
        for mark, id in re.findall(r"<@([!&]?)(\d+)>", content):
            kind = "roles" if mark == "&" else "users"
            self.pinged += [id] if kind in allowed["parse"] or id in allowed.get(kind, []) else []
        return _from_markdown(re.sub(r"^(<@[!&]?\d+> )+", "", content))

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"message": "You are being rate limited.", "retry_after": seconds})


class Ntfy(Chat):
    format, path, windows = "ntfy", f"/{SECRET}", [(61, 5)]

    def read(self, request: Request) -> str:
        assert (request.method, request.path) == ("POST", self.path)
        assert 0 < len(request.body) < 4096, "it became an attachment"
        push = json.dumps([request.body.decode(), request.headers.get("Click")], ensure_ascii=False)
        assert len(re.sub("[<>&]", "u0026_", push).encode()) < 3700, "the browser's subscription was removed"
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
        assert len(request.body) < 64000 and body["msgtype"] == "m.text", "no notification"
        self.pinged += body["m.mentions"].get("user_ids", [])
        self.pinged += ["@room"] if body["m.mentions"].get("room") else []
        assert "@room" in self.pinged or "@room" not in body["body"], "older clients would notify everyone"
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
        assert str(body["chat_id"]) == "-1001" and body.get("parse_mode", "HTML") == "HTML"
        assert 0 < _units(body["text"].strip()) <= 4096, "size"
        assert not re.search(r"\B@\w", re.sub(r"https?://\S+", "", body["text"])), "a mention"
        return str(body["text"]).replace("\u200b", "")

    def too_many(self, seconds: float) -> Response:
        return _json(429, {"ok": False, "error_code": 429, "parameters": {"retry_after": round(seconds)}})


class Teams(Chat):
    format, path, windows = "teams", f"/workflows/{SECRET}/triggers/manual/paths/invoke", [(4, 1)]

    def read(self, request: Request) -> str:
        body = self.body(request)
        [attachment] = body["attachments"]
        assert body["type"] == "message" and len(request.body) < 24000, "size"
        assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        assert attachment["content"]["type"] == "AdaptiveCard" and attachment["content"]["version"]
        return "\n".join(map(self._read_block, attachment["content"]["body"]))

    def _read_block(self, block: Any) -> str:
        if block["type"] == "TextBlock":
            return _from_markdown(block["text"])
        for run in block["inlines"]:
            assert run["type"] == "TextRun" and run["text"]
            assert "://" not in run["text"] or run["selectAction"]["url"], "an address that is no link"
        return "".join(run["text"] for run in block["inlines"])

    def accept(self, request: Request) -> Response:
        return Response(202, "")


class Mattermost(Chat):
    format, path = "mattermost", f"/hooks/{SECRET}"

    def read(self, request: Request) -> str:
        text = self.body(request)["text"]
        assert 0 < len(text) <= 16383 and "<" not in text, "size, or markup of Slack's"
        self.pinged += re.findall(r"(?<![a-z0-9])@\w+", html.unescape(re.sub(r"https?://\S+|\\&", "", text)))
        return _from_markdown(text).replace("&lt;", "<")


class Postmark(Chat):
    """A mail API, for the format `custom`."""
    format, path, headers = "custom", "/email", {"X-Postmark-Server-Token": SECRET}

    def read(self, request: Request) -> str:
        body = self.body(request)
        assert request.headers["X-Postmark-Server-Token"] == SECRET and body["From"] and body["To"]
        assert len(body["Subject"]) <= 2000 and "\n" not in body["Subject"]
        return str(body["TextBody"])


CHATS = [Slack, Discord, Ntfy, Matrix, Telegram, Teams, Mattermost]
