"""What a reader asks for: items by date, key and link, each article once, and only some fields."""
import gzip
import json
import random
import time
from datetime import datetime

import pytest

from harness import Response, run, wait_for
from harness.cluster import Cluster

DAY = 86400
TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'

# A few items fill it, so a small test has items in the index's file, in its memory and not indexed yet.
pytestmark = pytest.mark.settings(search_memory="8KiB")


def year(number):
    return datetime(number, 6, 1).timestamp()


def timeline(client, limit=1000, **filters):
    items, before = [], None
    while True:
        page = client.get("/v1/items", order="published", before=before, limit=limit, **filters).expect(200)
        assert len(page["items"]) == limit or page["next"] is None
        items += page["items"]
        if not (before := page["next"]):
            return items


def in_log_order(client, **filters):
    return client.get("/v1/items", after="0", limit=1000, **filters).expect(200)["items"]


def place(item):
    dates = item.get("date_published", item["received_at"]), item["received_at"]
    return min(map(datetime.fromisoformat, dates)), item["cursor"]


def titles(items):
    return [item["title"] for item in items]


def wait_until_indexed(tidings):
    wait_for(lambda: "\ntidings_search_lag_events 0\n" in tidings.get("/metrics").text)


def delivered(site, path):
    return [item["title"] for post in site.requests_to(path) for item in post.json["data"]["items"]]


def delete(hub, entry):
    feed = entry.feed
    feed.remove_entry(entry)
    feed.extra = TOMBSTONE.format(entry.id)
    hub.push(hub.lease(feed), feed.render([])).expect(204)
    feed.extra = ""


class Newsstand:
    """Six feeds of two subscribers, with random dates and shared links. It checks answers against the log."""

    def __init__(self, tidings, site, hub):
        self.tidings, self.hub, self.chance = tidings, hub, random.Random(0)
        self.feeds = [site.feed(hub=hub) for _ in range(6)]
        self.ids = [tidings.subscribe(feed, subscriber=("ann", "bob")[number % 2], tags=[f"t{number}"])["id"]
                    for number, feed in enumerate(self.feeds)]

    def details(self):
        ordinary = year(2001) + self.chance.randrange(10**8)
        date = self.chance.choice([None, year(2062), year(2020), *[ordinary] * 5])
        return {"link": f"https://news.test/{self.chance.randrange(300)}", "published": date,
                "content": f"w{self.chance.randrange(5)} {self.chance.random()}"}

    def add(self, count):
        for feed in self.feeds:
            self.hub.publish(*(feed.add_entry(f"t {self.chance.random()}", **self.details())
                               for _ in range(count))).expect(204)

    def edit_and_delete(self):
        for feed in self.feeds:
            edited, deleted = self.chance.sample(feed.entries, 2)
            vars(edited).update(self.details(), updated=time.time())
            self.hub.publish(edited).expect(204)
            delete(self.hub, deleted)

    def check(self):
        def first_of_each_link(log):
            return [item for at, item in enumerate(log)
                    if not any(other["url"] == item["url"] and other["feed"] != item["feed"]
                               for other in log[:at])]

        for filters in ({}, {"subscriber": "ann"}, {"tag": ["t0", "t3"]}, {"feed": self.ids[1:4]},
                        {"q": "w1"}, {"q": "-w1", "subscriber": "bob"},
                        {"since": "2002-01-01", "until": "2003-06-01"}):
            log = in_log_order(self.tidings, **filters)
            assert timeline(self.tidings, 37, **filters) == sorted(log, key=place, reverse=True), filters
            unique = first_of_each_link(log)
            assert in_log_order(self.tidings, unique=True, **filters) == unique, filters
            unique.sort(key=place, reverse=True)
            assert timeline(self.tidings, unique=True, **filters) == unique, filters

        events = self.tidings.items(updates=True)
        for link in {item["url"] for item in self.chance.sample(events, 10) + events[-6:] if "url" in item}:
            expected = [item for item in events if item.get("url") == link]
            assert self.tidings.items(url=link, updates=True) == expected
        keys = [item["key"] for item in events[:3] + events[-6:]]
        assert self.tidings.items(key=keys, updates=True) == [item for item in events if item["key"] in keys]


@pytest.fixture
def newsstand(tidings, site, hub):
    return Newsstand(tidings, site, hub)


def test_after_an_import_the_newest_come_first(tidings, site):
    for years in (2002, 2024), (2021, 2022):
        feed = site.feed()
        for number in years:
            feed.add_entry(str(number), published=year(number))
        tidings.subscribe(feed)
    for title, published in ("from the future", year(2062)), ("undated", None):
        feed.add_entry(title, published=published)
        tidings.refresh(tidings.subscribe(feed))
    assert titles(timeline(tidings, 2)) == ["undated", "from the future", "2024", "2022", "2021", "2002"]


def test_answers_follow_every_edit_and_deletion_whatever_the_index_has_reached(tidings, newsstand):
    for _ in range(2):
        newsstand.add(15)
        newsstand.edit_and_delete()
        newsstand.check()
    tidings.kill()
    tidings.start()
    newsstand.edit_and_delete()
    wait_until_indexed(tidings)
    newsstand.check()
    assert "search index" not in tidings.log
    assert run("check", "--data", tidings.data).returncode == 0


def test_answers_stay_right_without_an_index_and_after_pruning(tidings, newsstand):
    newsstand.add(10)
    tidings.restart(advance=2 * DAY)
    newsstand.add(20)
    tidings.restart(keep_days=1)
    wait_for(lambda: len(tidings.items()) == 120)
    newsstand.check()

    tidings.stop()
    (tidings.data / "search.mdb").unlink()
    (tidings.data / "search.mdb").mkdir()
    tidings.start()
    wait_for(lambda: "the search index cannot be kept up" in tidings.log)
    newsstand.check()


def test_a_damaged_row_hides_no_item(tidings, site):
    feed = site.feed()
    for number in range(300):
        feed.add_entry(str(number), published=year(2001) + number)
    tidings.subscribe(feed)
    wait_until_indexed(tidings)
    tidings.stop()
    index = tidings.data / "search.mdb"
    date = (int(year(2001) + 5) * 1000 + 2**63).to_bytes(8, "big")
    assert date in index.read_bytes()
    index.write_bytes(index.read_bytes().replace(date, date[:-1] + bytes([date[-1] ^ 1])))
    assert run("check", "--data", tidings.data).returncode == 1

    tidings.start()
    wait_until_indexed(tidings)
    assert titles(timeline(tidings)) == [str(number) for number in reversed(range(300))]
    wait_for(lambda: "building the search index again" in tidings.log)


def test_a_link_that_changes_silently_is_found(tidings, site):
    feed = site.feed()
    for number in range(60):
        feed.add_entry(str(number), link=f"https://news.test/{number}?v=1")
    followed = tidings.subscribe(feed)
    wait_until_indexed(tidings)
    for entry in feed.entries:
        entry.link = entry.link.replace("v=1", "v=2")
    tidings.refresh(followed)
    for _ in range(2):  # before the next event, which takes the changes into the index, and after it
        assert tidings.titles(url="https://news.test/7?v=2") == ["7"]
        assert tidings.titles(url="https://news.test/7?v=1") == []
        tidings.subscribe(site.feed(entries=["the next event"]))
        wait_until_indexed(tidings)


def test_a_date_that_changes_silently_keeps_its_item_on_the_timeline(tidings, site):
    feed = site.feed()
    for number in range(60):
        feed.add_entry(str(number), published=year(2001) + number, updated=year(2002),
                       extra=f'<link rel="enclosure" href="https://news.test/{number}.mp3?v=1"/>')
    followed = tidings.subscribe(feed)
    wait_until_indexed(tidings)
    for entry in feed.entries:
        entry.extra, entry.published = entry.extra.replace("v=1", "v=2"), entry.published + DAY
    tidings.refresh(followed)
    items = tidings.items(updates=True)
    assert {(item["event"], item["attachments"][0]["url"][-3:]) for item in items} == {("new", "v=2")}
    assert datetime.fromisoformat(items[0]["date_published"]).timestamp() == year(2001) + DAY
    assert timeline(tidings) == items[::-1]


def test_an_item_is_fetched_by_its_key(tidings, site, hub):
    feed = site.feed(hub=hub, entries=["pruned", "deleted", "edited"])
    tidings.subscribe(feed)
    edited, deleted, _ = feed.entries
    items = {item["title"]: item for item in tidings.items()}
    paths = {title: f"/v1/items/{item['key']}" for title, item in items.items()}
    assert {title: tidings.get(path).expect(200) for title, path in paths.items()} == items

    hub.lease(feed)
    tidings.restart(advance=2 * DAY)
    edited.title, edited.updated = "corrected", edited.published + 60
    hub.publish(edited).expect(204)
    delete(hub, deleted)
    tidings.restart(keep_days=1, search=False)
    wait_for(lambda: tidings.get(paths["pruned"]).status == 404)
    assert tidings.get(paths["edited"]).expect(200)["title"] == "corrected"
    for path in paths["deleted"], "/v1/items/1-0000000000000000", "/v1/items/no-key":
        tidings.get(path).expect(404)


def test_lists_links_and_unique_on_streams_and_webhooks(tidings, site, hub):
    feeds = [site.feed(hub=hub) for _ in range(3)]
    ids = [tidings.subscribe(feed, tags=[tag])["id"] for feed, tag in zip(feeds, "abc")]
    cases = [({"feed": ids[1:]}, ["b", "c", "last"]), ({"tag": ["a", "c"]}, ["a", "c", "last"]),
             ({"unique": True}, ["a", "last"]), ({"unique": True, "tag": ["b", "c"]}, ["b", "last"]),
             ({"url": "http://news.test/story/"}, ["a", "b", "c"])]
    streams = [tidings.open("/v1/stream", **filters) for filters, _ in cases]
    for number, (filters, _) in enumerate(cases):
        fields = {name.replace("url", "item_url"): value for name, value in filters.items()}
        endpoint = site.route(f"/{number}", Response(204))
        made = tidings.post("/v1/webhooks", {"url": endpoint, **fields}).expect(201)
        assert made.items() >= fields.items()

    links = ["https://news.test/story", "https://www.news.test/story?utm_source=b", "http://news.test/story/"]
    for feed, title, link in zip(feeds, "abc", links):
        hub.publish(feed.add_entry(title, link=link)).expect(204)
    hub.publish(feeds[2].add_entry("last", link="https://news.test/story?page=2")).expect(204)

    for number, (filters, expected) in enumerate(cases):
        assert titles(in_log_order(tidings, **filters)) == expected
        with streams[number] as stream:
            sent = (json.loads(line[6:]) for line in stream if line.startswith(b"data: "))
            assert titles(next(sent) for _ in expected) == expected
        wait_for(lambda: delivered(site, f"/{number}") == expected)

    path = f"/v1/webhooks/{made['id']}"
    assert tidings.patch(path, {"tag": "a"}).expect(200).items() >= {"tag": "a", **fields}.items()
    cleared = tidings.patch(path, {"item_url": None}).expect(200)
    assert (cleared["tag"], cleared["item_url"]) == ("a", None)


def test_fields_leaves_the_rest_out(tidings, site):
    feed = site.feed()
    feed.add_entry('A "title":{', summary="short")
    tidings.subscribe(feed)
    [whole] = tidings.items()
    for fields in "title,url", "feed,summary,key,image":
        names = {"key", "cursor", "event", *fields.split(",")}
        expected = {name: value for name, value in whole.items() if name in names}
        assert tidings.items(fields=fields) == timeline(tidings, fields=fields) == [expected]
        assert tidings.get(f"/v1/items/{whole['key']}", fields=fields).expect(200) == expected
        with tidings.open("/v1/stream", after="0", fields=fields) as stream:
            assert json.loads(next(line for line in stream if line.startswith(b"data: "))[6:]) == expected
    assert tidings.items() == [whole]


def test_a_page_is_compressed_for_those_who_ask(tidings, site):
    tidings.subscribe(site.feed(entries=[f"entry {number}" for number in range(100)]))
    for limit in 1, 100:
        plain = tidings.get("/v1/items", limit=limit)
        for accepted in "gzip", "br, GZIP;q=0.5", "*":
            reply = tidings.get("/v1/items", limit=limit, headers={"Accept-Encoding": accepted})
            assert (reply.headers["Content-Encoding"], reply.headers["Vary"]) == ("gzip", "Accept-Encoding")
            assert gzip.decompress(reply.body) == plain.body
    assert len(reply.body) < len(plain.body) / 4
    for accepted in "br", "gzip;q=0", "*, gzip; q=0.0":
        assert tidings.get("/v1/items", headers={"Accept-Encoding": accepted}).body == plain.body


def test_a_bad_value_is_named(tidings, site):
    cursor = tidings.get("/v1/items").expect(200)["head"]
    for name, query in [
        ("order", {"order": "oldest"}), ("after", {"order": "published", "after": "0"}),
        ("updates", {"order": "published", "updates": True}),
        ("before", {"order": "published", "before": cursor}),
        ("before", {"before": "0" * 32}), ("feed", {"feed": ["1", "x"]}), ("tag", {"tag": ["a", ""]}),
        ("tag", {"tag": ["a"] * 257}), ("key", {"key": "7-abc"}), ("url", {"url": ["a", "b"]}),
        ("unique", {"unique": "yes"}), ("colour", {"fields": "title,colour"}), ("fields", {"fields": ""}),
    ]:
        assert name in tidings.get("/v1/items", **query).expect(400)["detail"], query
    assert "order" in tidings.get("/v1/stream", order="published").expect(400)["detail"]
    for name, value in [("feed", []), ("feed", [1]), ("tag", ["a", ""]), ("key", ["x"]), ("unique", 1),
                        ("item_url", [])]:
        assert name in tidings.post("/v1/webhooks", {"url": site.url("/"), name: value}).expect(400)["detail"]


def test_what_needs_the_index_says_so_when_search_is_off(make_tidings, site):
    tidings = make_tidings(search=False)
    tidings.subscribe(site.feed(entries=[f"entry {number}" for number in range(20)]))
    replies = [tidings.get("/v1/items", order="published"), tidings.get("/v1/items", url="http://news.test"),
               tidings.get("/v1/items", unique=True), tidings.get("/v1/stream", unique=True),
               tidings.post("/v1/webhooks", {"url": site.url("/hook"), "unique": True})]
    assert all("--search off" in reply.expect(400)["detail"] for reply in replies)
    wanted = tidings.items()[3:5]
    assert tidings.items(key=[item["key"] for item in wanted]) == wanted


def test_every_node_of_a_cluster_gives_the_same_answers(tmp_path, closing, site):
    first, *others = closing(Cluster(tmp_path, servers=1)).nodes
    for years in (2002, 2024), (2021, 2024):
        feed = site.feed()
        for number in years:
            feed.add_entry(f"Year {number}", published=year(number), link=f"https://news.test/{number}")
        first.subscribe(feed, tags=[str(years[0])])
    page = first.get("/v1/items", order="published", unique=True, limit=1).expect(200)
    [newest] = page["items"]
    for node in others:
        rest = node.get("/v1/items", order="published", unique=True, before=page["next"]).expect(200)["items"]
        assert titles(rest) == ["Year 2021", "Year 2002"]
        assert node.get(f"/v1/items/{newest['key']}").expect(200) == newest
        assert node.titles(url="http://www.news.test/2024", tag=["2002", "2021"]) == ["Year 2024"] * 2
        assert node.titles(q="site:news.test title:202* NOT 2024", fields="title") == ["Year 2021"]


@pytest.mark.parametrize("others", [0, 300], ids=["in memory", "in the index's file"])
def test_since_passes_the_same_items_in_either_order(tidings, site, others):
    now = int(time.time())
    source = site.feed()
    for title, published in ("next week", now + 7 * DAY), ("tomorrow", now + DAY), ("undated", None):
        source.add_entry(title, published=published)
    feed = tidings.subscribe(source)
    tidings.subscribe(site.feed(entries=[f"other {n}" for n in range(others)]))
    tidings.restart(advance=3 * DAY)
    source.add_entry("today", published=now + 3 * DAY)
    tidings.refresh(feed)
    wait_until_indexed(tidings)

    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now + 2 * DAY))
    for filters in {}, {"feed": feed["id"]}, {"subscriber": "default"}, {"q": "text"}:
        assert titles(in_log_order(tidings, since=since, **filters)) == ["next week", "today"]
        assert titles(timeline(tidings, limit=1, since=since, **filters)) == ["today", "next week"]


@pytest.mark.settings(search_memory="64KiB")
def test_a_search_with_many_hits_gives_the_same_answers_with_and_without_the_index(tidings, newsstand):
    def answers():
        return [(timeline(tidings, 23, **filters), in_log_order(tidings, **filters)) for filters in searches]

    words = "w1", "w1 OR w2", "t -w1", "w1 OR -w2", "title:t w3*", '"w4 0"', "w2 -(t w1)"
    searches = [{"q": q} for q in words]
    searches += [{"q": "w1", "subscriber": "ann"}, {"q": "w1 OR w3", "feed": newsstand.ids[0]},
                 {"q": "w2", "since": "2002-01-01"}, {"q": "w2", "until": "2003-06-01"}]
    newsstand.add(100)
    for _ in range(3):
        newsstand.edit_and_delete()
    wait_until_indexed(tidings)
    indexed = answers()
    for by_date, log in indexed:
        assert len(log) > 23 and by_date == sorted(log, key=place, reverse=True)
    assert indexed[2][1] == [item for item in in_log_order(tidings) if "w1" not in item["content_html"]]

    tidings.stop()
    (tidings.data / "search.mdb").unlink()
    (tidings.data / "search.mdb").mkdir()
    tidings.start()
    assert answers() == indexed
    assert "the search index cannot be kept up" in tidings.log
