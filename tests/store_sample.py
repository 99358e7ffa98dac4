#!/usr/bin/python3
"""Saves a small store with every kind of record, for later releases to open: tests/store_sample.py NAME

It writes tests/stores/NAME.mdb.gz, and NAME.json with what the API shows of it. Neither is ever changed.
"""
import gzip
import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness import ROOT, Client, Hub, Lease, Site, Tidings, wait_for

PUBLIC_URL = "https://reader.example"
LISTS = ["feeds", "subscriptions", "subscribers", "domains", "tokens", "webhooks"]
CHANGING = {"why", "poll", "push", "status", "feed", "after", "failing"}  # these go on with the clock


def contents(admin: Client) -> dict[str, list[dict[str, Any]]]:
    lists = {name: [{field: value for field, value in record.items() if field not in CHANGING}
                    for record in admin.get(f"/v1/{name}").expect(200)[name]] for name in LISTS}
    return {**lists, "items": admin.get("/v1/items", after="0", updates=True).expect(200)["items"]}


def fill(tidings: Tidings, site: Site, hub: Hub) -> tuple[Lease, bytes]:
    """Returns a lease, and a push for it that brings nothing new."""
    hub.verifies, hub.lease_seconds = "never", 3650 * 86400
    pushed = site.feed(hub=hub, entries=[f"Entry {number}" for number in range(33)])
    tidings.subscribe(pushed, title="Süße Erbsen", tags=["garden"], boost=True)
    lease = wait_for(lambda: hub.asked)[0]
    lease.callback = tidings.url + urlsplit(lease.callback).path
    assert hub.verify(lease).status == 200

    edited, deleted = pushed.add_entry("Draft"), pushed.add_entry("Withdrawn")
    anonymous = pushed.add_entry("No id", id=None)
    hub.publish(edited, deleted, anonymous).expect(204)
    edited.title = "Edited"
    hub.publish(edited).expect(204)
    hub.push(lease, b'<feed xmlns="http://www.w3.org/2005/Atom">'
             b'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="%s"/></feed>'
             % str(deleted.id).encode()).expect(204)

    tidings.subscribe(site.feed(format="rss", entries=["Private"]), subscriber="ann", auth={"password": "p"})
    tidings.put("/v1/subscribers/ann", {"tier": "pro"}).expect()
    tidings.put("/v1/domains/blocked.example", {"blocked": True, "rate": 0.5}).expect()
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ann"}).expect(201)["token"]
    tidings.client(token).post("/v1/webhooks", {"url": site.url("/hook"), "q": "peas"}).expect(201)
    return lease, pushed.render()


def main() -> None:
    path = ROOT / "tests" / "stores" / sys.argv[1]
    with (tempfile.TemporaryDirectory() as folder, closing(Site()) as site, closing(Hub()) as hub,
          closing(Tidings(Path(folder), public_url=PUBLIC_URL)) as tidings):
        lease, body = fill(tidings, site, hub)
        token = tidings.post("/v1/tokens", {"scope": "admin"}).expect(201)["token"]
        push = {"path": urlsplit(lease.callback).path, "body": body.decode(),
                "headers": {"X-Hub-Signature": hub.sign(lease, body)}}
        with path.with_suffix(".json").open("x") as notes:
            print(json.dumps({"token": token, "push": push, "contents": contents(tidings)}), file=notes)
        path.with_suffix(".mdb.gz").write_bytes(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
