"""The size of a store: backups under load, and a disk that is full."""
import http.client
import resource
from contextlib import closing, contextmanager
from typing import Iterator

from bench import probes, tools
from harness import Tidings, wait_for

from .checks import check_store, is_healthy

DAY = 86400


def file_size(tidings: Tidings) -> int:
    return (tidings.data / "data.mdb").stat().st_size


def used_bytes(tidings: Tidings) -> int:
    return int(probes.metric(tidings, "tidings_store_used_bytes"))


@contextmanager
def backup_download(tidings: Tidings) -> Iterator[http.client.HTTPResponse]:
    """A backup that has begun, to be read at any pace."""
    connection = http.client.HTTPConnection(tidings.port.host, tidings.port.number, timeout=60)
    with closing(connection):
        connection.request("GET", "/v1/backup", headers={"Authorization": f"Bearer {tidings.token}"})
        response = connection.getresponse()
        assert response.status == 200 and response.peek(1)
        yield response


def fill_disk(tidings: Tidings, targets: list[str], room: int) -> None:
    """Lets the store grow by `room`, also in later runs, and pushes until no entry fits."""
    limit = file_size(tidings) + room
    resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    tidings.wrapper = ["prlimit", f"--fsize={limit}:"]
    for least, connections in (10000, 8), (200, 1):
        wait_for(lambda: "204" not in tools.load(tidings.port, targets, count=50, least=least,
                                                 connections=connections).statuses, timeout=120)
    assert not is_healthy(tidings)


def free_by_retention(tidings: Tidings, targets: list[str]) -> None:
    """Two days later the full server is given a `keep-days` of one. The disk stays as it is."""
    full = used_bytes(tidings)
    tidings.restart(advance=2 * DAY, keep_days=1)
    wait_for(lambda: not tidings.get("/v1/items", limit=1).expect(200)["items"] and is_healthy(tidings), 300)
    assert used_bytes(tidings) < full
    tools.load(tidings.port, targets, count=20, connections=1).all_were(204)
    check_store(tidings)
