"""After a merge, each article still comes once to every kind of reader."""
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Response, redirect, run, wait_for

DAY = 86400
TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'


class Move:
    """One blog at two addresses. Ann follows the old one, Bob the new one, and Cy both."""

    def __init__(self, tidings, site, new_ids):
        self.tidings, self.site, self.new_ids = tidings, site, new_ids
        self.old_source, self.new_source = site.feed("/old"), site.feed("/new")
        self.entries, self.dates = {}, {}
        for title in "AB":
            self.publish(title, self.old_source, self.new_source)
        self.old = tidings.subscribe(self.old_source, subscriber="ann", tags=["garden"])
        self.new = tidings.subscribe(self.new_source, subscriber="bob")
        for source in self.old_source, self.new_source:
            tidings.subscribe(source, subscriber="cy")
        self.old_readers = [{"subscriber": "ann"}, {"tag": "garden"}, {"feed": self.old["id"]},
                            {"subscriber": "ann", "tag": "garden", "feed": self.old["id"]}]
        self.new_readers = [{"subscriber": "bob"}, {"feed": self.new["id"]}]
        self.readers = self.old_readers + self.new_readers + [{"subscriber": "cy"}, {}]
        self.events = [[] for _ in self.readers]
        self.cursors = [tidings.items()[-1]["cursor"]] * len(self.readers)

    def publish(self, title, *sources):
        published = self.dates.setdefault(title, int(time.time()) - DAY + 600 * len(self.dates))
        for source in sources:
            home = f"https://example.org{source.path if self.new_ids else ''}/{title}"
            entry = source.add_entry(title, id=home, link=home, published=published)
            self.entries[title, source.path] = entry

    def refresh(self, feed):
        """Every reader then follows the log to its end, as a consumer with a cursor does."""
        self.tidings.refresh(feed)
        for index, reader in enumerate(self.readers):
            page = self.tidings.get("/v1/items", after=self.cursors[index], updates=True, **reader).expect()
            self.events[index] += page["items"]
            self.cursors[index] = page["next"]

    def merge(self):
        self.site.route("/old", redirect(301, "/new"))
        self.refresh(self.old)
        assert self.tidings.feed(self.old)["merged_into"] == self.new["id"]

    def undo(self):
        """The old address serves again, and the new one fails for one poll."""
        self.site.route("/old", self.old_source)
        self.site.route("/new", Response(500))
        self.tidings.refresh(self.new)
        wait_for(lambda: not self.tidings.feed(self.old)["merged_into"])
        self.site.route("/new", self.new_source)
        self.refresh(self.old)

    def rewrite(self, title, new_title, *sources):
        for source in sources:
            entry = self.entries[title, source.path]
            entry.title, entry.content = new_title, f"<p>Now about {new_title}.</p>"
            entry.updated = (entry.updated or entry.published) + 60

    def retract(self, title, source):
        entry = self.entries[title, source.path]
        source.remove_entry(entry)
        source.extra += TOMBSTONE.format(entry.id)

    def received(self, reader, event="new"):
        return [each for each in self.events[self.readers.index(reader)] if each["event"] == event]

    def assert_everyone_got(self, titles):
        for reader in self.readers:
            live = [item["title"] for item in self.received(reader) if not item["backfill"]]
            assert live == list(titles), reader


@pytest.fixture(params=[False, True], ids=["same ids", "new ids"])
def move(request, tidings, site):
    yield Move(tidings, site, request.param)
    assert run("check", "--data", tidings.data).returncode == 0


def test_an_article_that_only_the_target_had_comes_once_and_old_items_keep_their_keys(tidings, move):
    keys = [[item["key"] for item in tidings.items(**reader)] for reader in move.readers]
    move.publish("C", move.new_source)
    move.refresh(move.new)
    move.publish("D", move.new_source)
    move.merge()
    move.assert_everyone_got("CD")
    move.publish("E", move.new_source)
    move.refresh(move.new)
    move.assert_everyone_got("CDE")
    for reader, before in zip(move.readers, keys):
        items = tidings.items(**reader)
        assert [item["title"] for item in items] == list("ABCDE"), reader
        assert [item["key"] for item in items[:2]] == before[:2], reader
    assert {item["feed"] for item in tidings.items(subscriber="bob")} == {move.new["id"]}


def test_edits_come_once_under_the_key_that_the_reader_has(tidings, move):
    move.publish("C", move.new_source)
    move.refresh(move.new)
    move.merge()
    for title in "AC":
        move.entries[title, "/new"].content = "<p>Corrected.</p>"
    move.refresh(move.new)
    for reader in move.readers:
        keys = {item["title"]: item["key"] for item in tidings.items(**reader)}
        edits = [(item["key"], item["content_html"]) for item in move.received(reader, "updated")]
        assert sorted(edits) == sorted((keys[title], "<p>Corrected.</p>") for title in "AC"), reader


def test_pushes_and_deletions_reach_the_readers_of_both(tidings, move, hub):
    move.new_source.hubs = [hub.url]
    tidings.wait_for_push_state(tidings.refresh(move.new))
    hub.publish(move.new_source.add_entry("only pushed"))
    move.new_source.entries.pop(0)
    move.refresh(move.new)
    move.merge()
    hub.push(hub.lease(move.new_source), (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">'
        f'<at:deleted-entry ref="{move.entries["A", "/new"].id}"/></feed>').encode()).expect(204)
    move.refresh(move.new)
    move.assert_everyone_got(["only pushed"])
    for reader in move.readers:
        assert len(move.received(reader, "deleted")) == 1, reader
        assert tidings.titles(**reader) == ["B", "only pushed"], reader


def test_an_article_that_the_old_feed_had_first_is_not_repeated(tidings, move):
    move.publish("C", move.old_source)
    move.refresh(move.old)
    move.merge()
    move.publish("C", move.new_source)
    move.refresh(move.new)
    move.assert_everyone_got("C")


def test_undoing_a_merge_neither_loses_nor_repeats(tidings, site, move):
    move.merge()
    tidings.subscribe(move.old_source, subscriber="late")
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.new)
    move.publish("D", move.old_source)
    site.route("/old", move.old_source)
    site.route("/new", Response(500))
    tidings.refresh(move.new)
    wait_for(lambda: not tidings.feed(move.old)["merged_into"])
    move.refresh(move.old)
    for reader in move.readers:
        titles = [item["title"] for item in move.received(reader) if not item["backfill"]]
        assert titles == (["C"] if reader in move.new_readers else ["C", "D"]), reader
    assert tidings.titles(subscriber="ann") == tidings.titles(subscriber="late") == list("ABCD")


def test_waiting_consumers_of_the_old_feed_go_on(tidings, site, move, make_site):
    server = make_site()
    paths = [f"/hook-{index}" for index, _ in enumerate(move.readers)]
    for path, reader in zip(paths, move.readers):
        tidings.post("/v1/webhooks", {"url": server.route(path, Response(204)), **reader}).expect(201)
    token = tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ann"}).expect(201)["token"]
    ann = tidings.client(token)

    def delivered(path):
        return [item["title"] for sent in server.requests_to(path) for item in sent.json["data"]["items"]]

    with ann.open("/v1/stream", feed=move.old["id"]) as stream:
        move.publish("C", move.new_source)
        move.refresh(move.new)
        move.merge()
        wait_for(lambda: all(delivered(path) for path in paths))
        move.publish("D", move.new_source)
        move.refresh(move.new)
        lines = (line for line in stream if line.startswith(b"data:") and b'"title"' in line)
        assert b'"title":"C"' in next(lines) and b'"title":"D"' in next(lines)
    wait_for(lambda: all("D" in delivered(path) for path in paths))
    assert [delivered(path) for path in paths] == [["C", "D"]] * len(paths)
    assert len(ann.get("/v1/items", feed=move.old["id"]).expect(200)["items"]) == 4


def test_a_second_move_keeps_what_the_first_kept(tidings, site, move):
    move.merge()
    move.publish("C", move.new_source)
    move.refresh(move.new)
    third = site.feed("/third")
    third.entries = list(move.new_source.entries)
    feed = tidings.subscribe(third, subscriber="dee")
    move.publish("D", third)
    move.refresh(feed)
    site.route("/new", redirect(301, "/third"))
    move.refresh(move.new)
    move.publish("E", third)
    move.refresh(feed)
    move.assert_everyone_got("CDE")
    assert tidings.titles(subscriber="ann") == tidings.titles(move.old) == list("ABCDE")


def test_an_article_that_the_target_had_not_fetched_comes_once(move):
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.old)
    move.merge()
    move.assert_everyone_got("C")


def test_an_article_that_was_rewritten_just_before_comes_as_an_edit(tidings, site):
    move = Move(tidings, site, new_ids=False)
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.old)
    move.rewrite("C", "Other", move.new_source)
    move.merge()
    for reader in move.old_readers + [{}]:
        assert len(move.received(reader)) == 1 and tidings.titles(**reader) == ["A", "B", "Other"], reader
        assert [item["key"] for item in move.received(reader, "updated")] == [move.received(reader)[0]["key"]]


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_tombstone_deletes_an_article_that_only_the_old_feed_had(tidings, site, when):
    move = Move(tidings, site, new_ids=False)
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.old)
    move.retract("C", move.new_source)
    tombstone = move.new_source.extra
    if when == "after":
        move.new_source.extra = ""
    move.merge()
    move.new_source.extra = tombstone
    move.refresh(move.new)
    for reader in move.readers:
        assert tidings.titles(**reader) == ["A", "B"], reader
        assert len(move.received(reader, "deleted")) == (reader not in move.new_readers), reader


def test_an_undone_merge_is_no_news_to_one_who_came_through_the_redirect(tidings, site):
    old, new = site.feed("/old"), site.feed("/new", entries="AB")
    old.entries = new.entries
    target = tidings.subscribe(new, subscriber="bob")
    site.route("/old", redirect(301, "/new"))
    route = f"/v1/subscriptions/{tidings.subscription(old, subscriber='ann')['id']}"
    new.add_entry("C")
    tidings.refresh(target)
    before = tidings.items()
    new.add_entry("D")
    site.route("/old", old)
    site.route("/new", Response(404))
    tidings.refresh(target)
    wait_for(lambda: tidings.get(route).json["feed"]["url"] == old.url)
    tidings.refresh(tidings.get(route).json["feed"])
    for reader in {"subscriber": "ann"}, {}:
        assert tidings.items(**reader)[:3] == before
        for filters in {}, {"backfill": False}, {"updates": True}:
            assert tidings.titles(after=before[-1]["cursor"], **reader, **filters) == ["D"]


def test_after_an_undone_merge_what_came_from_the_target_is_edited_under_its_key(tidings, site, move):
    move.merge()
    for title in "CD":
        move.publish(title, move.old_source, move.new_source)
    move.refresh(move.new)
    lent = tidings.items(subscriber="ann")[2:]
    move.undo()
    hook = {"url": site.route("/hook", Response(204)), "subscriber": "ann", "updates": True}
    tidings.post("/v1/webhooks", hook).expect(201)

    move.rewrite("C", "Zebra", move.old_source)
    move.retract("D", move.old_source)
    move.refresh(move.old)

    def summary(items):
        return sorted((item["event"], item["key"], item["id"], item.get("title")) for item in items)
    edits = [("deleted", lent[1]["key"], lent[1]["id"], None),
             ("updated", lent[0]["key"], lent[0]["id"], "Zebra")]
    for reader in move.old_readers:
        assert summary(move.received(reader, "updated") + move.received(reader, "deleted")) == edits, reader
        assert tidings.titles(**reader) == ["A", "B", "Zebra"], reader
    wait_for(lambda: edits == summary(
        item for post in site.requests_to("/hook") for item in post.json["data"]["items"]))
    for filters in {"q": "zebra"}, {"key": lent[0]["key"]}, {"url": move.entries["C", "/old"].link}:
        for order in "received", "published":
            page = tidings.get("/v1/items", subscriber="ann", order=order, **filters).expect(200)
            assert [(item["key"], item["title"]) for item in page["items"]] == [(lent[0]["key"], "Zebra")]
    assert tidings.titles(subscriber="bob") == tidings.titles() == list("ABCD")


@pytest.mark.parametrize("change", ["edit", "tombstone"])
def test_a_change_that_the_old_feed_first_shows_when_the_merge_is_undone_arrives(tidings, site, change):
    move = Move(tidings, site, new_ids=False)
    move.merge()
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.new)
    if change == "edit":
        move.rewrite("C", "Zebra", move.old_source)
    else:
        move.retract("C", move.old_source)
    move.undo()
    for reader in move.old_readers:
        [first, second] = move.events[move.readers.index(reader)]
        assert (second["key"], second.get("title")) == (first["key"], "Zebra" if change == "edit" else None)
    assert tidings.titles(subscriber="bob") == list("ABC")


def test_an_edit_between_an_undone_merge_and_the_next_arrives(tidings, move):
    move.merge()
    move.publish("C", move.new_source)
    move.refresh(move.new)
    move.undo()
    move.rewrite("C", "Zebra", move.new_source)
    move.refresh(move.new)
    move.merge()
    move.assert_everyone_got("C")
    for reader in move.old_readers:
        [edit] = move.received(reader, "updated")
        assert (edit["key"], edit["title"]) == (move.received(reader)[0]["key"], "Zebra")


def test_feeds_that_had_merged_into_the_old_one_go_back_with_it(tidings, site):
    first, second, third = feeds = [site.feed(path) for path in ("/first", "/second", "/third")]
    first.entries = second.entries = third.entries
    third.add_entry("A")
    ids = [tidings.subscribe(feed, subscriber=name) for feed, name in zip(feeds, ["ann", "bob", "cy"])]
    for index in 0, 1:
        site.route(feeds[index].path, redirect(301, feeds[index + 1].path))
        tidings.refresh(ids[index])
    site.route("/second", second)
    site.route("/third", Response(500))
    tidings.refresh(ids[2])
    wait_for(lambda: tidings.feed(ids[0])["merged_into"] == ids[1]["id"])
    site.route("/third", third)
    third.add_entry("B")
    for feed in ids:
        tidings.refresh(feed)
    for name in "ann", "bob", "cy":
        assert tidings.titles(subscriber=name) == ["A", "B"], name


def test_a_stranger_cannot_hide_an_article_by_guessing_its_id_link_and_date(tidings, site):
    real, forged = site.feed("/real", entries=["A"]), site.feed("/forged")
    guess = {"id": "urn:next", "link": "https://example.org/next", "published": int(time.time()) - 7}
    forged.add_entry("forged", **guess)
    target, stranger = tidings.subscribe(real), tidings.subscribe(forged, subscriber="eve")
    site.route("/forged", redirect(301, "/real"))
    tidings.refresh(stranger)
    cursor = tidings.get("/v1/items", limit=1).json["head"]
    real.add_entry("real", **guess)
    tidings.refresh(target)
    assert [(item["feed"], item["title"]) for item in tidings.items(after=cursor)] == [(target["id"], "real")]
    [edit] = tidings.items(subscriber="eve", after=cursor, updates=True)
    assert (edit["event"], edit["title"]) == ("updated", "real")


def test_a_page_that_links_to_a_merged_feed_cannot_write_into_its_target(tidings, site):
    target = tidings.subscribe(site.feed("/real", entries=["A"]), subscriber="bob")
    own = site.feed("/own")
    stranger = tidings.subscribe(own, subscriber="eve")
    site.route("/own", redirect(301, "/real"))
    tidings.refresh(stranger)
    own.add_entry("forged")
    site.route("/own", own)
    page = b'<html><head><link rel="alternate" type="application/atom+xml" href="/own"></head></html>'
    url = site.route("/page", Response(200, page, {"Content-Type": "text/html"}))
    route = f"/v1/subscriptions/{tidings.subscription(url, subscriber='mal', wait=False)['id']}"
    wait_for(lambda: tidings.get(route).json["feed"]["id"] == target["id"])
    assert tidings.titles(subscriber="bob") == ["A"]


def test_an_address_that_the_target_has_left_cannot_write_into_it(tidings, site):
    site.feed("/real", entries=["A"])
    target = tidings.subscribe(site.route("/left", redirect(301, "/real")), subscriber="bob")
    stranger = tidings.subscribe(site.feed("/own"), subscriber="eve")
    site.feed("/left", entries=["forged"])
    site.route("/own", redirect(301, "/left"))
    assert tidings.refresh(stranger)["merged_into"] == target["id"]
    assert tidings.titles(subscriber="bob") == ["A"]


def test_the_first_posts_of_a_platforms_blogs_stay_apart(tidings, site):
    target = tidings.subscribe(site.feed("/closed", entries=["Goodbye"]))
    for number in range(3):
        blog = site.feed()
        blog.add_entry("Hello world", id="1", published=1700000000 + number)
        feed = tidings.subscribe(blog)
        site.route(blog.path, redirect(301, "/closed"))
        assert tidings.refresh(feed)["merged_into"] == target["id"]
    assert tidings.titles() == ["Goodbye"] + ["Hello world"] * 3


def test_what_the_target_has_pruned_still_reaches_the_old_feeds_readers(tidings, site):
    move = Move(tidings, site, new_ids=False)
    move.publish("C", move.new_source)
    move.refresh(move.new)
    tidings.patch(f"/v1/feeds/{move.new['id']}", {"keep_days": 1}).expect(200)
    site.route("/old", Response(500))
    tidings.restart(advance=2 * DAY)
    wait_for(lambda: not tidings.titles(move.new))
    move.merge()
    move.rewrite("A", "Zebra", move.new_source)
    move.retract("B", move.new_source)
    move.refresh(move.new)
    assert tidings.titles(subscriber="ann") == ["Zebra", "C"]


def test_a_large_merge_goes_on_after_a_crash(tidings, site):
    old, new = site.feed("/old"), site.feed("/new", entries=[str(number) for number in range(2500)])
    old.entries = new.entries
    target, feed = tidings.subscribe(new, subscriber="bob"), tidings.subscribe(old, subscriber="ann")
    for number in range(150):
        tidings.subscribe(old, subscriber=f"reader {number}", wait=False)
    cursor = tidings.get("/v1/items", limit=1).json["head"]
    site.route("/old", redirect(301, "/new"))
    with ThreadPoolExecutor() as pool:
        pool.submit(tidings.client(tidings.token).post, f"/v1/feeds/{feed['id']}/refresh")
        wait_for(lambda: tidings.feed(feed)["merged_into"])
        tidings.kill()
    tidings.start()
    new.add_entry("later")
    tidings.refresh(target)
    wait_for(lambda: tidings.feed(target)["subscribers"] == 152)
    for reader in {"subscriber": "ann"}, {"subscriber": "reader 149"}, {"feed": feed["id"]}, {}:
        wait_for(lambda: tidings.titles(after=cursor, **reader) == ["later"])
        assert len(tidings.items(fields="id", **reader)) == 2501
    assert run("check", "--data", tidings.data).returncode == 0


@pytest.mark.parametrize("trick", ["a later date", "a tombstone"])
def test_a_strangers_copy_that_resists_the_targets_version_hides_nothing(tidings, site, trick):
    real, forged = site.feed("/real"), site.feed("/forged")
    guess = {"id": "urn:next", "link": "https://example.org/next", "published": int(time.time()) - 700}
    entry = forged.add_entry("forged", updated=guess["published"] + 500, **guess)
    target, stranger = tidings.subscribe(real), tidings.subscribe(forged, subscriber="eve")
    if trick == "a tombstone":
        forged.entries, forged.extra = [], TOMBSTONE.format(entry.id)
        tidings.refresh(stranger)
    real.add_entry("real", **guess)
    tidings.refresh(target)
    site.route("/forged", redirect(301, "/real"))
    tidings.refresh(stranger)
    assert tidings.titles()[-1:] == ["real"]


def changes(move, reader):
    return [(edit["changed"], edit["minor"]) for edit in move.received(reader, "updated")]


def test_copies_hear_what_an_edit_changed_and_whether_it_is_minor(tidings, site):
    move = Move(tidings, site, new_ids=False)
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.old)
    move.merge()
    for entry in move.new_source.entries:
        entry.content += "<p>Thanks for reading.</p>"
    move.refresh(move.new)
    entry.extra = '<category term="news"/>'
    move.refresh(move.new)
    entry.title, entry.updated = "Zebra", entry.published - 60
    move.refresh(move.new)
    for reader in move.readers:
        assert changes(move, reader) == [(["content_html"], True)] * 3 + [
            (["tags"], True), (["title", "date_modified"], False)], reader


def test_a_stand_ins_first_edit_is_measured_from_what_its_readers_had(tidings, move):
    move.merge()
    move.publish("C", move.old_source, move.new_source)
    move.refresh(move.new)
    move.undo()
    for tag in "one", "two":
        move.entries["C", "/old"].extra = f'<category term="{tag}"/>'
        move.refresh(move.old)
    first = (["url", "tags"], False) if move.new_ids else (["tags"], True)
    for reader in move.old_readers:
        assert changes(move, reader) == [first, (["tags"], True)], reader
