"""A WebSub hub. It follows the Recommendation until a test sets a field or replaces a method."""
import hmac
import http.client
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping

from .client import Reply, fetch, with_query
from .feeds import Entry, Feed
from .server import Certificate, Request, Response, Server
from .waiting import wait_for


@dataclass(eq=False)
class Lease:
    """One request to subscribe or unsubscribe, and what became of it."""
    mode: str
    topic: str
    callback: str
    secret: str | None
    lease_seconds: int | None  # as asked for
    request: Request = field(repr=False)
    verified_at: float | None = None  # by time.monotonic()


class Hub(Server):
    def __init__(self, host: str = "127.0.0.1", certificate: Certificate | None = None) -> None:
        self.verifies = "after"  # or "before" it answers, or "never"
        self.lease_seconds: int | None = None  # None grants what was asked for
        self.algorithm = "sha256"
        self.ca_file: Path | None = None  # for callbacks on https
        self.asked: list[Lease] = []
        self.leases: dict[str, Lease] = {}  # the verified ones, by callback
        super().__init__(host, certificate)
        self.url = self.route("/hub", self.receive)

    def receive(self, request: Request) -> Response | None:
        form = request.form
        if form.get("hub.mode") not in ("subscribe", "unsubscribe") or not (
                form.get("hub.topic") and form.get("hub.callback")):
            return Response(400, "hub.mode, hub.topic and hub.callback are required")
        seconds = form.get("hub.lease_seconds")
        lease = Lease(form["hub.mode"], form["hub.topic"], form["hub.callback"], form.get("hub.secret"),
                      int(seconds) if seconds else None, request)
        self.asked.append(lease)
        return self.answer(lease)

    def answer(self, lease: Lease) -> Response | None:
        """Replace this to refuse a request."""
        if self.verifies == "before":
            self.verify(lease)
        return Response(202, afterwards=(lambda: self.verify(lease)) if self.verifies == "after" else None)

    def verify(self, lease: Lease, **changes: Any) -> Reply:
        """Asks the callback to confirm. `changes` replace hub.* parameters, and None leaves one out."""
        granted = self.lease_seconds or lease.lease_seconds or 864000
        parameters = {"mode": lease.mode, "topic": lease.topic, "challenge": secrets.token_urlsafe(),
                      "lease_seconds": granted if lease.mode == "subscribe" else None, **changes}
        reply = self.call(lease, **parameters)
        if reply.status // 100 == 2 and reply.text == parameters["challenge"]:
            lease.verified_at = time.monotonic()
            if parameters["mode"] == "subscribe":
                self.leases[lease.callback] = lease
            else:
                self.leases.pop(lease.callback, None)
        return reply

    def deny(self, lease: Lease, reason: str | None = None) -> Reply:
        self.leases.pop(lease.callback, None)
        return self.call(lease, mode="denied", topic=lease.topic, reason=reason)

    def call(self, lease: Lease, **parameters: Any) -> Reply:
        """A GET of the callback, with these hub.* parameters."""
        query = {f"hub.{name}": value for name, value in parameters.items()}
        return self._send(with_query(lease.callback, query))

    def leases_of(self, topic: Feed | str) -> list[Lease]:
        topic = topic if isinstance(topic, str) else topic.topic
        return [lease for lease in self.leases.copy().values() if lease.topic == topic]

    def lease(self, topic: Feed | str) -> Lease:
        """Waits until the topic has a verified lease, and returns its newest."""
        return wait_for(lambda: self.leases_of(topic))[-1]

    def publish(self, *entries: Entry) -> Reply:
        """Pushes entries of one feed to its subscribers, once it has any. Returns the last reply."""
        feed = entries[0].feed
        leases = wait_for(lambda: self.leases_of(feed))
        headers = {"Content-Type": feed.content_type}
        return [self.push(lease, feed.render(entries), headers) for lease in leases][-1]

    def push(self, lease: Lease, body: bytes, headers: Mapping[str, str | None] | None = None) -> Reply:
        """Signs and sends any body. `headers` replace the usual ones, and None leaves one out."""
        merged = {"Content-Type": "application/atom+xml", "X-Hub-Signature": self.sign(lease, body),
                  "Link": f'<{self.url}>; rel="hub", <{lease.topic}>; rel="self"', **(headers or {})}
        sent = {name: value for name, value in merged.items() if value is not None}
        return self._send(lease.callback, method="POST", body=body, headers=sent)

    def sign(self, lease: Lease, body: bytes) -> str | None:
        if not lease.secret:
            return None
        return f"{self.algorithm}={hmac.new(lease.secret.encode(), body, self.algorithm).hexdigest()}"

    def _send(self, url: str, **options: Any) -> Reply:
        """However a subscriber dies in mid-request, the caller sees an OSError."""
        try:
            return fetch(url, ca_file=self.ca_file, **options)
        except http.client.HTTPException as error:
            raise ConnectionError(error) from error
