"""A WebSub subscriber, for the hub that tidings is to its outputs."""
import hmac
from urllib.parse import urlencode

from .client import Reply, fetch
from .server import Request, Response, Server


class Callback:
    """One callback on a server. It confirms whatever it is asked, until `verification` is set."""

    def __init__(self, server: Server, hub: str, topic: str, query: str = "") -> None:
        self.hub, self.topic = hub, topic
        self.verification: Response | None = None
        self.answer = Response(204)
        self.verifications: list[Request] = []
        self.pushes: list[Request] = []
        self.url = server.route(f"/callback-{len(server.routes)}", self._receive) + query

    def ask(self, mode: str = "subscribe", **fields: object) -> Reply:
        form: dict[str, object] = {"mode": mode, "topic": self.topic, "callback": self.url, **fields}
        body = urlencode({f"hub.{name}": value for name, value in form.items() if value is not None})
        return fetch(self.hub, "POST", body=body.encode(),
                     headers={"Content-Type": "application/x-www-form-urlencoded"})

    def _receive(self, request: Request) -> Response | None:
        if request.method == "GET":
            self.verifications.append(request)
            return self.verification or Response(200, request.query.get("hub.challenge", ""))
        if len(request.body) < int(request.headers["Content-Length"]):
            return None  # the hub was killed
        answer = self.answer
        self.pushes.append(request)
        return answer


def is_signed(push: Request, secret: str) -> bool:
    signature = hmac.new(secret.encode(), push.body, "sha256").hexdigest()
    return push.headers.get_all("X-Hub-Signature") == [f"sha256={signature}"]
