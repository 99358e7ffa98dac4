"""Writes tests/stores/format-1-batch.*: a store in which a batch waits, and what its endpoint was sent.

Run it with TIDINGS_BINARY set to a release of format 1. The store's addresses are on 127.0.0.2, and the
address guard applies to them all, so a test can keep a later release from calling them.
"""
import gzip
import json
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Response, Site, Tidings, wait_for

SAMPLE = ROOT / "tests" / "stores" / "format-1-batch"


def main() -> None:
    with (tempfile.TemporaryDirectory() as folder, closing(Site("127.0.0.2")) as site,
          closing(Tidings(Path(folder))) as tidings):
        tidings.subscribe(site.feed(entries=["one", 'a "second", [odd]', "three"]))
        token = tidings.post("/v1/tokens", {"scope": "write"}).expect(201)["token"]
        fields = {"url": site.route("/hook", Response(500)), "after": "0", "backfill": True}
        tidings.client(token).post("/v1/webhooks", fields).expect(201)
        sent = wait_for(lambda: site.requests_to("/hook"))[0]
        SAMPLE.with_suffix(".json").write_text(json.dumps({"id": sent.headers["webhook-id"],
                                                           "body": sent.body.decode()}) + "\n")
        SAMPLE.with_suffix(".mdb.gz").write_bytes(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
