"""Full-text search, and the index behind it in every state that it can get into."""
import json
import random
import resource
import shutil

import pytest

from harness import Response, run, wait_for

DAY = 86400
TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'

# A few items fill it, so a small test has many runs and merges.
pytestmark = pytest.mark.settings(search_memory="8KiB")


def metric(tidings, name):
    return float(tidings.get("/metrics").text.split(f"\ntidings_search_{name} ")[1].split()[0])


def wait_until_indexed(tidings):
    wait_for(lambda: metric(tidings, "lag_events") == 0)


class Library:
    """A feed of random words, some common and some rare, that knows the answer to a search."""

    def __init__(self, tidings, site, hub, seed=0):
        self.tidings, self.hub, self.chance = tidings, hub, random.Random(seed)
        self.feed = site.feed(hub=hub)
        tidings.subscribe(self.feed)

    def word(self):
        return f"w{int(400 ** self.chance.random())}"

    def text(self):
        return " ".join(self.word() for _ in range(20))

    def add(self, count):
        self.hub.publish(*(self.feed.add_entry(None, content=self.text()) for _ in range(count))).expect(204)

    def edit(self, count):
        entries = self.chance.sample(self.feed.entries, count)
        for entry in entries:
            entry.content, entry.updated = self.text(), (entry.updated or entry.published) + 1
        self.hub.publish(*entries).expect(204)

    def delete(self):
        entry = self.feed.entries.pop(self.chance.randrange(len(self.feed.entries)))
        self.feed.extra = TOMBSTONE.format(entry.id)
        self.hub.push(self.hub.lease(self.feed), self.feed.render([])).expect(204)
        self.feed.extra = ""

    def check(self, searches=8):
        log = [(item, f" {item['content_html']} ") for item in self.tidings.items(updates=True)
               if item["event"] != "deleted"]
        for _ in range(searches):
            a, b, c = self.word(), self.word(), self.word()
            q, rule = self.chance.choice([
                (a, lambda has: has(a)), (f"{a} {b}", lambda has: has(a) and has(b)),
                (f"{a} {b} OR {c}", lambda has: has(a) and (has(b) or has(c))),
                (f"{a} -{b}", lambda has: has(a) and not has(b)), (f'"{a} w1"', lambda has: has(f"{a} w1")),
                (f"({a} AND {b}) OR ({c} NOT w1)", lambda has: has(a) and has(b) or has(c) and not has("w1")),
                (f"{a}*", lambda has: has(a, "")), (f"{a}* {b}*", lambda has: has(a, "") and has(b, ""))])
            updates = self.chance.random() < 0.5
            expected = [item["cursor"] for item, text in log if (updates or item["event"] == "new")
                        and rule(lambda words, end=" ": f" {words}{end}" in text)]
            newest = self.tidings.get("/v1/items", q=q, updates=updates, limit=1000).expect(200)["items"]
            assert [item["cursor"] for item in newest] == expected[::-1][:1000], q
            assert [item["cursor"] for item in self.tidings.items(q=q, updates=updates)] == expected, q


@pytest.fixture
def library(tidings, site, hub):
    return Library(tidings, site, hub)


def test_words_are_found_in_any_field_and_script(tidings, site):
    feed = site.feed(entries=["Crème BRÛLÉE", "東京都の天気", "京都と東の空", "C++ and Rust", "서울에서 만나요"])
    feed.add_entry("Markup",
                   content='<p class="lede">fish&amp;chips, <b>H</b>ot <a href="/hidden">tea</a></p>')
    feed.add_entry("Credits", summary="An abstract", extra='<category term="astronomy"/>'
                   "<author><name>Ada Lovelace</name><uri>http://127.0.0.1/homepage</uri></author>")
    for number in range(40):
        feed.add_entry(f"Filler {number}", content=" ".join(f"x{number}y{word}" for word in range(20)))
    tidings.subscribe(feed)
    wait_until_indexed(tidings)
    for q, expected in {
        "creme brulee": ["Crème BRÛLÉE"], '"brûlée crème"': [], "crem": [],
        "東京": ["東京都の天気"], "京都": ["東京都の天気", "京都と東の空"], "空": ["京都と東の空"], "東京都の空": [],
        "서울": ["서울에서 만나요"], "c++": ["C++ and Rust"], "rust OR 天気": ["東京都の天気", "C++ and Rust"],
        '"fish chips" hot tea': ["Markup"], "amp": [], "hidden": [], "href": [], "p": [],
        "lovelace astronomy abstract": ["Credits"], "homepage": [], '"lovelace astronomy"': [],
        "京都 -天気": ["京都と東の空"], '"ada lovelace': ["Credits"], "*": [], "-": [],
    }.items():
        assert tidings.titles(q=q) == expected, q


def test_fields_prefixes_and_operators_mean_the_same_on_pages_streams_and_webhooks(tidings, site, hub):
    searches = {
        "title:apple": ["Apple pie"], "apple": ["Apple pie", "Vaccines"], "apple AND pie": ["Apple pie"],
        "apple NOT pie": ["Vaccines"], "vaccin*": ["Vaccines"], "va*": ["Vaccines"],
        'author:"ada lovelace"': ["Apple pie"], "tag:(ada OR cooking)": ["Vaccines"],
        "site:fruit.test": ["Apple pie"], "-site:fruit.test (apple OR hej)": ["Vaccines", "Hej"],
        "lang:en": ["Apple pie", "Vaccines"], "lang:sv": ["Hej"], "(hej OR (apple pie": ["Apple pie", "Hej"],
    }
    feed = site.feed(hub=hub, extra='<language xmlns="http://purl.org/dc/elements/1.1/">en-GB</language>')
    tidings.subscribe(feed)
    hooks = {q: f"/hook{number}" for number, q in enumerate(searches)}
    for q, path in hooks.items():
        tidings.post("/v1/webhooks", {"url": site.route(path, Response(204)), "q": q}).expect(201)
    streams = {q: tidings.open("/v1/stream", q=q) for q in searches}

    hub.publish(feed.add_entry("Apple pie", link="https://shop.fruit.test/pie",
                               extra="<author><name>Ada Lovelace</name></author>")).expect(204)
    hub.publish(feed.add_entry("Vaccines", content="An apple a day", link="https://notfruit.test/",
                               extra='<category term="Ada"/>')).expect(204)
    hub.publish(feed.add_entry(
        "Hej", extra='<language xmlns="http://purl.org/dc/elements/1.1/">sv</language>')).expect(204)
    for number in range(20):
        hub.publish(feed.add_entry("Filler", content=" ".join(f"x{number}y{word}" for word in range(40)),
                                   extra='<language xmlns="http://purl.org/dc/elements/1.1/">la</language>'))
    wait_until_indexed(tidings)

    for q, expected in searches.items():
        assert tidings.titles(q=q) == expected, q
        with streams[q] as stream:
            titles = (json.loads(line[6:])["title"] for line in stream if line.startswith(b"data: "))
            assert [next(titles) for _ in expected] == expected, q
        wait_for(lambda: [item["title"] for post in site.requests_to(hooks[q])
                          for item in post.json["data"]["items"]] == expected)


def test_no_text_is_a_syntax_error(tidings, library):
    library.add(30)
    pieces = ["(", ")", '"', "-", "*", " ", " OR ", " AND ", "NOT ", "title:", "site:", "lang:", "w1", "京"]
    jumbles = ["".join(library.chance.choices(pieces, k=9)) for _ in range(200)]
    for q in "(" * 2000, "-(" * 999 + "w1", *jumbles:
        tidings.get("/v1/items", q=q).expect(200)


def test_a_search_sees_every_acknowledged_item_edit_and_deletion(tidings, library):
    for _ in range(6):
        library.add(100)
        library.edit(10)
        library.delete()
        library.check(4)
    wait_until_indexed(tidings)
    library.check(20)
    assert "search index" not in tidings.log

    tidings.kill()
    tidings.start()
    library.edit(10)
    library.check()
    assert "search index" not in tidings.log


def spoil_header(data):
    return bytes(8192) + data[8192:]


def cut_short(data):
    return data[:len(data) // 2]


def spoil_blocks(data):
    """Only the postings, past the header of each page that LMDB marks as holding one large value."""
    pages = [bytearray(data[at:at + 4096]) for at in range(0, len(data), 4096)]
    for page in pages:
        if page[10] == 4:
            page[30] ^= 1
    return b"".join(pages)


@pytest.mark.parametrize("spoil", [spoil_header, cut_short, spoil_blocks])
def test_a_damaged_index_gives_right_answers_and_is_built_again(tidings, library, spoil):
    library.add(300)
    wait_until_indexed(tidings)
    tidings.stop()
    index = tidings.data / "search.mdb"
    index.write_bytes(spoil(index.read_bytes()))
    checked = run("check", "--data", tidings.data)
    assert checked.returncode == 1 and "search index" in checked.stdout + checked.stderr

    tidings.start()
    wait_for(lambda: library.check(2) or "building the search index again" in tidings.log)
    wait_until_indexed(tidings)
    library.check()
    assert run("check", "--data", tidings.data).returncode == 0


def test_an_index_from_after_a_restored_backup_is_not_trusted(tidings, library, tmp_path):
    library.add(60)
    tidings.stop()
    shutil.copy(tidings.data / "data.mdb", tmp_path / "backup")
    tidings.start()
    library.add(100)
    wait_until_indexed(tidings)
    tidings.stop()
    shutil.copy(tmp_path / "backup", tidings.data / "data.mdb")

    tidings.start()
    library.add(150)
    wait_until_indexed(tidings)
    assert "another log" in tidings.log
    library.check()


def test_an_index_that_saw_items_go_is_not_trusted_with_a_backup_that_has_them(tidings, library, tmp_path):
    library.add(400)
    wait_until_indexed(tidings)
    tidings.stop()
    shutil.copy(tidings.data / "data.mdb", tmp_path / "backup")
    tidings.restart(advance=DAY + 60, keep_days=1)
    wait_for(lambda: not tidings.get("/v1/items", limit=1).expect(200)["items"])
    tidings.restart()  # the index drops the runs of pruned items as it starts
    wait_until_indexed(tidings)
    tidings.stop()
    shutil.copy(tmp_path / "backup", tidings.data / "data.mdb")

    tidings.restart(keep_days=30)
    wait_until_indexed(tidings)
    assert len(tidings.get("/v1/items", order="published", limit=1000).expect(200)["items"]) == 400
    library.check()


def feed_with_written_index(tidings, site, content):
    """Its items are in the index's file, and what comes next stays in memory."""
    feed = site.feed()
    for number in range(40):
        feed.add_entry(str(number), content=f"{content} " + " ".join(f"x{number}y{n}" for n in range(200)))
    followed = tidings.subscribe(feed)
    wait_until_indexed(tidings)
    tidings.restart(search_memory="16MiB")
    return feed, followed


def test_a_word_of_an_address_that_changes_silently_is_found(tidings, site):
    feed, followed = feed_with_written_index(tidings, site, "See https://news.test/?token=before")
    for entry in feed.entries:
        entry.content = entry.content.replace("before", "after")
    tidings.refresh(followed)
    assert {item["event"] for item in tidings.items(updates=True)} == {"new"}
    for _ in range(2):  # before the next event, which takes the changes into the index, and after it
        assert len(tidings.titles(q="after")) == 40 and tidings.titles(q="before") == []
        tidings.subscribe(site.feed(entries=["the next event"]))
        wait_until_indexed(tidings)


@pytest.mark.settings(keep_days=2, keep_latest=40)
@pytest.mark.parametrize("content", ["An edit: before", "Churn: https://news.test/?token=before"])
def test_a_spared_item_is_found_by_a_change_that_is_older_than_the_log(tidings, site, content):
    feed, followed = feed_with_written_index(tidings, site, content)
    for entry in feed.entries:
        entry.content = entry.content.replace("before", "after")
    tidings.refresh(followed)
    feed.entries[0].title = "the last event"
    tidings.refresh(followed)
    tidings.restart(advance=3 * DAY)
    wait_for(lambda: len(tidings.items(updates=True)) == 40)
    tidings.restart()
    wait_until_indexed(tidings)
    assert len(tidings.titles(q="after")) == 40


def test_search_can_be_off_for_a_while(tidings, library):
    library.add(100)
    tidings.restart(search=False)
    assert not list(tidings.data.glob("search*"))
    assert "--search" in tidings.get("/v1/items", q="w1").expect(400)["detail"]
    library.add(100)
    library.edit(20)

    tidings.restart(search=True)
    library.check()
    wait_until_indexed(tidings)
    library.check()


def test_searches_stay_right_while_the_index_cannot_be_written(tidings, library):
    library.add(300)
    library.edit(20)
    tidings.stop()
    (tidings.data / "search.mdb").unlink()
    tidings.wrapper = ["prlimit", "--fsize=70000:unlimited"]
    tidings.start()
    wait_for(lambda: "the search index cannot be kept up" in tidings.log)
    assert metric(tidings, "lag_events") > 0
    library.check()

    resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    wait_until_indexed(tidings)
    library.check()


def test_retention_stops_the_index_from_growing(tidings, library):
    sizes = []
    for _ in range(5):
        library.add(400)
        wait_until_indexed(tidings)
        library.check(2)
        sizes.append((tidings.data / "search.mdb").stat().st_size)
        tidings.restart(advance=DAY + 60, keep_days=1)
        wait_for(lambda: not tidings.get("/v1/items", limit=1).expect(200)["items"])
    assert sizes[-1] <= 1.25 * sizes[1]
