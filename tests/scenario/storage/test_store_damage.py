"""A bad disk: what is damaged is never served, and harms nothing around it."""
import gzip
import itertools
import json
import random
import re
import shutil
import signal
import struct
from contextlib import suppress

import pytest

from bench import probes
from durability import flips
from durability.disk import Disk
from durability.forgery import has_unsealed_rows
from harness import ROOT, Response, fetch, redirect, run, wait_for
from harness.cluster import Cluster
from haystack import PHRASES, hay

DAY = 86400
TEXT = "<p>pay 1001 QZXJKW euros</p>"
SEALED = "every record has a checksum now"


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


def install_sample(tidings, name):
    tidings.data.mkdir(exist_ok=True)
    flips.restore(tidings, gzip.decompress((ROOT / "tests" / "stores" / f"{name}.mdb.gz").read_bytes()))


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


def test_a_damaged_item_of_a_merged_feed_is_repaired_by_its_target(tidings, site):
    old, new = site.feed(entries=["before", "bill"]), site.feed()
    new.entries = old.entries
    merged, target = tidings.subscribe(old, subscriber="ann"), tidings.subscribe(new, subscriber="bob")
    site.route(old.path, redirect(301, new.url))
    tidings.refresh(merged)
    wait_for(lambda: tidings.feed(merged)["merged_into"])
    items = tidings.items(subscriber="ann", updates=True)
    tidings.stop()
    assert flips.flip_in_place(tidings, flips.body_of(items[1]))
    tidings.start()
    assert tidings.titles(subscriber="ann") == ["before"]
    tidings.refresh(target)
    assert tidings.items(subscriber="ann", updates=True) == items and check(tidings)[0] == 0


def flip_in_copy(store):
    """Only a batch's copy of an event has its key."""
    store[re.search(rb'1001 QZXJKW[^{}\0]*"key":', store).start()] ^= 8


@pytest.mark.parametrize("meanwhile", ["nothing", "an edit", "pruning"])
def test_a_damaged_copy_in_a_batch_is_made_again_or_left_out(tidings, site, bills, meanwhile):
    """Two webhooks share the copy."""
    source, feed = bills
    hooks = {path: tidings.post("/v1/webhooks", {"url": site.route(path, Response(500)), "after": "0",
                                                 "backfill": True}).json["id"] for path in ("/a", "/b")}
    wait_for(lambda: all(map(site.requests_to, hooks)))
    if meanwhile == "an edit":
        source.entries[1].content = "<p>paid</p>"
        tidings.refresh(feed)
    elif meanwhile == "pruning":
        tidings.restart(advance=DAY / 2, keep_days=0.25, keep_latest=0)
        wait_for(lambda: not tidings.items())
    damage(tidings, flip_in_copy)
    assert "of batch_events is damaged" in check(tidings)[1]
    failed = {path: site.requests_to(path) for path in hooks}
    for path in hooks:
        site.route(path, Response(204))
    tidings.start(advance=DAY / 4)

    for path, hook in hooks.items():
        wait_for(lambda: tidings.get(f"/v1/webhooks/{hook}").json["status"]["last_success_at"])
        first, [sent] = failed[path][0], site.requests_to(path)[len(failed[path]):]
        texts = [item["content_html"] for item in sent.json["data"]["items"]]
        assert texts[1:-1] == {"nothing": [TEXT], "an edit": ["<p>paid</p>"], "pruning": []}[meanwhile]
        is_same_message = sent.headers["webhook-id"] == first.headers["webhook-id"]
        assert is_same_message == (sent.body == first.body) == (meanwhile == "nothing")
        assert tidings.get(f"/v1/webhooks/{hook}").json["status"]["skipped"] == (meanwhile == "pruning")
    assert probes.metric(tidings, "tidings_damaged_total") == 1 and check(tidings)[0] == 0


@pytest.mark.parametrize("tree", ["batch_lists", "batch_event_uses"])
def test_a_webhook_goes_on_after_damage_to_its_list_or_a_use_count(tidings, site, bills, tree):
    """Two webhooks share the copies. Only the first one's list is damaged."""
    hooks = {path: tidings.post("/v1/webhooks", {"url": site.route(path, Response(500)), "after": "0",
                                                 "backfill": True}).json["id"] for path in ("/a", "/b")}
    wait_for(lambda: all(map(site.requests_to, hooks)))
    tidings.stop()
    counts = rb"\x18\0\0{7}\x01\0{7}\x02(.{8}).{6}\0{7}\x02"  # feed 1, event 2, its hash, a seal, 2 uses
    hashed = re.search(counts, (tidings.data / "data.mdb").read_bytes(), re.DOTALL)[1]
    lists = rb"\x08\0\0{7}\x01.{6}.{1,32}?" + re.escape(hashed[::-1])
    assert flips.flip_in_place(tidings, lists if tree == "batch_lists" else counts)
    assert tree.rstrip("s") in check(tidings)[1]
    failed = {path: site.requests_to(path) for path in hooks}
    for path in hooks:
        site.route(path, Response(204))
    tidings.start(advance=DAY / 4)

    for path, hook in hooks.items():
        wait_for(lambda: tidings.get(f"/v1/webhooks/{hook}").json["status"]["last_success_at"])
        [sent] = site.requests_to(path)[len(failed[path]):]
        assert sent.json["data"]["items"] == failed[path][0].json["data"]["items"]
    assert probes.metric(tidings, "tidings_damaged_total") == 1 and check(tidings)[0] == 0


def test_a_remembered_output_leaves_out_a_damaged_item_until_it_is_repaired(tidings, site):
    source = site.feed()
    source.add_entry("sound", content="dolor lorem")
    source.add_entry("bill", content=TEXT + "dolor lorem")
    feed = tidings.subscribe(source)
    tidings.subscribe(hay(site.feed(), 200))  # only a long search is remembered
    url = tidings.post("/v1/outputs", {"q": PHRASES}).expect(201)["urls"]["json"]
    wait_for(lambda: not probes.index_lag(tidings))
    tidings.restart()

    def titles():
        return sorted(item.get("title", "") for item in fetch(url).expect(200)["items"])

    assert titles() == ["bill", "sound"]
    assert flips.flip_in_place(tidings, b"QZXJKW")
    assert titles() == titles() == ["sound"]
    tidings.refresh(feed)
    assert titles() == ["bill", "sound"]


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


def test_damage_to_the_header_of_any_kind_of_page_is_found(tidings, site):
    feed = site.feed(entries=[f"article {number}" for number in range(60)])
    feed.add_entry("long", content=random.Random(1).randbytes(6000).hex())
    tidings.subscribe(feed)
    store = tidings.get("/v1/backup").body
    tidings.stop()
    headers = {at: struct.unpack_from("<QxxH", store, at) for at in range(2 * 4096, len(store), 4096)}
    of_kind = {flags: at for at, (number, flags) in headers.items() if number == at // 4096}
    branch, overflow, names_of_trees = of_kind[1], of_kind[4], of_kind[2]  # a backup ends with the names
    number, flags, free_space = 0, 11 * 8 + 7, 14 * 8 + 5
    for page, bit in [*itertools.product([branch, names_of_trees, min(headers)], [number, flags, free_space]),
                      (overflow, number), (overflow, flags)]:
        flips.restore(tidings, store, 8 * page + bit)
        status, said = check(tidings)
        assert status != 0 and "damaged" in said, (page, bit)


def test_a_damaged_format_does_not_pass_for_an_earlier_one(tidings):
    damage(tidings, flip(b"format" + struct.pack(">Q", 3), offset=13, mask=1))
    with pytest.raises(AssertionError, match="is damaged where it records its format"):
        tidings.start()


@pytest.mark.parametrize("name", ["format-1-polled", "format-2-polled"])
def test_an_old_store_gets_checksums(make_tidings, name):
    tidings = make_tidings(start=False, allow_net=None)
    install_sample(tidings, name)
    tidings.start()
    items = tidings.items()
    wait_for(lambda: SEALED in tidings.log)
    assert tidings.items() == items and check(tidings)[0] == 0
    damage(tidings, lambda store: store.__setitem__(slice(None), store.replace(b"/plain", b"/plaim")))
    assert "its checksum does not match" in check(tidings)[1]


def test_adding_checksums_survives_a_kill_in_any_commit(make_tidings, tmp_path):
    """The sample has more rows than one step seals."""
    disk = Disk(tmp_path)
    tidings = make_tidings(start=False, allow_net=None, env=disk.env)
    listings = []
    for commit in itertools.count(1):
        install_sample(tidings, "format-2-meaning")
        tidings.log_path.write_text("")
        with disk.fault("kill", signal.SIGKILL.value, period=commit):
            with suppress(AssertionError):  # it may be killed before it listens
                tidings.start()
            if tidings.process:
                wait_for(lambda: tidings.process.poll() is not None or SEALED in tidings.log)
                tidings.kill()
        had_finished = SEALED in tidings.log
        tidings.start()
        wait_for(lambda: SEALED in tidings.log)
        listings.append(tidings.items(updates=True))
        tidings.stop()
        assert check(tidings)[0] == 0
        if had_finished:
            break
    assert commit > 3 and listings[0] and all(listing == listings[0] for listing in listings)


def test_damage_stays_on_its_node_until_that_copies_a_peer(tmp_path, closing, site):
    one, two = closing(Cluster(tmp_path, nodes=2, servers=1)).nodes
    feed = site.feed(entries=["before"])
    feed.add_entry("bill", content=TEXT)
    one.subscribe(feed)
    assert two.titles() == ["before", "bill"]
    damage(two, flip(b"1001"))
    two.start()
    two.subscribe(site.feed(entries=["after"]))
    assert (one.titles(), two.titles()) == (["before", "bill", "after"], ["before", "after"])
    assert (check(one)[0], check(two)[0]) == (0, 1)

    two.stop()
    shutil.rmtree(two.data)
    two.start()
    assert two.items() == one.items() and check(two)[0] == 0


def test_an_old_store_gets_checksums_on_every_node(tmp_path, closing):
    cluster = closing(Cluster(tmp_path, nodes=0, servers=1, allow_net=None))
    one = cluster.add_node(start=False)
    install_sample(one, "format-2-meaning")
    one.start()
    two = cluster.add_node()
    two.put("/v1/domains/blocked.example", {"blocked": True}).expect(200, 201)
    assert one.items() and two.items() == one.items()
    for node in one, two:
        wait_for(lambda: not has_unsealed_rows(node.get("/v1/backup").body))
        assert check(node)[0] == 0
