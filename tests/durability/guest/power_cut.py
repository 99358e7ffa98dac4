"""Reports what has survived the last power cut, and then pushes until the next one."""
import itertools
import json
import secrets
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from email.message import Message
from pathlib import Path

from harness import Feed, Hub, Lease, Request, Site

from .system import CONFIG, URL, client, configure, report, shell, titles

LEASE, CONTROL = Path("/root/lease.json"), Path("/root/control")
PUBLISHERS = 4


def install(hub: Hub) -> None:
    shell("dpkg --install new.deb")
    configure("allow-net = 127.0.0.0/8", f"public-url = {URL}")
    shell("systemctl restart tidings")
    feed = Site().feed(hub=hub)
    client().post("/v1/subscriptions", {"url": feed.url}).expect(201)
    lease = hub.lease(feed)
    LEASE.write_text(json.dumps({"topic": lease.topic, "callback": lease.callback, "secret": lease.secret}))
    CONTROL.touch()
    shell("sync")


def publish(hub: Hub, lease: Lease) -> None:
    feed, name = Feed(lease.topic, "/feed"), secrets.token_hex(4)
    for number in itertools.count():
        title = f"{name}-{number}"
        entry = feed.add_entry(title, id=f"urn:{title}", link=f"{lease.topic}/{title}")
        hub.push(lease, feed.render([entry])).expect(204)
        with CONTROL.open("a") as control:
            print(title, file=control)
        report(pushed=title)


def main() -> None:
    hub = Hub()
    if not LEASE.exists():
        install(hub)
    shell(f"systemctl start tidings; tidings check --config {CONFIG}")
    report(stored=titles(), control=CONTROL.read_text().split())

    request = Request("POST", "/hub", Message(), b"", (hub.host, 0))
    lease = Lease("subscribe", **json.loads(LEASE.read_text()), lease_seconds=None, request=request)
    threads = ThreadPoolExecutor(PUBLISHERS)
    failed, _ = wait([threads.submit(publish, hub, lease) for _ in range(PUBLISHERS)],
                     return_when=FIRST_EXCEPTION)
    failed.pop().result()


if __name__ == "__main__":
    main()
