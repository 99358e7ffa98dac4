"""nginx as any number of feeds, and subscribing to them in bulk."""
from pathlib import Path
from typing import Any, Iterable
from urllib.parse import urlsplit

from harness import Hub, Nginx, Port, Tidings, fetch, wait_for

from . import probes, tools
from .chains import Chain

_INTERVALS = ["poll_min", "poll_max", "poll_min_few", "poll_push_fallback", "poll_quiet_month",
              "poll_quiet_year"]


def polling_every(interval: str) -> dict[str, Any]:
    return dict.fromkeys(_INTERVALS, interval)


class Site(Nginx):
    """Serves one static feed under every /feeds/N, on several addresses, each of which is a host to tidings.

    With a chain, every request takes a new connection and a whole handshake.
    """

    def __init__(self, folder: Path, hosts: int = 1, entries: int = 0, chain: Chain | None = None,
                 log: str = "", keep_alive: bool = True, locations: str = "") -> None:
        port = Port()
        self.hosts = [port.host, *(f"127.0.1.{number}" for number in range(1, hosts))]
        self.folder = folder
        (folder / "feed.xml").write_bytes(tools.tool("corpus", entries=entries))
        server = "".join(f"listen {host}:{port.number};" for host in self.hosts[1:]) + f"""
            keepalive_requests 1000000000;
            open_file_cache max=10;
            location /feeds/ {{ root {folder}; try_files /feed.xml =404; default_type application/atom+xml; }}
            location /status {{ stub_status; }}
            {locations}"""
        if chain:
            server += f"""
                ssl_certificate {chain.cert};
                ssl_certificate_key {chain.key};
                ssl_protocols TLSv1.3;
                ssl_session_cache off;
                ssl_session_tickets off;"""
        if chain or not keep_alive:
            server += "keepalive_timeout 0;"
        if log:
            server += f"access_log {folder}/access.log custom buffer=64k;"
        self._ca_file = chain.root if chain else None
        super().__init__(folder, server, http=f"log_format custom '{log}';", port=port,
                         listen="ssl" if chain else "")

    def feeds(self, numbers: Iterable[int]) -> list[str]:
        origins = [self.url.replace(self.port.host, host) for host in self.hosts]
        return [f"{origins[number % len(origins)]}/feeds/{number}" for number in numbers]

    def etag(self) -> str:
        return str(fetch(f"{self.url}/feeds/0", ca_file=self._ca_file).headers["ETag"])

    def counts(self) -> tuple[int, int]:
        """Connections and requests so far."""
        status = fetch(f"{self.url}/status", ca_file=self._ca_file).text
        accepted, _, requests = status.splitlines()[2].split()
        return int(accepted), int(requests)


def named_host(nginx: Nginx, name: object) -> str:
    """The server's origin under one of any number of names, which libcurl resolves without a lookup."""
    return nginx.url.replace(nginx.port.host, f"{name}.sites.localhost")


def import_feeds(tidings: Tidings, urls: list[str], subscriber: str = "default") -> None:
    outlines = "".join(f'<outline type="rss" xmlUrl="{url}"/>\n' for url in urls)
    opml = f'<opml version="2.0"><head/><body>\n{outlines}</body></opml>'
    answer = tidings.post("/v1/opml", body=opml.encode(), subscriber=subscriber).expect()
    assert answer["added"] == len(urls), answer


def follow(tidings: Tidings, site: Site, count: int) -> None:
    """Subscribes to `count` feeds, and returns when each has been fetched."""
    for first in range(0, count, 100000):
        import_feeds(tidings, site.feeds(range(first, min(first + 100000, count))))
    wait_for(lambda: probes.polls(tidings, "changed") >= count, timeout=60 + count / 1000)


def subscriber_names(feeds: int) -> list[str]:
    return [f"reader-{number}" for number in range(max(feeds // 20, 1))]


def lease_feeds(tidings: Tidings, folder: Path, count: int) -> list[str]:
    """Subscribes to `count` empty feeds whose hub grants ten years. Returns each "PATH SECRET"."""
    hub = Hub()
    tidings.on_close.callback(hub.close)
    hub.lease_seconds, hub.verifies = 3650 * 86400, "before"
    site = Nginx(folder, f"""
        default_type application/atom+xml;
        return 200 '<feed xmlns="http://www.w3.org/2005/Atom"><title>$uri</title>
                    <link rel="hub" href="{hub.url}"/>
                    <link rel="self" href="http://$http_host$uri"/></feed>';""")
    tidings.on_close.callback(site.close)
    names = subscriber_names(count)
    for first, name in enumerate(names):
        import_feeds(tidings, [f"{site.url}/{n}" for n in range(first, count, len(names))], name)
    wait_for(lambda: len(hub.leases) == count, timeout=120)
    wait_for(lambda: not tidings.get("/v1/feeds", push="pending", limit=1).expect(200)["feeds"])
    return [f"{urlsplit(lease.callback).path} {lease.secret}" for lease in hub.leases.values()]
