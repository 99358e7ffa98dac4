"""Pages of the log: paging both ways, every filter, and long polls."""
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for

DAY = 86400
MARCH = 1772323200  # 2026-03-01T00:00:00Z
TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'


def titles(page):
    return [item.get("title") for item in page["items"]]


def pages_back(client, **query):
    pages = [client.get("/v1/items", **query).expect(200)]
    while pages[-1]["next"]:
        pages.append(client.get("/v1/items", before=pages[-1]["next"], **query).expect(200))
    return pages


def long_polls(tidings):
    return int(tidings.get("/metrics").text.split("\ntidings_long_polls ")[1].split()[0])


def test_an_empty_log_has_a_head_to_follow_from(tidings, site):
    newest = tidings.get("/v1/items").expect(200)
    oldest = tidings.get("/v1/items", after="0").expect(200)
    assert (newest["items"], newest["next"]) == ([], None)
    assert oldest == {"items": [], "next": newest["head"], "head": newest["head"]}
    assert tidings.get("/v1/items", before="0").expect(200) == newest

    tidings.subscribe(site.feed(entries=["first"]))
    assert tidings.titles(after=newest["head"]) == ["first"]


def test_pages_lead_through_the_log_in_both_directions(tidings, site):
    tidings.subscribe(site.feed(entries="abcdef"))
    assert [titles(page) for page in pages_back(tidings, limit=3)] == [list("fed"), list("cba")]
    assert [titles(page) for page in pages_back(tidings, limit=4)] == [list("fedc"), list("ba")]

    first = tidings.get("/v1/items", after="0", limit=4).expect(200)
    second = tidings.get("/v1/items", after=first["next"], limit=4).expect(200)
    assert (titles(first), titles(second)) == (list("abcd"), list("ef"))
    assert second["next"] == second["head"]

    c = first["items"][2]["cursor"]
    assert tidings.titles(after=c) == list("def")
    assert titles(tidings.get("/v1/items", before=c).expect(200)) == list("ba")

    nothing = tidings.get("/v1/items", after="0", tag="unused").expect(200)
    assert (nothing["items"], nothing["next"]) == ([], second["head"])


@pytest.mark.settings(page_size="10KiB")
def test_a_page_ends_with_the_item_that_passes_the_size_limit(tidings, site):
    feed = site.feed()
    for title in "abcde":
        feed.add_entry(title, content="word " * (5000 if title == "e" else 1200))
    tidings.subscribe(feed)
    assert [titles(page) for page in pages_back(tidings)] == [["e"], ["d", "c"], ["b", "a"]]
    assert tidings.titles() == list("abcde")


def test_what_makes_no_sense_is_refused_by_name(tidings):
    for query, named in [
        ({"after": "nonsense"}, "after"), ({"before": "1"}, "before"),
        ({"after": "0", "before": "0"}, "both"),
        ({"wait": 5}, "after"), ({"after": "0", "wait": 61}, "wait"), ({"limit": 0}, "limit"),
        ({"limit": 1001}, "limit"), ({"since": "yesterday"}, "since"), ({"updates": "maybe"}, "updates"),
        ({"q": "word " * 65}, "64"), ({"order": "newest"}, "order"),
    ]:
        assert named in tidings.get("/v1/items", **query).expect(400)["detail"]


def test_a_cursor_of_another_store_is_gone(tidings, make_tidings):
    foreign = make_tidings().get("/v1/items").expect(200)["head"]
    for path, name in ("/v1/items", "after"), ("/v1/items", "before"), ("/v1/stream", "after"):
        tidings.get(path, **{name: foreign}).expect(410)


def test_edits_and_deletions_come_again_only_on_request(tidings, site, hub):
    feed = site.feed(hub=hub, entries=["kept", "edited", "deleted"])
    tidings.subscribe(feed)
    deleted, edited, _ = feed.entries
    assert tidings.titles() == ["kept", "edited", "deleted"]

    edited.title, edited.updated = "corrected", time.time() + 60
    hub.publish(edited).expect(204)
    feed.extra = TOMBSTONE.format(deleted.id)
    hub.push(hub.lease(feed), feed.render([])).expect(204)

    def events(**filters):
        return [(item["event"], item.get("title")) for item in tidings.items(**filters)]
    changes = [("updated", "corrected"), ("deleted", None)]
    assert events() == [("new", "kept"), ("new", "corrected")]
    assert events(updates=True) == events() + changes
    assert events(updates=True, backfill=False) == changes
    assert events(backfill=False) == []


def test_dates_bound_a_half_open_window_and_leave_undated_items_out(tidings, site):
    feed = site.feed()
    feed.add_entry("undated", published=None)
    for day in 1, 2, 3:
        feed.add_entry(f"day {day}", published=MARCH + (day - 1) * DAY)
    tidings.subscribe(feed)
    assert tidings.titles(since="2026-03-02") == ["day 2", "day 3"]
    assert tidings.titles(until="2026-03-02T00:00:00Z") == ["day 1"]
    assert tidings.titles(since="2026-03-02T01:00:00+01:00", until="2026-03-03") == ["day 2"]


def test_every_mix_of_filters_agrees_with_filtering_the_whole_log(tidings, site, hub):
    """The log is long enough for each index to lead, and for a page to outlast the event loop's patience."""
    chance = random.Random(6)
    feeds, readers = [site.feed(hub=hub) for _ in range(6)], {}
    for number, feed in enumerate(feeds):
        for count in range(600 if number == 0 else 3):
            feed.add_entry(f"old {count}", published=MARCH - (1000 - count) * DAY)
        subscriber, tag = ("ann", "bob")[number > 3], ("news", "tech")[number % 2]
        readers[tidings.subscribe(feed, subscriber=subscriber, tags=[tag])["id"]] = (subscriber, tag)
    for day in range(30):
        feed = feeds[0] if day % 3 else chance.choice(feeds)
        hub.publish(*(feed.add_entry(chance.choice(["red", "green", "blue"]), published=MARCH + day * DAY)
                      for _ in range(chance.choice([1, 70])))).expect(204)
    moved = feeds[0].entries[-1]
    moved.title = moved.content = "red"
    moved.published, moved.updated = MARCH + 20 * DAY, MARCH + 40 * DAY
    hub.publish(moved).expect(204)

    rules = {
        "feed": (list(readers), lambda item, feed: item["feed"] == feed),
        "subscriber": (["ann", "bob", "nobody"], lambda item, name: readers[item["feed"]][0] == name),
        "tag": (["news", "tech"], lambda item, tag: readers[item["feed"]][1] == tag),
        "since": (["2025-01-01", "2026-03-20"], lambda item, date: item["date_published"] >= date),
        "until": (["2024-01-01", "2026-03-25"], lambda item, date: item["date_published"] < date),
        "q": (["red", "old"], lambda item, word: word in item["title"]),
        "backfill": ([False], lambda item, _: not item["backfill"] or item["event"] != "new"),
    }
    log = tidings.items(updates=True)
    for _ in range(40):
        query = {name: chance.choice(rules[name][0])
                 for name in chance.sample(list(rules), chance.randint(1, 3))}
        updates = chance.random() < 0.5
        expected = [item["cursor"] for item in log if (updates or item["event"] == "new")
                    and all(rules[name][1](item, value) for name, value in query.items())]
        assert [item["cursor"] for item in tidings.items(updates=updates, **query)] == expected, query
        pages = pages_back(tidings, updates=updates, limit=300, **query)
        assert [item["cursor"] for page in pages for item in page["items"]] == expected[::-1], query
        assert all(len(page["items"]) == 300 for page in pages[:-1])


def test_filters_use_the_subscriptions_as_they_are_now(tidings, site):
    feed = site.feed(entries=["first"])
    subscription = tidings.subscription(feed, subscriber="ann", tags=["news"])
    tidings.subscribe(feed, subscriber="bob", tags=["sport"])
    assert tidings.titles(subscriber="ann", tag="sport") == []

    tidings.patch(f"/v1/subscriptions/{subscription['id']}", {"tags": ["sport"]}).expect(200)
    assert (tidings.titles(tag="news"), tidings.titles(subscriber="ann", tag="sport")) == ([], ["first"])
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect(204)
    assert (tidings.titles(subscriber="ann"), tidings.titles()) == ([], ["first"])


def test_a_long_poll_is_answered_by_the_first_item_that_passes(tidings, site, hub):
    wanted, other = site.feed(hub=hub), site.feed(hub=hub)
    tidings.subscribe(wanted, tags=["news"])
    tidings.subscribe(other)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(tidings.get, "/v1/items", after="0", tag="news", wait=60)
        wait_for(lambda: long_polls(tidings) == 1)
        hub.publish(other.add_entry("not this")).expect(204)
        hub.publish(wanted.add_entry("but this")).expect(204)
        assert titles(answer.result().expect(200)) == ["but this"]


def test_a_long_poll_that_runs_out_has_moved_on(tidings, site):
    tidings.subscribe(site.feed(entries=["unwanted"]))
    started = time.monotonic()
    page = tidings.get("/v1/items", after="0", tag="news", wait=1).expect(200)
    assert time.monotonic() - started > 0.9
    assert (page["items"], page["next"]) == ([], page["head"])


def test_a_long_poll_ends_with_its_token_and_with_the_server(tidings):
    token = tidings.post("/v1/tokens", {"scope": "read"}).expect(201)
    with ThreadPoolExecutor() as pool:
        revoked = pool.submit(tidings.client(token["token"]).get, "/v1/items", after="0", wait=60)
        stopped = pool.submit(tidings.client(tidings.token).get, "/v1/items", after="0", wait=60)
        wait_for(lambda: long_polls(tidings) == 2)
        tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
        revoked.result().expect(401)
        tidings.stop()
        assert stopped.result().expect(200)["items"] == []
