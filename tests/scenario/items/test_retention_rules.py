"""A feed's own retention, keep-latest, and what a feed's items take."""
import json
import time
from urllib.parse import urlsplit

import pytest

from harness import Response, run, wait_for

DAY = 86400


def pass_days(tidings, days, until):
    tidings.restart(advance=days * DAY)
    wait_for(lambda: tidings.titles() == until)
    checked = run("check", "--data", tidings.data)
    assert "every index" in checked.stdout, checked.stdout


def keep(tidings, feed, days):
    return tidings.patch(f"/v1/feeds/{feed['id']}", {"keep_days": days})


def test_a_shorter_rule_leaves_holes_that_cursors_pass_over(tidings, site):
    tidings.subscribe(site.feed(entries=["before"]))
    source = site.feed(entries=["brief 1", "brief 2"])
    feed = tidings.subscribe(source)
    tidings.subscribe(site.feed(entries=["after"]))
    cursors = [item["cursor"] for item in tidings.items()]
    assert feed["keep_days"] is None and keep(tidings, feed, 2).expect(200)["keep_days"] == 2
    assert "keep_days" in keep(tidings, feed, -1).expect(400)["detail"]

    pass_days(tidings, 3, until=["before", "after"])

    assert [tidings.titles(after=cursor) for cursor in cursors[:3]] == [["after"]] * 3
    source.add_entry("brief 3")
    assert tidings.refresh(feed)["items"] == 1 and tidings.titles(feed) == ["brief 3"]
    pass_days(tidings, 3, until=["before", "after"])
    assert tidings.feed(feed)["bytes"] == 0


@pytest.mark.settings(keep_days=2)
def test_a_longer_rule_outlasts_keep_days_until_it_is_lifted(tidings, site):
    feeds = [tidings.subscribe(site.feed(entries=[title])) for title in ("for ever", "usual", "a week")]
    keep(tidings, feeds[0], 0).expect(200)
    keep(tidings, feeds[2], 7).expect(200)
    pass_days(tidings, 3, until=["for ever", "a week"])
    pass_days(tidings, 5, until=["for ever"])
    keep(tidings, feeds[0], None).expect(200)
    pass_days(tidings, 0, until=[])


@pytest.mark.settings(keep_days=2, keep_latest=2)
def test_keep_latest_spares_the_newest_items_of_each_followed_feed(tidings, site):
    quiet = site.feed(entries=["quiet 1", "quiet 2"])
    busy = site.feed(entries=[f"busy {n}" for n in range(600)])
    subscription = tidings.subscription(quiet)
    stale = tidings.items()[-1]["cursor"]
    feed = tidings.subscribe(busy)
    spared = ["quiet 1", "quiet 2", "busy 598", "busy 599"]

    pass_days(tidings, 3, until=spared)

    tidings.get("/v1/items", after=stale).expect(410)
    assert tidings.titles(limit=1) == tidings.titles(q="quiet OR busy") == spared
    for order in {}, {"order": "published"}:
        assert {item["title"] for item in tidings.get("/v1/items", **order).json["items"]} == set(spared)
    tidings.subscribe(quiet, subscriber="newcomer")
    assert tidings.titles(subscriber="newcomer", limit=1) == spared[:2]
    with tidings.open("/v1/stream", after="0") as stream:
        lines = [next(line for line in stream if line.startswith(b"data: {"))]
        resume = next(line for line in stream if line.startswith(b"id: "))[len("id: "):].decode().strip()
    assert json.loads(lines[0][len("data: "):])["title"] == "quiet 1"
    assert tidings.titles(after=resume) == spared[2:]

    busy.add_entry("busy 600")
    tidings.refresh(feed)
    pass_days(tidings, 0, until=["quiet 1", "quiet 2", "busy 599", "busy 600"])
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect(204)
    tidings.delete("/v1/subscribers/newcomer").expect(204)
    pass_days(tidings, 3, until=["busy 599", "busy 600"])
    tidings.get("/v1/items", after=resume).expect(410)


@pytest.mark.settings(keep_days=2, keep_latest=1, webhook_batch=1)
def test_a_webhook_gets_the_spared_items_and_hears_of_the_gap(tidings, site):
    asked = {"after": "0", "backfill": True}
    paused = {"url": site.route("/behind", Response(204)), "paused": True, **asked}
    behind = tidings.post("/v1/webhooks", paused)
    for name in "abc":
        tidings.subscribe(site.feed(entries=[f"{name} 1", f"{name} 2"]))
    spared = ["a 2", "b 2", "c 2"]
    pass_days(tidings, 3, until=spared)

    tidings.post("/v1/webhooks", {"url": site.route("/fresh", Response(204)), **asked}).expect(201)
    tidings.patch(f"/v1/webhooks/{behind.expect(201)['id']}", {"paused": False}).expect(200)

    def delivered(path):
        return [post.json["data"] for post in site.requests_to(path)]
    for path, gaps in ("/fresh", 0), ("/behind", 1):
        wait_for(lambda: [item["title"] for data in delivered(path) for item in data["items"]] == spared)
        assert sum("gap" in data for data in delivered(path)) == gaps


def test_bytes_follow_a_feeds_items(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    entry = source.add_entry("first", content="short")
    small = tidings.refresh(feed)["bytes"]
    entry.content = " ".join(str(number**3) for number in range(2000))
    large = tidings.refresh(feed)["bytes"]
    assert feed["bytes"] == 0 < small < 1000 < large < len(entry.content)


def edit(tidings, feed, entry, title):
    entry.title, entry.updated = title, int(time.time() + tidings.clock)
    tidings.refresh(feed)


@pytest.mark.parametrize("rule", ["keep-days", "the feed's own"])
def test_an_edit_renews_an_item_in_every_list(tidings, site, rule):
    source = site.feed(entries=["draft"] + [f"other {n}" for n in range(300)])
    feed = tidings.subscribe(source, tags=["news"])
    output = tidings.post("/v1/outputs", {"title": "all"}).expect(201)["urls"]["json"]
    key = tidings.items()[0]["key"]
    if rule == "keep-days":
        tidings.settings["keep_days"] = 5
    else:
        keep(tidings, feed, 5).expect(200)
    tidings.restart(advance=3 * DAY)
    edit(tidings, feed, source.entries[-1], "edited")

    pass_days(tidings, 3, until=["edited"])

    link = source.entries[-1].link
    for filters in {"feed": feed["id"]}, {"tag": "news"}, {"q": "edited"}, {"key": key}, {"url": link}:
        assert tidings.titles(**filters) == ["edited"], filters
        for order in "received", "published":
            page = tidings.get("/v1/items", order=order, **filters).expect(200)
            assert [item["key"] for item in page["items"]] == [key], filters
    assert [item["title"] for item in tidings.get(urlsplit(output).path).json["items"]] == ["edited"]
    pass_days(tidings, 3, until=[])
    assert tidings.feed(feed)["bytes"] == 0


@pytest.mark.settings(keep_days=2, keep_latest=1)
def test_keep_latest_spares_an_item_but_not_its_edit_events(tidings, site):
    source = site.feed(entries=["v0"])
    feed = tidings.subscribe(source)
    for version in range(1, 5):
        edit(tidings, feed, source.entries[0], f"v{version}")
    tidings.restart(advance=3 * DAY)
    wait_for(lambda: tidings.titles(updates=True) == ["v4"])
    assert tidings.items()[0]["revision"] == 5

    edit(tidings, feed, source.entries[0], "v5")
    source.add_entry("later")
    tidings.refresh(feed)
    pass_days(tidings, 1, until=["v5", "later"])
    pass_days(tidings, 2, until=["later"])
    tidings.delete(f"/v1/feeds/{feed['id']}").expect(204)
    pass_days(tidings, 0, until=[])
