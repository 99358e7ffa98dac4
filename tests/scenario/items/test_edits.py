"""What an `updated` event says of its edit, and who hears of the minor ones."""
import time

import pytest

from harness import Response, wait_for

HOUR = 3600
EARLIER = int(time.time()) - 10 * HOUR
TEXT = '<p>First.</p><p>See <a href="/map?town=1">the map</a>.<img src="/a.png?v=1"></p><p>Last.</p>'
EPISODE = '<link rel="enclosure" href="https://cdn.example/{}" type="{}" length="{}"/>'


def edits(tidings, **filters):
    return [(event["changed"], event["minor"]) for event in tidings.items(updates=True, **filters)
            if event["event"] == "updated"]


def text(old, new):
    assert old in TEXT
    return {"content": TEXT.replace(old, new)}


def enclosure(name, kind="audio/mpeg", size=1):
    return {"extra": EPISODE.format(name, kind, size)}


EDITS = {
    "markup": ({}, text("<p>First.</p>", "<div>\n<b>Fir</b>st.&nbsp;</div>"), "content_html", True),
    "a picture's query": ({}, text("v=1", "v=2"), "content_html", True),
    "another picture": ({}, text("a.png", "b.png"), "content_html", True),
    "an empty anchor": ({}, text("Last.", '<a href="#last"></a>Last.'), "content_html", True),
    "tags": ({}, {"extra": '<category term="news"/>'}, "tags", True),
    "an escape": ({"summary": "It&#8217;s"}, {"summary": "It’s"}, "summary", True),
    "a signature": (enclosure("1.mp3?key=a"), enclosure("1.mp3?key=b", size=2), "attachments", True),
    "a first word": ({}, text("First", "Second"), "content_html", False),
    "a last word": ({}, text("Last", "Least"), "content_html", False),
    "a paragraph less": ({}, text("<p>Last.</p>", ""), "content_html", False),
    "a paragraph twice": ({}, text("<p>Last.</p>", "<p>Last.</p>" * 2), "content_html", False),
    "a link's target": ({}, text("/map", "/plan"), "content_html", False),
    "a page's query": ({}, text("town=1", "town=2"), "content_html", False),
    "a decimal point": ({"title": "1.5 million"}, {"title": "15 million"}, "title", False),
    "the link": ({}, {"link": "https://site.example/moved"}, "url", False),
    "the author": ({}, {"extra": "<author><name>Ann</name></author>"}, "authors", False),
    "another recording": (enclosure("1.mp3"), enclosure("2.mp3"), "attachments", False),
    "a script's query": (enclosure("get.php?id=1"), enclosure("get.php?id=2"), "attachments", False),
    "a download's query": (enclosure("download?id=1"), enclosure("download?id=2"), "attachments", False),
    "a signed stream": (enclosure("e17?key=a"), enclosure("e17?key=b"), "attachments", True),
}


@pytest.mark.parametrize("via", ["poll", "push"])
def test_an_edit_is_minor_if_words_and_link_targets_stay(tidings, site, hub, via):
    source = site.feed(hub=hub)
    entries = {name: source.add_entry(**{"title": name, "content": TEXT, **before})
               for name, (before, *_) in EDITS.items()}
    feed = tidings.subscribe(source)
    for name, (_, after, field, minor) in EDITS.items():
        head = tidings.get("/v1/items", limit=1).expect(200)["head"]
        vars(entries[name]).update(after)
        tidings.refresh(feed) if via == "poll" else hub.publish(entries[name]).expect(204)
        assert edits(tidings, after=head) == [([field], minor)], name
        assert edits(tidings, after=head, minor=False) == ([] if minor else [([field], False)]), name


def test_each_event_keeps_its_own_change(tidings, site):
    source = site.feed()
    entry = source.add_entry("tpyo", published=EARLIER, **enclosure("cover", "image/png"))
    feed = tidings.subscribe(source)
    entry.title, entry.updated = "typo", EARLIER + 1
    tidings.refresh(feed)
    entry.extra = ""
    tidings.refresh(feed)
    tidings.restart()
    first, second = edits(tidings)
    assert first == (["title", "date_modified"], False)
    assert "attachments" in second[0] and second[1] is True
    assert not {"changed", "minor"} & tidings.items()[0].keys()
    assert tidings.items(updates=True, fields="minor,changed")[1]["changed"] == first[0]


def footer(entry):
    return f'<p>The post <a href="{entry.link}">{entry.title}</a> appeared first on The Site.</p>'


@pytest.mark.parametrize("via", ["poll", "push"])
@pytest.mark.parametrize("known, edited, addition, minor", [
    (5, 3, footer, True),
    (6, 3, footer, False),
    (2, 2, footer, False),
    (3, 3, lambda _: "word " * 40, True),
    (3, 3, lambda _: "word " * 41, False),
    (3, 3, lambda entry: f"Update {entry.published}.", False),
], ids=["most", "half", "two", "40 words", "41 words", "each its own"])
def test_the_same_small_change_in_most_entries_is_minor(tidings, site, hub, via, known, edited, addition,
                                                        minor):
    source = site.feed(hub=hub)
    for number in range(known):
        source.add_entry(f"The post number {number}", published=EARLIER + number)
    feed = tidings.subscribe(source)
    for entry in source.entries[:edited]:
        entry.content += addition(entry)
    source.add_entry("a new one does not count")
    tidings.refresh(feed) if via == "poll" else hub.publish(*source.entries).expect(204)
    assert edits(tidings) == [(["content_html"], minor)] * edited


def test_a_correction_is_not_hidden_by_a_new_footer(tidings, site):
    source = site.feed(entries="ABCDE")
    source.entries[1].content += '<a href="/wrong">Source</a>'
    feed = tidings.subscribe(source)
    for entry in source.entries:
        entry.content = entry.content.replace("text of E", "truth of E").replace("/wrong", "/right")
        entry.content += footer(entry)
    tidings.refresh(feed)
    assert tidings.titles(updates=True, minor=False)[5:] == ["D", "E"]


def test_a_poll_replaces_an_earlier_poll_whatever_its_date_but_not_a_push(tidings, site, hub):
    source = site.feed(hub=hub)
    entry = source.add_entry("first", published=EARLIER, updated=EARLIER + 2 * HOUR)
    feed = tidings.subscribe(source)
    entry.title, entry.updated = "second", EARLIER + HOUR
    tidings.refresh(feed)
    assert tidings.titles() == ["second"]

    entry.title, entry.updated = "pushed", EARLIER + 3 * HOUR
    hub.publish(entry).expect(204)
    tidings.restart(advance=2 * HOUR)
    entry.title, entry.updated = "stale", EARLIER + HOUR
    tidings.refresh(feed)
    assert tidings.titles() == ["pushed"]


def test_a_chat_leaves_out_minor_edits_unless_it_asks_for_them(tidings, site):
    def create(**fields):
        return tidings.post("/v1/webhooks", {"url": site.url("/hook"), **fields}).expect(201)

    assert create()["minor"] is True
    assert create(format="slack")["minor"] is False
    chat = create(format="slack", minor=True)
    assert tidings.patch(f"/v1/webhooks/{chat['id']}", {"updates": True}).expect(200)["minor"] is True
    assert tidings.patch(f"/v1/webhooks/{chat['id']}", {"minor": None}).expect(200)["minor"] is False


@pytest.mark.parametrize("given, as_chat", [({}, False), ({"minor": True}, True)])
def test_minor_follows_the_format_until_it_is_given(tidings, site, given, as_chat):
    hook = tidings.post("/v1/webhooks", {"url": site.url("/hook"), **given}).expect(201)
    tidings.restart()
    for format, minor in ("slack", as_chat), ("tidings", True):
        assert tidings.patch(f"/v1/webhooks/{hook['id']}", {"format": format}).expect(200)["minor"] is minor


def test_a_program_gets_every_edit_and_a_chat_those_that_matter(tidings, site):
    source = site.feed(entries=["retagged", "tpyo"])
    feed = tidings.subscribe(source)
    for path, format in ("/program", "tidings"), ("/chat", "slack"):
        hook = {"url": site.route(path, Response(200, "ok")), "format": format, "updates": True}
        tidings.post("/v1/webhooks", hook).expect(201)
    source.entries[0].title, source.entries[1].extra = "corrected", '<category term="news"/>'
    tidings.refresh(feed)
    [message] = wait_for(lambda: site.requests_to("/chat"))
    assert b"corrected" in message.body and b"retagged" not in message.body
    wait_for(lambda: [item["minor"] for post in site.requests_to("/program")
                      for item in post.json["data"]["items"]] == [True, False])
