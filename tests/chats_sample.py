"""Writes tests/stores/format-2-chats.mdb.gz: a program's webhook and two chats, all of which follow edits.

Run it with TIDINGS_BINARY set to a release of format 2. The webhooks are paused, so nothing calls them.
"""
import gzip
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Tidings

SAMPLE = ROOT / "tests" / "stores" / "format-2-chats.mdb.gz"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Tidings(Path(folder))) as tidings:
        for format in "tidings", "slack", "discord":
            fields = {"url": "http://127.0.0.2/hook", "format": format, "updates": True, "paused": True}
            tidings.post("/v1/webhooks", fields).expect(201)
        SAMPLE.write_bytes(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
