"""A bad disk: what is damaged is never served, and harms nothing around it."""
import gzip
import json
import struct

import pytest

from bench import probes
from harness import ROOT, Response, run, wait_for

DAY = 86400
TEXT = "<p>pay 1001 QZXJKW euros</p>"


def damage(tidings, change):
    """Stops the server, and leaves it a changed backup, in which each row occurs only once."""
    store = bytearray(tidings.get("/v1/backup").body)
    tidings.stop()
    change(store)
    (tidings.data / "data.mdb").write_bytes(store)
    (tidings.data / "search.mdb").unlink()


def flip(text, offset=0, mask=8):
    def change(store):
        store[store.index(text) + offset] ^= mask
    return change


def log_row(store, sequence):
    """Where the key of a `new` event of feed 1 starts. The seal follows, and then its kind, via and feed."""
    [at] = [at for at in range(len(store)) if store[at - 2:at + 8] == b"\x08\0" + struct.pack(">Q", sequence)
            and store[at + 14:at + 17] == b"\3\0\1"]
    return at


def flip_in_log_row(offset, mask):
    def change(store):
        store[log_row(store, 2) + offset] ^= mask
    return change


def check(tidings):
    done = run("check", "--data", tidings.data)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def bills(tidings, site):
    feed = site.feed(entries=["before"])
    feed.add_entry("bill", content=TEXT)
    feed.add_entry("after")
    return feed, tidings.subscribe(feed)


@pytest.mark.parametrize("etag", [True, False])
def test_a_damaged_item_is_left_out_until_a_poll_stores_it_again(tidings, bills, etag):
    source, feed = bills
    source.etag = etag
    tidings.refresh(feed)
    items = tidings.items()
    damage(tidings, flip(b"1001"))
    status, said = check(tidings)
    assert status == 1 and f"item {items[1]['key']} of feed 1 is damaged" in said

    tidings.start()
    assert tidings.items() == [items[0], items[2]] == tidings.items(q="-nothing text")
    assert tidings.get(f"/v1/items/{items[1]['key']}").status == 404
    wait_for(lambda: not probes.index_lag(tidings))
    assert probes.metric(tidings, "tidings_damaged_total") == tidings.log.count("damaged record") == 1

    tidings.refresh(feed)
    assert tidings.items(updates=True) == items and tidings.items(q="QZXJKW") == [items[1]]
    tidings.refresh(feed)
    assert tidings.history(feed)[0]["outcome"] != "changed" and check(tidings)[0] == 0


def test_an_edit_of_a_damaged_item_is_an_edit(tidings, bills):
    source, feed = bills
    key = tidings.items()[1]["key"]
    damage(tidings, flip(b"1001"))
    source.entries[1].title = "reminder"
    tidings.start()
    tidings.refresh(feed)
    last = tidings.items(updates=True)[-1]
    assert (last["event"], last["key"], last["title"]) == ("updated", key, "reminder")
    assert last["content_html"] == TEXT and check(tidings)[0] == 0


@pytest.mark.parametrize("offset, mask", [(7, 1), (0, 128), (8, 1), (11, 1), (30, 4)])
def test_one_flipped_bit_in_an_items_row_is_mended(tidings, bills, offset, mask):
    items = tidings.items()
    damage(tidings, flip_in_log_row(offset, mask))
    status, said = check(tidings)
    assert status == 1 and f"item {items[1]['key']} of feed 1" in said
    tidings.start()
    assert tidings.items() == items
    tidings.refresh(bills[1])
    assert tidings.items(updates=True) == items and check(tidings)[0] == 0


def test_an_item_whose_row_is_lost_comes_again_under_its_key(tidings, bills):
    before, bill, after = [item["key"] for item in tidings.items()]
    damage(tidings, flip_in_log_row(30, 255))
    assert "event 2 of feed 1 is damaged" in check(tidings)[1]
    tidings.start()
    assert tidings.titles() == ["before", "after"]
    tidings.refresh(bills[1])
    assert [item["key"] for item in tidings.items()] == [before, after, bill]


@pytest.mark.parametrize("change", [flip(b"1001"), flip_in_log_row(30, 255)], ids=["text", "row"])
@pytest.mark.parametrize("end", ["pruning", "erasure"])
def test_a_damaged_item_stops_neither_webhooks_nor_its_removal(tidings, site, bills, change, end):
    site.route(bills[0].path, Response(500))
    damage(tidings, change)
    tidings.start()
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(204)), "after": "0",
                                  "backfill": True}).expect(201)
    [delivery] = wait_for(lambda: site.requests_to("/hook"))
    assert [item["title"] for item in json.loads(delivery.body)["data"]["items"]] == ["before", "after"]

    if end == "pruning":
        tidings.restart(advance=DAY / 2, keep_days=0.25, keep_latest=0)
        wait_for(lambda: not tidings.items())
    else:
        tidings.delete(f"/v1/feeds/{bills[1]['id']}").expect(204)
        assert not tidings.items() and b"QZXJKW" not in tidings.get("/v1/backup").body


def test_a_damaged_record_of_another_kind_is_named(tidings, site):
    first, second = [tidings.subscription(site.feed(), title=title) for title in ("QZXJKW", "other")]
    damage(tidings, flip(b"QZXJKW"))
    assert "subscription 1 is damaged" in check(tidings)[1]
    tidings.start()
    reply = tidings.get(f"/v1/subscriptions/{first['id']}")
    assert reply.status >= 500 and "subscription 1" in reply.text
    assert tidings.get(f"/v1/subscriptions/{second['id']}").expect(200)["title"] == "other"


def test_a_damaged_key_is_not_taken_for_an_absent_one(tidings):
    tidings.put("/v1/domains/blocked.example", {"blocked": True}).expect(200, 201)
    damage(tidings, flip(b"blocked.example"))
    tidings.start()
    reply = tidings.get("/v1/domains/blocked.example")
    assert reply.status >= 500 and "a record of domains" in reply.text


@pytest.mark.parametrize("offset, mask", [(12, 2), (11, 128)], ids=["its count of rows", "its flags"])
def test_damage_to_the_header_of_a_page_is_found(tidings, bills, offset, mask):
    def change(store):
        store[log_row(store, 2) // 4096 * 4096 + offset] ^= mask
    damage(tidings, change)
    assert "the pages of log are damaged" in check(tidings)[1]
    tidings.start()
    assert tidings.get("/v1/items").status >= 500


def test_a_damaged_format_does_not_pass_for_an_earlier_one(tidings):
    damage(tidings, flip(b"format" + struct.pack(">Q", 3), offset=13, mask=1))
    with pytest.raises(AssertionError, match="is damaged where it records its format"):
        tidings.start()


@pytest.mark.parametrize("name", ["format-1-polled", "format-2-polled"])
def test_an_old_store_gets_checksums(make_tidings, name):
    tidings = make_tidings(start=False, allow_net=None)
    tidings.data.mkdir()
    sample = ROOT / "tests" / "stores" / f"{name}.mdb.gz"
    (tidings.data / "data.mdb").write_bytes(gzip.decompress(sample.read_bytes()))
    tidings.start()
    items = tidings.items()
    wait_for(lambda: "every record has a checksum now" in tidings.log)
    assert tidings.items() == items and check(tidings)[0] == 0
    damage(tidings, lambda store: store.__setitem__(slice(None), store.replace(b"/plain", b"/plaim")))
    assert "its checksum does not match" in check(tidings)[1]
