"""The same mixed work over and over, to see whether anything is left behind."""
import socket
from dataclasses import dataclass
from typing import Iterator

from bench import probes, tools
from harness import Tidings

from .workload import Workload


@dataclass
class Sample:
    mib: float
    descriptors: int


def _misbehave(tidings: Tidings, targets: list[str]) -> None:
    """The paths that end early are the ones that leak."""
    path = targets[0].split()[0]
    tools.load(tidings.port, [f"{path} wrong", "/websub/unknown wrong"], count=20, connections=4)
    tidings.open("/v1/stream", after="0").close()
    tidings.get("/v1/items", unknown="parameter").expect(400)
    tidings.client("wrong").get("/v1/feeds").expect(401)
    with socket.create_connection((tidings.port.host, tidings.port.number)) as half_a_push:
        half_a_push.sendall(f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: 9000\r\n\r\n<feed".encode())


def laps(tidings: Tidings, workload: Workload, targets: list[str], pushes: int) -> Iterator[Sample]:
    """Yields after each lap of `pushes` pushes, a stream, queries, a subscription that comes and goes."""
    words = tools.tool("corpus", words=1000).decode().split()[::50]
    passing = workload.site.feed(entries=["passing"]).url
    while True:
        tools.load(tidings.port, targets, count=pushes, rate=4000, connections=16, stream=1,
                   token=tidings.token).all_were(204)
        for word in words:
            tidings.get("/v1/items", q=word, limit=10).expect(200)
        tidings.delete(f"/v1/subscriptions/{tidings.subscription(passing)['id']}").expect()
        _misbehave(tidings, targets)
        workload.wait_for_progress()
        yield Sample(probes.anonymous_mib(tidings), probes.descriptors(tidings))
