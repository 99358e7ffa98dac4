"""What careless publishers do to ids, links and dates loses no article and repeats none."""
import time

import pytest

from harness import Response, run, wait_for

HOUR, DAY = 3600, 86400
MIDNIGHT = int(time.time()) // DAY * DAY - 10 * DAY
NOON = MIDNIGHT + 12 * HOUR


@pytest.fixture(autouse=True)
def sound_store(tidings):
    yield
    assert run("check", "--data", tidings.data).returncode == 0


def head(tidings):
    return tidings.get("/v1/items", limit=1).expect(200)["head"]


def events(tidings, after="0"):
    return [(item["event"], item.get("title")) for item in tidings.items(after=after, updates=True)]


def blog(site, count=5, **fields):
    source = site.feed(format="rss")
    for number in range(count):
        source.add_entry(f"post {number}", published=NOON + number, **fields)
    return source


def test_pushes_with_one_link_and_one_day_are_all_kept(tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    for title in "abc":
        hub.publish(source.add_entry(title, link="https://site.example/", published=MIDNIGHT)).expect(204)
    assert events(tidings) == [("new", title) for title in "abc"]


def test_a_reused_id_is_a_new_item_with_an_id_of_its_own_and_gets_the_edits(tidings, site, hub):
    source = site.feed(hub=hub)
    source.add_entry("old site", id="1", published=NOON)
    feed = tidings.subscribe(source)
    [old] = tidings.items()
    source.entries.clear()
    entry = source.add_entry("new site", id="1", published=NOON + DAY)
    tidings.refresh(feed)
    entry.title, entry.published = "new site, edited", NOON + 2 * DAY
    hub.publish(entry).expect(204)

    first, second = tidings.items()
    assert first == old
    assert (second["title"], second["revision"], second["id"][:2]) == ("new site, edited", 2, "1#")

    hub.push(hub.lease(source), b'<feed xmlns="http://www.w3.org/2005/Atom"><deleted-entry ref="1" '
             b'xmlns="http://purl.org/atompub/tombstones/1.0"/></feed>').expect(204)
    assert tidings.items() == [old]


def test_another_sites_feed_served_once_overwrites_nothing(tidings, site):
    source, other = blog(site), site.feed(format="rss")
    feed = tidings.subscribe(source)
    before = tidings.items()
    for entry in reversed(source.entries):
        other.add_entry(f"not {entry.title}", id=entry.id, published=entry.published + DAY)
    for served in other, source:
        site.route(source.path, served)
        tidings.refresh(feed)
    assert tidings.items()[:5] == before
    assert [event for event, _ in events(tidings)] == ["new"] * 10


def test_ids_that_are_positions_in_the_list(tidings, site):
    source = blog(site, link="https://site.example/")
    feed = None
    for number in range(5, 12):
        for position, entry in enumerate(source.entries):
            entry.id = str(position)
        feed = tidings.refresh(feed) if feed else tidings.subscribe(source)
        source.add_entry(f"post {number}", link="https://site.example/", published=NOON + number)
        source.entries.pop()
    assert events(tidings) == [("new", f"post {number}") for number in range(11)]


@pytest.mark.settings(keep_days=1)
def test_a_pruned_identity_keeps_out_only_its_own_article(tidings, site):
    source = blog(site)
    feed = tidings.subscribe(source)
    tidings.restart(advance=2 * DAY)
    wait_for(lambda: not tidings.items())
    oldest = source.entries.pop()
    for entry in source.entries:
        entry.id, entry.link = f"moved:{entry.id}", entry.link.replace("/feed", "/moved")
    source.add_entry("another article", id=oldest.id, published=NOON + DAY)
    tidings.refresh(feed)
    assert events(tidings) == [("new", "another article")]


@pytest.mark.parametrize("via", ["poll", "push"])
def test_a_date_in_the_far_future_blocks_no_correction(tidings, site, hub, via):
    source = site.feed(hub=hub)
    entry = source.add_entry("tpyo", published=NOON, updated=NOON + 36 * 365 * DAY)
    feed = tidings.subscribe(source)
    entry.title, entry.updated = "typo", int(time.time())
    tidings.refresh(feed) if via == "poll" else hub.publish(entry).expect(204)
    assert tidings.titles() == ["typo"]


def test_an_edit_whose_fingerprint_collides_in_32_bits_is_an_edit(tidings, site):
    source = site.feed()
    entry = source.add_entry("Version 206969", content="text")
    feed = tidings.subscribe(source)
    entry.title = "Version 380364"
    tidings.refresh(feed)
    assert tidings.titles() == ["Version 380364"]


@pytest.mark.parametrize("ids", ["own", "none", "the link"])
def test_tracking_and_session_parameters_are_no_edit(tidings, site, ids):
    source = blog(site, count=2)
    links, feed = [entry.link for entry in source.entries], None
    for fetch in range(3):
        for entry, link in zip(source.entries, links):
            entry.link = f"{link};jsessionid={fetch}?utm_campaign={fetch}"
            entry.content = f'<a href="{link}?page=2&amp;utm_source={fetch}">More</a>'
            entry.id = {"own": entry.id, "the link": entry.link}.get(ids)
        feed = tidings.refresh(feed) if feed else tidings.subscribe(source)
    assert events(tidings) == [("new", "post 0"), ("new", "post 1")]


def test_dates_that_are_the_fetch_time_repeat_nothing(tidings, site):
    source = blog(site, id=None, link=None)
    feed = tidings.subscribe(source)
    start = head(tidings)
    for fetch in range(1, 4):
        for entry in source.entries:
            entry.published = NOON + fetch * HOUR
        tidings.refresh(feed)
    assert events(tidings, start) == []


def test_a_new_domain_keeps_the_keys_and_updates_the_links(tidings, site):
    source = blog(site)
    feed = tidings.subscribe(source)
    keys = [item["key"] for item in tidings.items()]
    for number, entry in enumerate(source.entries):
        entry.id = entry.link = f"https://new.example/{number}"
    tidings.refresh(feed)
    assert [(item["key"], item["url"][:20]) for item in tidings.items()] == [
        (key, "https://new.example/") for key in keys]


def test_signed_enclosures_are_stored_silently_unless_only_a_few_change(tidings, site):
    def sign(entries, signature):
        for entry in entries:
            entry.extra = f'<enclosure url="https://cdn.example/{entry.published}.mp3?key={signature}"/>'

    source = blog(site, count=1200)
    sign(source.entries, "a")
    feed = tidings.subscribe(source)
    start = head(tidings)
    assert {item["attachments"][0]["url"][-1] for item in tidings.items()} == {"a"}
    sign(source.entries, "b")
    source.entries[0].title = "retitled"
    tidings.refresh(feed)
    assert {item["attachments"][0]["url"][-1] for item in tidings.items()} == {"b"}
    assert events(tidings, start) == [("updated", "retitled")]

    sign(source.entries[1:2], "c")
    tidings.refresh(feed)
    assert events(tidings, start) == [("updated", "retitled"), ("updated", "post 1198")]


def test_an_old_article_that_is_pushed_as_an_edit_is_backfill(tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    site.route(source.path, Response(304))
    hub.publish(source.add_entry("retitled", published=NOON - 400 * DAY, updated=time.time())).expect(204)
    hub.publish(source.add_entry("backdated", published=NOON, updated=NOON + HOUR)).expect(204)
    assert [(item["title"], item["backfill"]) for item in tidings.items()] == [
        ("retitled", True), ("backdated", False)]


def test_a_feed_that_lengthens_its_list_adds_backfill(tidings, site):
    source = blog(site, count=3)
    archive = source.entries.pop()
    feed = tidings.subscribe(source)
    start = head(tidings)
    source.entries.append(archive)
    source.add_entry("backdated", published=NOON - DAY)
    tidings.refresh(feed)
    assert [(item["title"], item["backfill"]) for item in tidings.items(after=start)] == [
        ("backdated", False), ("post 0", True)]
