"""After a merge, each article still comes once to every kind of reader."""
import pytest

from harness import Response, redirect, wait_for


class Move:
    """One blog at two addresses. Ann follows the old one, Bob the new one, and Cy both."""

    def __init__(self, tidings, site, new_ids):
        self.tidings, self.site, self.new_ids = tidings, site, new_ids
        self.old_source, self.new_source = site.feed("/old"), site.feed("/new")
        self.entries = {}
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
        published = 1700000000 + 3600 * len(self.entries)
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

    def received(self, reader, event="new"):
        return [each for each in self.events[self.readers.index(reader)] if each["event"] == event]

    def assert_everyone_got(self, titles):
        for reader in self.readers:
            live = [item["title"] for item in self.received(reader) if not item["backfill"]]
            assert live == list(titles), reader


@pytest.fixture(params=[False, True], ids=["same ids", "new ids"])
def move(request, tidings, site):
    return Move(tidings, site, request.param)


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


def test_a_feed_that_moved_long_ago_merges_without_a_repeat(tidings, site):
    source = site.feed("/new", entries=["A"])
    old = tidings.subscribe(site.route("/old", redirect(301, "/new")), subscriber="ann")
    source.add_entry("B")
    tidings.refresh(old)
    cursor = tidings.items()[-1]["cursor"]
    new = tidings.subscribe(source, subscriber="bob")
    assert tidings.refresh(old)["merged_into"] == new["id"]
    source.add_entry("C")
    tidings.refresh(new)
    assert tidings.titles(subscriber="ann", after=cursor) == ["C"]
    assert tidings.titles(subscriber="ann") == tidings.titles(subscriber="bob") == list("ABC")


def test_an_article_that_the_old_feed_had_first_is_not_repeated(tidings, move):
    move.publish("C", move.old_source)
    move.refresh(move.old)
    move.merge()
    move.publish("C", move.new_source)
    move.entries["C", "/new"].published = move.entries["C", "/old"].published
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
