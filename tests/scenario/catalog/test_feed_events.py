"""Feed events: consumers that ask hear of subscriptions, and of feeds that die, recover or move."""
import json

import pytest

from harness import Response, run, wait_for

TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'


def story(events):
    return [(each["event"], each.get("subscriber") or each.get("title")) for each in events]


def kinds(tidings, **filters):
    return [event["event"] for event in tidings.items(feed_events=True, **filters)]


def next_event(stream):
    return json.loads(next(line for line in stream if line.startswith(b"data: {"))[len("data: "):])


def test_subscriptions_are_told_only_to_those_who_ask_and_may_know(tidings, site):
    source = site.feed(title="News", entries=["first"])
    anns = tidings.subscription(source, subscriber="ann", tags=["daily"])
    tidings.subscribe(source, subscriber="bob")
    tidings.post("/v1/subscriptions", {"url": site.url("/missing"), "subscriber": "ann"}).expect(422)
    tidings.patch(f"/v1/subscriptions/{anns['id']}", {"title": "no event"}).expect(200)
    tidings.delete(f"/v1/subscriptions/{anns['id']}").expect(204)
    tidings.delete("/v1/subscribers/bob").expect(204)

    events = tidings.items(feed_events=True)
    assert story(events) == [("new", "first"), ("subscribed", "ann"), ("subscribed", "bob"),
                             ("unsubscribed", "ann"), ("unsubscribed", "bob")]
    assert list(events[1]) == ["event", "feed", "feed_title", "cursor", "received_at", "detail", "subscriber"]
    assert (events[1]["feed"], events[1]["feed_title"]) == (anns["feed"]["id"], "News")
    assert story(tidings.items(updates=True)) == story(tidings.get("/v1/items").json["items"]) == [
        ("new", "first")]

    hers = [("subscribed", "ann"), ("unsubscribed", "ann")]
    ann = tidings.client(tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ann"}).json["token"])
    for filters in {}, {"feed": anns["feed"]["id"]}, {"tag": "daily"}, {"q": "bob", "since": "2999-01-01"}:
        page = ann.get("/v1/items", after="0", feed_events=True, **filters).expect(200)
        assert story(page["items"]) == hers
    assert story(tidings.items(feed_events=True, tag="daily")) == hers
    assert "feed_events" in tidings.get("/v1/items", feed_events=True).expect(400)["detail"]
    assert "agrees" in run("check", "--data", tidings.data).stdout


def test_indexes_that_skip_other_feeds_skip_no_feed_event(tidings, site):
    expected = []
    for number in range(3):
        tidings.subscribe(site.feed(entries=[f"other {each}" for each in range(300)]), subscriber="bob")
        made = tidings.subscription(site.feed(entries=[f"hers {number}"]), subscriber="ann")
        expected += [("new", f"hers {number}")] * (number != 1) + [("subscribed", "ann")]
        if number == 1:
            tidings.delete(f"/v1/subscriptions/{made['id']}").expect(204)
            expected.append(("unsubscribed", "ann"))
    for filters in {}, {"limit": 1}, {"q": "hers"}:
        assert story(tidings.items(feed_events=True, subscriber="ann", **filters)) == expected
    assert story(tidings.items(feed_events=True, subscriber="ann", backfill=False)) == [
        each for each in expected if each[0] != "new"]


def test_a_feed_fails_once_after_a_day_and_recovers_once(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    site.route(source.path, Response(500))
    tidings.refresh(feed)
    site.route(source.path, source)
    tidings.refresh(feed)
    site.route(source.path, Response(404))
    tidings.refresh(feed)
    assert kinds(tidings) == ["subscribed"]

    tidings.restart(advance=25 * 3600)
    tidings.refresh(feed)
    tidings.refresh(feed)
    assert kinds(tidings) == ["subscribed", "feed_failing"]
    assert "404" in tidings.items(feed_events=True)[-1]["detail"]

    for answer in source, source, Response(410):
        site.route(source.path, answer)
        tidings.refresh(feed)
    assert kinds(tidings, subscriber="default") == [
        "subscribed", "feed_failing", "feed_recovered", "feed_failing"]
    assert kinds(tidings, subscriber="stranger") == []


def test_a_move_and_a_merge_are_told_to_the_feeds_readers(tidings, site):
    old, new, target = site.feed(), site.feed(), site.feed()
    feed, target_feed = tidings.subscribe(old, subscriber="ann"), tidings.subscribe(target, subscriber="bob")
    for source, destination in (old, new), (new, target):
        site.route(source.path, Response(301, headers={"Location": destination.url}))
        tidings.refresh(feed)

    _, moved, merged = tidings.items(feed_events=True, subscriber="ann")
    assert (moved["event"], moved["detail"]) == ("feed_moved", new.url)
    assert (merged["event"], merged["feed"], merged["merged_into"]) == (
        "feed_moved", feed["id"], target_feed["id"])
    assert kinds(tidings, subscriber="bob") == ["subscribed"]


@pytest.mark.parametrize("filters", [{"subscriber": "ann"}, {"q": "comet"}, {"tag": "sky", "q": "comet"}])
def test_streams_and_webhooks_wake_for_feed_events_and_deletions(tidings, site, filters):
    source = site.feed()
    asked = {"feed_events": True, "updates": True, **filters}
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(204)), **asked}).expect(201)
    with tidings.open("/v1/stream", **asked) as stream:
        made = tidings.subscription(source, subscriber="ann", tags=["sky"])
        heard = [next_event(stream)]
        entry = source.add_entry("a comet")
        for step in range(2):
            tidings.refresh(made["feed"])
            heard.append(next_event(stream))
            wait_for(lambda: len(delivered(site)) == 2 + step)
            source.entries.clear()
            source.extra = TOMBSTONE.format(entry.id)
        tidings.delete(f"/v1/subscriptions/{made['id']}").expect(204)
        heard.append(next_event(stream))

    assert [event["event"] for event in heard] == ["subscribed", "new", "deleted", "unsubscribed"]
    wait_for(lambda: delivered(site) == heard)


def delivered(site):
    return [event for post in site.requests_to("/hook") for event in post.json["data"]["items"]]


@pytest.mark.settings(keep_days=1)
def test_a_pruned_feed_event_is_a_loss_only_to_those_who_ask_for_them(tidings, site):
    tidings.subscribe(site.feed(entries=["old"]))
    [cursor] = [item["cursor"] for item in tidings.items()]
    tidings.restart(advance=2 * 86400)
    wait_for(lambda: tidings.items(feed_events=True) == [])
    assert tidings.items(after=cursor) == []
    tidings.get("/v1/items", after=cursor, feed_events=True).expect(410)


def test_a_chat_is_told_that_a_feed_has_died(tidings, site):
    source = site.feed(title="The <News>")
    feed = tidings.subscribe(source)
    chat = {"url": site.route("/chat", Response(200, "ok")), "format": "slack", "feed_events": True}
    tidings.post("/v1/webhooks", chat).expect(201)
    site.route(source.path, Response(410))
    tidings.refresh(feed)
    text = wait_for(lambda: site.requests_to("/chat"))[0].json["text"]
    assert "The &lt;News&gt;" in text and "410" in text
    refused = tidings.post("/v1/outputs", {"title": "T", "feed_events": True}).expect(400)
    assert "feed_events" in refused["detail"]
