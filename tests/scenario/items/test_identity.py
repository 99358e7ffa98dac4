"""Which entry is which item, and what counts as an edit."""
import random
import time

import pytest

from harness import Response, run

HOUR, DAY = 3600, 86400
NOON = int(time.time()) - 10 * DAY


def events(tidings, after="0"):
    return [(item["event"], item.get("title")) for item in tidings.items(after=after, updates=True)]


def head(tidings):
    return tidings.get("/v1/items", limit=1).expect(200)["head"]


def tombstone(entry, when=None):
    dated = time.strftime(' when="%Y-%m-%dT%H:%M:%SZ"', time.gmtime(when)) if when else ""
    return ('<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">'
            f'<at:deleted-entry ref="{entry.id}"{dated}/></feed>').encode()


def test_a_documents_items_enter_the_log_oldest_first(tidings, site):
    source = site.feed(format="rss")
    for title, published in ("second", NOON + 1), ("undated 1", None), ("third", NOON + 2), ("first", NOON), \
            ("undated 2", None):
        source.add_entry(title, published=published)
    tidings.subscribe(source)
    assert tidings.titles() == ["undated 1", "undated 2", "first", "second", "third"]


def test_an_edit_raises_the_revision_and_keeps_the_items_place_and_key(tidings, site):
    source = site.feed(entries=["first", "second"])
    feed = tidings.subscribe(source)
    before, start = tidings.items(), head(tidings)
    source.entries[-1].title = "first, corrected"
    tidings.refresh(feed)

    edited, other = tidings.items()
    assert edited == {**before[0], "title": "first, corrected", "revision": 2}
    assert other == before[1]
    assert events(tidings, start) == [("updated", "first, corrected")]
    assert tidings.feed(feed)["items"] == 2


def test_a_new_date_or_another_order_is_no_edit(tidings, site):
    source = site.feed(entries=["other"])
    entry = source.add_entry("tagged", extra='<category term="a"/><category term="b"/>', published=NOON)
    feed = tidings.subscribe(source)
    start = head(tidings)
    entry.updated = entry.published = NOON + HOUR
    entry.extra = '<category term="b"/><category term="a"/>'
    source.entries.reverse()
    tidings.refresh(feed)
    assert tidings.history(feed)[0]["outcome"] == "changed"
    assert events(tidings, start) == []


def test_a_field_that_the_publisher_removes_goes(tidings, site):
    source = site.feed()
    entry = source.add_entry("tagged", extra='<category term="a"/>')
    feed = tidings.subscribe(source)
    entry.extra = ""
    tidings.refresh(feed)
    assert [(item.get("tags"), item["revision"]) for item in tidings.items()] == [(None, 2)]


@pytest.mark.parametrize("ids", ["missing", "shared", "changing"])
@pytest.mark.parametrize("dated", [True, False], ids=["dated", "undated"])
def test_a_sliding_window_repeats_nothing_whatever_its_ids(tidings, site, ids, dated):
    source = site.feed(format="rss")
    feed = tidings.subscribe(source)
    titles = [f"entry {number}" for number in range(40)]
    for number, title in enumerate(titles):
        source.add_entry(title, id={"missing": None}.get(ids, "same"),
                         published=NOON + number if dated else None)
        del source.entries[3:]
        if ids == "changing":
            for entry in source.entries:
                entry.id = f"{entry.link}?session={number}"
        tidings.refresh(feed)
    assert events(tidings) == [("new", title) for title in titles]
    assert len({item["id"] for item in tidings.items()}) == len(titles)
    assert run("check", "--data", tidings.data).returncode == 0


def test_an_item_keeps_its_first_id_through_a_renaming_and_an_edit(tidings, site):
    source = site.feed()
    entry = source.add_entry("moved", id="old", published=NOON)
    feed = tidings.subscribe(source)
    entry.id = "new"
    tidings.refresh(feed)
    entry.title, entry.published = "moved and edited", NOON + HOUR
    tidings.refresh(feed)
    assert [(item["id"], item["title"], item["revision"]) for item in tidings.items()] == [
        ("old", "moved and edited", 2)]


def test_two_names_of_one_item_in_one_document_are_two_items(tidings, site):
    source = site.feed()
    entry = source.add_entry("one", id="a", link="https://site.example/same", published=NOON)
    feed = tidings.subscribe(source)
    entry.id = "b"
    tidings.refresh(feed)
    source.add_entry("one", id="a", link=entry.link, published=NOON)
    tidings.refresh(feed)
    assert sorted(item["id"] for item in tidings.items()) == ["a", "b"]
    assert run("check", "--data", tidings.data).returncode == 0


@pytest.mark.parametrize("old_stays, published, link", [
    (False, NOON + 1, "https://site.example/status"),
    (True, NOON, "https://site.example/status"),
    (False, NOON + 1, None),
], ids=["another date", "the old one is still listed", "no link, another date"])
def test_a_new_id_with_the_same_text_is_a_new_item(tidings, site, old_stays, published, link):
    source = site.feed()
    old = source.add_entry("All is well", link=link, published=NOON)
    feed = tidings.subscribe(source)
    source.add_entry("All is well", link=link, published=published)
    if not old_stays:
        source.remove_entry(old)
    tidings.refresh(feed)
    assert events(tidings) == [("new", "All is well")] * 2


def test_a_link_and_date_that_two_unlisted_items_share_name_neither(tidings, site):
    source = site.feed()
    for title in "a", "b":
        source.add_entry(title, link="https://site.example/today", published=NOON)
    feed = tidings.subscribe(source)
    source.entries.clear()
    source.add_entry("c", link="https://site.example/today", published=NOON)
    tidings.refresh(feed)
    assert tidings.titles() == ["a", "b", "c"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_move_from_http_to_https_repeats_nothing(tidings, site, with_ids):
    source = site.feed(format="rss")
    for number in range(3):
        link = f"http://site.example/{number}"
        source.add_entry(f"entry {number}", id=link if with_ids else None, link=link, published=None)
    feed = tidings.subscribe(source)
    before = tidings.items(updates=True)
    for entry in source.entries:
        entry.link = entry.link.replace("http:", "https:")
        entry.id = entry.id and entry.link
    tidings.refresh(feed)
    assert tidings.items(updates=True) == before


def test_an_entry_that_leaves_and_returns_is_neither_deleted_nor_repeated(tidings, site):
    source = site.feed(entries=["stays", "wanders"])
    feed = tidings.subscribe(source)
    wanderer = source.entries.pop(0)
    tidings.refresh(feed)
    source.entries.append(wanderer)
    tidings.refresh(feed)
    assert events(tidings) == [("new", "stays"), ("new", "wanders")]


def test_the_same_id_in_two_feeds_is_two_items(tidings, site):
    for _ in range(2):
        source = site.feed()
        source.add_entry("syndicated", id="urn:same", link="https://site.example/same", published=NOON)
        tidings.subscribe(source)
    assert len({item["key"] for item in tidings.items()}) == 2


def test_a_thin_push_after_a_full_poll_blanks_nothing(tidings, site, hub):
    source = site.feed(hub=hub)
    entry = source.add_entry("full", published=NOON, extra='<category term="kept"/>')
    tidings.subscribe(source)
    [before] = tidings.items()
    site.route(source.path, Response(304))

    entry.content, entry.extra = None, ""
    hub.publish(entry).expect(204)
    assert tidings.items(updates=True) == [before]

    entry.title, entry.summary, entry.updated = "retitled", "Only a summary.", NOON + HOUR
    hub.publish(entry).expect(204)
    [after] = tidings.items()
    assert (after["title"], after["revision"]) == ("retitled", 2)
    assert (after["content_html"], after["tags"]) == (before["content_html"], ["kept"])


def test_what_only_the_hub_gives_is_not_dropped_by_later_polls(tidings, site, hub):
    source = site.feed(hub=hub, etag=False)
    feed = tidings.subscribe(source)
    entry = source.add_entry("pushed", extra='<category term="from the hub"/>')
    hub.publish(entry).expect(204)
    entry.extra = ""
    tidings.restart(advance=2 * HOUR)
    tidings.refresh(feed)
    assert [(item["tags"], item["revision"]) for item in tidings.items()] == [(["from the hub"], 1)]


def test_a_stale_poll_does_not_undo_a_later_push(tidings, site, hub):
    source = site.feed(hub=hub)
    entry = source.add_entry("draft", published=NOON)
    feed = tidings.subscribe(source)
    entry.title, entry.updated = "final", NOON + HOUR
    hub.publish(entry).expect(204)

    entry.title, entry.updated, source.title = "draft", None, "A cached copy"
    tidings.restart(advance=2 * HOUR)
    assert tidings.refresh(feed)["title"] == "A cached copy"
    assert [(item["title"], item["revision"]) for item in tidings.items()] == [("final", 2)]


def test_without_dates_a_poll_waits_an_hour_before_it_overwrites_a_push(tidings, site, hub):
    source = site.feed(hub=hub, format="rss")
    feed = tidings.subscribe(source)
    entry = source.add_entry("as pushed", published=None)
    hub.publish(entry).expect(204)
    entry.title = "as polled"
    tidings.refresh(feed)
    assert tidings.titles() == ["as pushed"]

    tidings.restart(advance=HOUR + 60)
    tidings.refresh(feed)  # of a body that has not changed since
    assert tidings.titles() == ["as polled"]


def test_a_deleted_item_stays_deleted_until_it_is_published_again(tidings, site, hub):
    source = site.feed(hub=hub)
    entry = source.add_entry("regretted", published=NOON)
    feed = tidings.subscribe(source)
    start = head(tidings)
    for when in NOON - HOUR, NOON + HOUR, NOON + HOUR:  # too early, in time, and once more
        hub.push(hub.lease(source), tombstone(entry, when)).expect(204)
    source.title = "Still lists it"
    assert tidings.refresh(feed)["items"] == 0
    assert (tidings.items(), events(tidings, start)) == ([], [("deleted", None)])

    entry.updated = NOON + 2 * HOUR
    assert tidings.refresh(feed)["items"] == 1
    assert [(item["title"], item["revision"]) for item in tidings.items()] == [("regretted", 3)]


def test_a_tombstone_that_overtakes_its_entry_keeps_it_out(tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    entry = source.add_entry("late", published=NOON)
    hub.push(hub.lease(source), tombstone(entry, NOON + HOUR)).expect(204)
    hub.publish(entry).expect(204)
    assert events(tidings) == []
    entry.updated = NOON + 2 * HOUR
    hub.publish(entry).expect(204)
    assert events(tidings) == [("new", "late")]
    assert run("check", "--data", tidings.data).returncode == 0


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_pushes_polls_and_edits_gives_each_entry_once_at_its_latest(tidings, site, hub, seed):
    chance = random.Random(seed)
    sources = [site.feed(hub=hub) for _ in range(2)]
    feeds = [tidings.subscribe(source) for source in sources]
    entries, bodies = [], []
    for step in range(200):
        action = chance.choice(["add", "add", "edit", "push again", "poll"]) if entries else "add"
        if action == "poll":
            tidings.refresh(chance.choice(feeds))
        elif action == "push again" and bodies:
            hub.push(*chance.choice(bodies)).expect(204)
        elif action in ("add", "edit"):
            if action == "add":
                entries.append(chance.choice(sources).add_entry("", published=NOON + step))
            entry = entries[-1] if action == "add" else chance.choice(entries)
            entry.title, entry.updated = f"version {step}", NOON + step
            bodies.append((hub.lease(entry.feed), entry.feed.render([entry])))
            if chance.random() < 0.7:
                hub.push(*bodies[-1]).expect(204)

    for source, feed in zip(sources, feeds):
        tidings.refresh(feed)
        stored = tidings.items(feed)
        assert sorted((item["id"], item["title"]) for item in stored) == sorted(
            (entry.id, entry.title) for entry in source.entries)
        assert tidings.get("/v1/items", feed=feed["id"], limit=1000).json["items"] == stored[::-1]
    assert run("check", "--data", tidings.data).returncode == 0
