"""40 anonymous readers ask for one costly output, and leave."""
import socket
import time
from urllib.parse import urlsplit

from harness import fetch

from ..neighbour import fill, server_with_neighbour, tenant
from . import Trial


def run(trial: Trial) -> None:
    with server_with_neighbour(trial) as (tidings, neighbour):
        fill(tidings, "eve", trial.site.feed(), 20000, content="aa bb cc dd " * 20)
        url = tenant(tidings, "eve").post("/v1/outputs", {"q": '"bb aa"'}).expect(201)["urls"]["atom"]
        parts = urlsplit(url)
        for _ in range(40):
            with socket.create_connection((parts.hostname, parts.port)) as connection:
                connection.sendall(f"GET {parts.path} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        neighbour.check()

        start = time.monotonic()
        etag = fetch(url).headers["ETag"]
        middle = time.monotonic()
        assert fetch(url, headers={"If-None-Match": etag}).status == 304
        whole, unchanged = middle - start, time.monotonic() - middle
    print(f"the first read took {whole:.3f} s, and a 304 {unchanged:.3f} s")
    assert unchanged < whole / 5
