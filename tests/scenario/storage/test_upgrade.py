"""Stores that an earlier release wrote. They name one fixed address, so these tests take turns at it."""
import fcntl
import gzip
import itertools
import json
import resource
import signal
import struct
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from durability import flips
from durability.disk import Disk
from harness import ROOT, Response, run, wait_for
from harness.cluster import Cluster
from meaning_sample import DOCUMENTS
from merged_sample import MIRRORS, serve
from polled_sample import KEPT, PRUNED, item as entry, open_site
from webhooks_sample import FILTERS, GAP_HOOK, STORES, TITLES, received

WEBHOOK_SAMPLES = ["format-1-webhooks", "format-2-webhooks", "format-3-webhooks"]


@pytest.fixture
def old_site():
    with Path(tempfile.gettempdir(), "tidings-sample-site.lock").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        site = open_site()
        yield site
        site.close()


@pytest.fixture
def old(request, old_site, make_tidings):
    """A server on a sample, not started yet."""
    sample = ROOT / "tests" / "stores" / f"{getattr(request, 'param', 'format-1-polled')}.mdb.gz"
    old_site.route("/plain", Response(500))  # or the poll that is due at the start would read it first
    tidings = make_tidings(start=False)
    tidings.data.mkdir()
    (tidings.data / "data.mdb").write_bytes(gzip.decompress(sample.read_bytes()))
    yield tidings
    if tidings.process:
        tidings.stop()
    assert run("check", "--data", tidings.data).returncode == 0


def poll(tidings, site, path, *replacements):
    """Serves the sample's document again, with changes, and returns the feed's id."""
    body = (PRUNED | KEPT)[path] + b"\n"
    for before, after in replacements:
        assert before in body
        body = body.replace(before, after)
    site.route(path, Response(200, body))
    [feed] = tidings.get("/v1/feeds", url=site.url(path)).expect(200)["feeds"]
    assert tidings.refresh(feed)["poll"]["last_error"] is None
    return feed["id"]


def head(tidings):
    return tidings.get("/v1/items", limit=1).expect(200)["head"]


@pytest.mark.parametrize("old", ["format-1-polled", "format-2-polled"], indirect=True)
def test_reading_old_feeds_again_changes_no_item_and_makes_no_event(old, old_site):
    old.start()
    before, start = old.items(updates=True), head(old)
    assert len(before) == 5 * len(KEPT) and before[-1]["title"] in ("Café 5", "Caf\ufffd 5")
    for tail in b"</rss>", b"</rss> ":
        for path in PRUNED | KEPT:
            poll(old, old_site, path, (b"</rss>", tail))
        assert (old.items(updates=True), head(old)) == (before, start)


@pytest.mark.parametrize("entry_has", ["another text", "the same words"])
def test_a_damaged_item_of_format_1_is_known_by_its_key(old, old_site, entry_has):
    """Only its text has its id and its link."""
    old.start()
    [feed] = old.get("/v1/feeds", url=old_site.url("/plain")).expect(200)["feeds"]
    item, start = old.items(feed)[-1], head(old)
    wait_for(lambda: "every record has a checksum now" in old.log)
    old.stop()
    assert flips.flip_in_place(old, flips.body_of(item))
    old.start()
    if entry_has == "another text":
        poll(old, old_site, "/plain", (b"post-5", b"other"), (b"Title 5", b"Mended"), (b"Text 5", b"New"))
        expected = [("updated", True)]
    else:
        twin = entry(5, guid="twin", link="http://site.example/twin", dated=False)
        poll(old, old_site, "/plain", (entry(5).encode(), twin.encode()))
        poll(old, old_site, "/plain")
        expected = [("new", False)]
    assert [(event["event"], event["key"] == item["key"])
            for event in old.items(after=start, updates=True)] == expected


def poll_meanings(tidings, site, documents):
    for path, body in documents.items():
        url = site.route(path, Response(200, body.encode()))
        [feed] = tidings.get("/v1/feeds", url=url).expect(200)["feeds"]
        assert tidings.refresh(feed)["poll"]["last_error"] is None


@pytest.mark.parametrize("old", ["format-1-meaning", "format-2-meaning"], indirect=True)
def test_old_items_take_what_their_authors_meant_with_no_event(old, old_site):
    documents = {folder + path: body for folder in ("/kept", "/pruned") for path, body in DOCUMENTS.items()}
    for path in documents:
        old_site.route(path, Response(500))
    old.start()
    before, start = old.items(), head(old)
    assert len(before) == 3 * len(DOCUMENTS)
    documents["/kept/bing/ids"] = documents["/kept/bing/ids"].replace("tid=A", "tid=B")  # as on each fetch
    poll_meanings(old, old_site, documents)
    poll_meanings(old, old_site, {path: body + "\n" for path, body in documents.items()})
    after = old.items()
    assert old.items(after=start, updates=True) == [] and head(old) == start
    assert [(item["id"], item["key"]) for item in after] == [(item["id"], item["key"]) for item in before]
    assert [item for item in after if item in before] == []
    assert len(old.items(q="site:news.example")) == 18

    for path, word in (("/kept/pictures/ids", "Six"), ("/kept/pictures/ids", "700"),
                       ("/kept/podcast/ids", "captions"), ("/kept/podcast/ids", "Spring")):
        start, documents[path] = head(old), documents[path].replace(word, word + "0", 1)
        poll_meanings(old, old_site, {path: documents[path]})
        assert [item["event"] for item in old.items(after=start, updates=True)] == ["updated"]


@pytest.mark.parametrize("old", ["format-2-chats"], indirect=True)
def test_old_chats_leave_out_minor_edits_and_old_programs_do_not(old):
    old.start()
    hooks = old.get("/v1/webhooks").expect(200)["webhooks"]
    assert [(hook["format"], hook["updates"], hook["minor"]) for hook in hooks] == [
        ("tidings", True, True), ("slack", True, False), ("discord", True, False)]
    old.patch(f"/v1/webhooks/{hooks[1]['id']}", {"minor": True}).expect(200)
    old.restart()
    assert [hook["minor"] for hook in old.get("/v1/webhooks").expect(200)["webhooks"]] == [True, True, False]


def check_old_webhooks(tidings, site, name):
    """The batch that waited is sent as it was, and each webhook gets what the old release sent it."""
    saved = json.loads((STORES / f"{name}.json").read_text())
    earlier = len(site.requests_to(GAP_HOOK))
    site.route(GAP_HOOK, Response(204))
    tidings.patch("/v1/webhooks/1", {}).expect(200)  # which ends its wait
    sent = wait_for(lambda: site.requests_to(GAP_HOOK)[earlier:])[0]
    assert {"id": sent.headers["webhook-id"], "body": sent.body.decode()} == saved["batch"]
    assert received(tidings, site) == saved["received"]


@pytest.mark.parametrize("old, name", zip(WEBHOOK_SAMPLES, WEBHOOK_SAMPLES), indirect=["old"])
def test_old_webhooks_keep_their_meaning_and_their_batches(old, old_site, name):
    assert run("check", "--data", old.data).returncode == 0
    old_site.route(GAP_HOOK, Response(500))
    old.start()
    queries = [hook["q"] for hook in old.get("/v1/webhooks").expect(200)["webhooks"][1:]]
    assert [len(q or "") for q in queries] == [len(fields.get("q", "")) for fields in FILTERS]
    old.restart()
    check_old_webhooks(old, old_site, name)


@pytest.mark.parametrize("old", ["format-1-webhooks"], indirect=True)
def test_an_old_query_keeps_its_meaning_when_it_is_sent_back(old, old_site):
    old_site.route(GAP_HOOK, Response(500))
    old.start()
    for hook in old.get("/v1/webhooks").expect(200)["webhooks"]:
        if hook["q"]:
            old.patch(f"/v1/webhooks/{hook['id']}", {"q": hook["q"]}).expect(200)
    check_old_webhooks(old, old_site, "format-1-webhooks")


@pytest.mark.parametrize("old", WEBHOOK_SAMPLES, indirect=True)
def test_an_erased_feed_leaves_an_old_batch(old, old_site):
    old_site.route(GAP_HOOK, Response(500))
    old.start()
    old.delete("/v1/feeds/2").expect(204)
    wait_for(lambda: not old.items(feed="2"))
    old.patch("/v1/webhooks/1", {"url": old_site.route("/erased", Response(204))}).expect(200)
    data = wait_for(lambda: old_site.requests_to("/erased"))[0].json["data"]
    assert [item["title"] for item in data["items"]] == TITLES[7:]
    assert data["gap"]["events"] == 1


@pytest.mark.parametrize("old", ["format-1-webhooks"], indirect=True)
def test_old_webhooks_wait_while_the_store_cannot_be_upgraded(old, old_site):
    assert run("check", "--data", old.data).returncode == 0  # which makes the lock file
    old.wrapper = ["prlimit", "--fsize=8192:"]
    old_site.route(GAP_HOOK, Response(500))
    old.start()
    assert old.items()
    for path in "/v1/webhooks", "/v1/webhooks/2":
        assert b"until the store has been upgraded" in old.get(path).body
    resource.prlimit(old.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    wait_for(lambda: old.get("/healthz").status == 200)
    check_old_webhooks(old, old_site, "format-1-webhooks")


@pytest.mark.parametrize("old", ["format-1-webhooks"], indirect=True)
def test_the_upgrade_survives_a_kill_in_any_commit(old, old_site, tmp_path):
    sample, disk = (old.data / "data.mdb").read_bytes(), Disk(tmp_path)
    old.env = disk.env
    for commit in itertools.count(1):
        flips.restore(old, sample)
        old_site.route(GAP_HOOK, Response(500))
        with disk.fault("kill", signal.SIGKILL.value, period=commit), suppress(AssertionError):
            old.start()  # it listens once the upgrade has committed
        has_listened = old.process is not None
        if has_listened:
            old.kill()
        assert run("check", "--data", old.data).returncode == 0
        old.start()
        check_old_webhooks(old, old_site, "format-1-webhooks")
        old.stop()
        if has_listened:
            break
    assert commit > 2


def test_old_webhooks_are_upgraded_alike_on_every_node(old_site, tmp_path, closing):
    cluster = closing(Cluster(tmp_path, nodes=0, servers=1))
    one = cluster.add_node(start=False)
    one.data.mkdir()
    flips.restore(one, gzip.decompress((STORES / "format-1-webhooks.mdb.gz").read_bytes()))
    old_site.route(GAP_HOOK, Response(500))
    one.start()
    two = cluster.add_node()
    one.stop()
    check_old_webhooks(two, old_site, "format-1-webhooks")


def test_a_newer_parser_reads_an_unchanged_feed_once(old, old_site):
    old.start()
    [due] = old.get("/v1/feeds", url=old_site.url("/plain")).expect(200)["feeds"]
    old.refresh(due)  # it fails, and no other poll is due after it
    start, same_body = head(old), (b"</rss>\n", b"</rss>")
    feed = poll(old, old_site, "/plain", same_body)
    poll(old, old_site, "/plain", same_body)
    assert [each["outcome"] for each in old.history(feed)[:2]] == ["unchanged", "changed"]
    assert head(old) == start


def test_old_items_and_feeds_gain_new_fields_with_no_event(old, old_site):
    old.start()
    start = head(old)
    feed = poll(old, old_site, "/plain", (b"</item>", b"<itunes:season>2</itunes:season><x:a>b</x:a></item>"),
                (b"</channel>", b"<itunes:image href='http://site.example/a.png'/></channel>"))
    assert [item["podcast"] for item in old.items(feed)] == [{"season": 2}] * 5
    assert (old.feed(feed)["icon"], head(old)) == ("http://site.example/a.png", start)


@pytest.mark.parametrize("path", ["/plain", "/no-ids", "/unlabelled"])
def test_an_edit_of_an_old_item_is_an_edit(old, old_site, path):
    old.start()
    start = head(old)
    feed = poll(old, old_site, path, (b" 3</title>", b" three</title>"))
    [edited] = old.items(feed, after=start, updates=True)
    assert (edited["event"], edited["revision"], edited["title"][-5:]) == ("updated", 2, "three")


@pytest.mark.parametrize("path", ["/plain", "/pruned"])
def test_a_new_article_under_an_old_items_id_is_new(old, old_site, path):
    old.start()
    start = head(old)
    poll(old, old_site, path, (b"example/3<", b"example/30<"), (b"03 Mar", b"30 Mar"), (b"Title 3", b"Other"),
         (b"Text 3", b"Other"))
    [item] = old.items(after=start, updates=True)
    assert (item["event"], item["title"]) == ("new", "Other")


@pytest.mark.parametrize("path, change", [("/no-ids", (b"utm_source=a", b"utm_source=b")),
                                          ("/plain", (b"post-", b"entry-")),
                                          ("/pruned", (b"post-", b"entry-"))])
def test_old_items_are_known_under_other_ids(old, old_site, path, change):
    old.start()
    start = head(old)
    poll(old, old_site, path, change)
    assert head(old) == start


def test_a_new_reading_of_an_old_item_is_served_and_found_with_no_event(old, old_site):
    """https in the place of http is no edit, so it stands for what a later parser reads otherwise."""
    old.start()
    start = head(old)
    assert len(old.items()) == len(old.items(q="http")) and not old.items(q="https")
    feed = poll(old, old_site, "/plain", (b"see http:", b"see https:"))
    assert head(old) == start
    changed = old.items(feed)
    assert [(item["revision"], "https:" in item["content_html"]) for item in changed] == [(1, True)] * 5
    assert old.items(q="https") == changed

    old.subscribe(old_site.feed(entries=["later"]))
    wait_for(lambda: b"\ntidings_search_lag_events 0\n" in old.get("/metrics").body)
    assert old.items(q="https") == changed


def test_an_old_store_is_checked_and_served_without_a_write(old):
    store = old.data / "data.mdb"
    before = store.read_bytes()
    assert run("check", "--data", old.data).returncode == 0
    old.wrapper = ["prlimit", "--fsize=8192:"]
    old.start()
    assert len(old.items()) == 5 * len(KEPT)
    assert old.get("/healthz").status == 503 and old.get("/v1/backup").status == 200
    assert store.read_bytes() == before

    resource.prlimit(old.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    wait_for(lambda: old.get("/healthz").status == 200)
    assert b"format" + struct.pack(">Q", 3) in old.get("/v1/backup").body


@pytest.mark.parametrize("old", ["format-2-merged"], indirect=True)
def test_merges_of_an_earlier_release_go_on_without_a_repeat(old, old_site):
    assert run("check", "--data", old.data).returncode == 0
    serve(old_site, "/renewed", entry(8), entry(9, title="Renewed"))
    serve(old_site, "/target", entry(2), entry(1))
    old.start()
    start, keys = head(old), {name: [item["key"] for item in old.items(subscriber=name)] for name in MIRRORS}
    [target] = old.get("/v1/feeds", url=old_site.url("/target")).expect(200)["feeds"]

    serve(old_site, "/target", entry(4), entry(3), entry(2), entry(1, title="Edited"))
    old.refresh(target)

    for name in MIRRORS:
        events = old.items(subscriber=name, after=start, updates=True)
        assert [item["title"] for item in events if item["event"] == "new"] == ["Title 4"]
        assert [item["key"] for item in events if item["event"] != "new"] == keys[name][:1]
        assert [item["key"] for item in old.items(subscriber=name)][:3] == keys[name]
    assert old.titles() == ["Renewed", "Edited", "Title 2", "Title 3", "Title 4"]
    assert old.titles(subscriber="eve") == old.titles(q="renewed") == ["Renewed"]
