"""Filters that pages, streams, webhooks and outputs must agree on: paths, ages and stories."""
import json
import time

import pytest

from harness import Response, fetch, redirect, wait_for

DAY = 86400
STORM = "Storm closes the harbour again"

# A few items fill it, so a small test has items in the index's file, in its memory and not indexed yet.
pytestmark = pytest.mark.settings(search_memory="8KiB")


def delivered(site, path):
    return [item["title"] for post in site.requests_to(path) for item in post.json["data"]["items"]]


def test_every_consumer_gets_the_same_items(tidings, site, hub):
    now = time.time()
    entries = [(0, STORM, {}), (1, f"{STORM.upper()}! - The Daily Post", {}), (0, f"{STORM}.", {}),
               (0, "Weekly notes", {"link": "https://www.tube.test/shorts/1"}),
               (1, "Weekly notes!", {"link": "https://tube.test/watch?v=1", "published": None}),
               (1, "Same link, C#", {"link": "https://tube.test/shorts/1", "published": now - 2 * DAY}),
               (0, "Vitamin C", {}), (1, "Last: C++", {})]
    cases = [({"unique": "story"}, [0, 3, 4, 6, 7]), ({"unique": True}, [0, 1, 2, 3, 4, 6, 7]),
             ({"unique": "story", "q": "post OR last"}, [1, 7]), ({"max_age": DAY}, [0, 1, 2, 3, 4, 6, 7]),
             ({"q": "-site:tube.test/shorts"}, [0, 1, 2, 4, 6, 7]),
             ({"q": "site:tube.test/shorts OR title: c++"}, [3, 5, 7]), ({"q": "c# OR c++"}, [5, 7])]
    feeds = [site.feed(hub=hub) for _ in range(2)]
    for feed in feeds:
        tidings.subscribe(feed)
    streams = [tidings.open("/v1/stream", **filters) for filters, _ in cases]
    outputs = [tidings.post("/v1/outputs", filters).expect(201) for filters, _ in cases]
    for number, (filters, _) in enumerate(cases):
        webhook = {"url": site.route(f"/{number}", Response(204)), "backfill": True, **filters}
        assert tidings.post("/v1/webhooks", webhook).expect(201).items() >= webhook.items()
    for feed, title, fields in entries:
        hub.publish(feeds[feed].add_entry(title, **fields)).expect(204)

    for number, (filters, places) in enumerate(cases):
        expected = [entries[place][1] for place in places]
        assert tidings.titles(**filters) == expected, filters
        with streams[number] as stream:
            sent = (json.loads(line[6:]) for line in stream if line.startswith(b"data: "))
            assert [next(sent)["title"] for _ in expected] == expected, filters
        wait_for(lambda: delivered(site, f"/{number}") == expected)
        shown = fetch(outputs[number]["urls"]["json"]).expect(200)["items"]
        assert sorted(item["title"] for item in shown) == sorted(expected), filters


def test_a_story_is_news_again_after_three_days(tidings, site):
    def tell(mark, **fields):
        feed = site.feed()
        feed.add_entry(f"{STORM} - {mark}", **{"published": None, **fields})
        tidings.subscribe(feed)

    tell("first")
    tell("last year", published=time.time() - 365 * DAY)
    for days, mark in (2.9, "soon"), (2.9, "soon after that"), (3.1, "later"):
        tidings.restart(advance=days * DAY)
        tell(mark)
    assert tidings.titles(unique="story") == [f"{STORM} - {mark}" for mark in ("first", "last year", "later")]


def test_max_age_lets_a_late_edit_through(tidings, site):
    feed = site.feed()
    entries = [feed.add_entry("old", published=time.time() - 2 * DAY), feed.add_entry("fresh")]
    known = tidings.subscribe(feed)
    tidings.restart(advance=5 * DAY)
    for entry in entries:
        entry.content = "<p>A correction.</p>"
    tidings.refresh(known)
    events = [(item["event"], item["title"]) for item in tidings.items(max_age=DAY, updates=True)]
    assert events == [("new", "fresh"), ("updated", "fresh")]


def test_the_filters_are_stored_changed_and_checked(tidings):
    tidings.command("output", "add", "--unique", "story", "--max-age", "2h")
    tidings.restart()
    [output] = tidings.get("/v1/outputs").expect(200)["outputs"]
    assert (output["unique"], output["max_age"]) == ("story", 7200)
    path = f"/v1/outputs/{output['id']}"
    changed = tidings.patch(path, {"unique": True, "max_age": None}).expect(200)
    assert changed["unique"] is True and changed["max_age"] is None
    for name, value in ("unique", "title"), ("max_age", "1d"), ("max_age", 0), ("max_age", 10**15):
        assert name in tidings.patch(path, {name: value}).expect(400)["detail"]
        assert name in tidings.get("/v1/items", **{name: value}).expect(400)["detail"]


@pytest.mark.settings(search_memory="1MiB")
def test_a_crowd_of_equal_items_changes_no_answer(tidings, site):
    """Ruling out the crowd takes more than one call's effort, unless its feed is another subscriber's."""
    link = "https://news.test/storm"
    crowd, first, second = (site.feed() for _ in range(3))
    for number in range(3000):
        crowd.add_entry(STORM, link=link, content=f"crowd {number}")
    first.add_entry(f"{STORM} - first", link=link)
    second.add_entry(f"{STORM} - second")
    for feed, subscriber in (crowd, "bob"), (first, "ann"), (second, "ann"):
        tidings.subscribe(feed, subscriber=subscriber)
    for filters in {"subscriber": "ann"}, {"q": "-crowd"}:
        assert tidings.titles(unique="story", **filters) == [f"{STORM} - first"]
        assert tidings.titles(unique=True, **filters) == [f"{STORM} - first", f"{STORM} - second"]
        assert tidings.titles(url=link, **filters) == [f"{STORM} - first"]
    assert tidings.get("/v1/items", unique="story", limit=1).expect(200)["items"][0]["title"] == STORM


def test_a_feed_that_has_moved_does_not_repeat_itself(tidings, site):
    """Many podcasts give each episode the show's page as its link."""
    old_source, new_source, other = site.feed("/old"), site.feed("/new"), site.feed()

    def publish(number, *sources):
        for source in sources:
            source.add_entry(f"{STORM} - {number}", id=f"urn:{number}", link="https://show.test/",
                             content=f"episode {number}", published=int(start) + 60 * number)

    start = time.time() - DAY
    publish(1, old_source, new_source)
    old = tidings.subscribe(old_source, subscriber="ann")
    new = tidings.subscribe(new_source, subscriber="bob")
    site.route("/old", redirect(301, "/new"))
    tidings.refresh(old)
    assert tidings.feed(old)["merged_into"] == new["id"]
    publish(2, old_source, new_source)
    tidings.refresh(new)

    site.route("/old", old_source)
    site.route("/new", Response(500))
    tidings.refresh(new)
    wait_for(lambda: not tidings.feed(old)["merged_into"])
    publish(3, old_source)
    tidings.refresh(old)
    publish(4, other)
    tidings.subscribe(other, subscriber="ann")
    for unique in True, "story":
        assert tidings.titles(unique=unique, subscriber="ann") == [f"{STORM} - {n}" for n in (1, 2, 3)]
