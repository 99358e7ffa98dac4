"""The store's format, its self-check, and changes too large for one transaction."""
import gzip
import json
import struct

import pytest

from harness import ROOT, run, wait_for
from store_sample import PUBLIC_URL, contents


def rewrite(tidings, old, new):
    """Changes bytes of the stopped server's store, in every copy of their page."""
    path = tidings.data / "data.mdb"
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    path.write_bytes(content.replace(old, new))


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_store_of_an_earlier_release_opens_whole(make_tidings, name):
    """Without allow-net, the guard keeps it from the loopback ports that the store names."""
    saved = json.loads((ROOT / "tests" / "stores" / f"{name}.json").read_text())
    tidings = make_tidings(start=False, allow_net=None, public_url=PUBLIC_URL)
    tidings.data.mkdir()
    store = gzip.decompress((ROOT / "tests" / "stores" / f"{name}.mdb.gz").read_bytes())
    (tidings.data / "data.mdb").write_bytes(store)
    tidings.start()

    push = saved["push"]
    tidings.post(push["path"], body=push["body"].encode(), headers=push["headers"]).expect(204)
    now = contents(tidings.client(saved["token"]))
    for kind, records in saved["contents"].items():
        assert [{field: record[field] for field in old} for old, record in zip(records, now[kind])] == records
        assert len(now[kind]) == len(records), kind
    last = saved["contents"]["items"][-1]
    assert tidings.items(after=last["cursor"], updates=True) == []
    tidings.stop()
    assert run("check", "--data", tidings.data).returncode == 0


def test_a_store_of_a_later_format_is_refused_and_left_alone(tidings):
    tidings.stop()
    rewrite(tidings, b"format" + struct.pack(">Q", 3), b"format" + struct.pack(">Q", 4))
    before = (tidings.data / "data.mdb").read_bytes()
    with pytest.raises(AssertionError, match="has format 4, .* written by a newer tidings"):
        tidings.start()
    assert (tidings.data / "data.mdb").read_bytes() == before


def test_check_finds_an_index_that_disagrees_with_its_record(make_tidings):
    """A store of format 2 has no checksums, which would show the change first."""
    tidings = make_tidings(start=False)
    tidings.data.mkdir()
    sample = ROOT / "tests" / "stores" / "format-2-polled.mdb.gz"
    (tidings.data / "data.mdb").write_bytes(gzip.decompress(sample.read_bytes()))
    assert run("check", "--data", tidings.data).returncode == 0
    rewrite(tidings, b"/plain\0", b"/wrong\0")
    checked = run("check", "--data", tidings.data)
    assert checked.returncode == 1
    assert "is missing from the index feed_urls" in checked.stdout + checked.stderr


def test_a_change_to_thousands_of_feeds_is_finished_after_a_crash(tidings, make_port):
    count, dead_host = 2500, make_port()
    tidings.put("/v1/subscribers/ada", {"active": False}).expect()
    outlines = "".join(f'<outline xmlUrl="{dead_host.url}/{number}"/>' for number in range(count))
    imported = tidings.post("/v1/opml", body=f"<opml><body>{outlines}</body></opml>".encode(),
                            subscriber="ada")
    assert imported.expect()["added"] == count

    tidings.put("/v1/domains/127.0.0.1", {"blocked": True}).expect()
    tidings.delete("/v1/subscribers/ada").expect()
    tidings.kill()
    tidings.start()
    wait_for(lambda: not tidings.get("/v1/subscriptions").json["subscriptions"])
    assert tidings.feed(str(count))["poll"]["reason"] == "blocked"
    assert run("check", "--data", tidings.data).returncode == 0
