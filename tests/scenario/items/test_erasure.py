"""Deleting a feed and purging a subscriber leave nothing behind, and disturb no one else."""
import contextlib
import threading

from harness import Response, run, wait_for
from harness.cluster import Cluster


def assert_sound(tidings):
    checked = run("check", "--data", tidings.data)
    assert "every index" in checked.stdout, checked.stdout


def backup(tidings):
    return tidings.get("/v1/backup").body


def large_feed(site, count):
    source = site.feed()
    for number in range(count):
        source.add_entry(f"doomed {number}", content="short")
    return source


def test_a_deleted_feed_is_gone_with_its_items_and_cursors_pass_over_the_holes(tidings, site, hub):
    kept = site.feed(entries=["before"])
    kept_feed = tidings.subscribe(kept, subscriber="ann")
    doomed = site.feed("/doomed-address", hub=hub, entries=["doomed one", "doomed two"])
    feed = tidings.wait_for_push_state(tidings.subscribe(doomed, subscriber="ann"))
    tidings.subscribe(doomed, subscriber="bob")
    doomed.entries[0].title = "doomed edit"
    tidings.refresh(feed)
    kept.add_entry("after")
    tidings.refresh(kept_feed)
    cursors = [event["cursor"] for event in tidings.items(updates=True)]
    key = tidings.items(feed, q="doomed")[0]["key"]

    tidings.delete(f"/v1/feeds/{feed['id']}").expect(204)

    for gone in f"/v1/feeds/{feed['id']}", f"/v1/items/{key}":
        tidings.get(gone).expect(404)
    tidings.delete(f"/v1/feeds/{feed['id']}").expect(404)
    assert tidings.titles(updates=True) == ["before", "after"] and tidings.items(q="doomed") == []
    for order in {}, {"order": "published"}:
        assert len(tidings.get("/v1/items", **order).expect(200)["items"]) == 2
    assert [tidings.titles(after=cursor) for cursor in cursors[:-1]] == [["after"]] * 4
    assert [(each["event"], each["feed"]) for each in tidings.items(subscriber="bob", feed_events=True)] == [
        ("unsubscribed", feed["id"])]
    assert len(tidings.get("/v1/subscriptions").json["subscriptions"]) == 1
    wait_for(lambda: not hub.leases and b"doomed" not in backup(tidings))
    assert_sound(tidings)

    again = tidings.subscribe(doomed)
    assert again["id"] != feed["id"] and len(tidings.items(again)) == 2


def test_a_purge_erases_all_that_was_only_the_subscribers(tidings, site, hub):
    name = "secret-ann"
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": name, "name": "secret phone"}).json
    ann = tidings.client(token["token"])

    def subscribe(source, **fields):
        return ann.post("/v1/subscriptions", {"url": source.url, "tags": ["secret"], **fields}).expect(201)
    shared = site.feed(entries=["shared"])
    tidings.subscribe(shared, subscriber="bob")
    subscribe(shared)
    subscribe(site.feed("/secret-private", entries=["secret item"]), auth={"password": "secret password"})
    tidings.wait_for_push_state(subscribe(site.feed("/secret-pushed", hub=hub, entries=["secret"]))["feed"])
    former = subscribe(site.feed("/secret-former", entries=["secret item"], title="secret title"))
    ann.delete(f"/v1/subscriptions/{former['id']}").expect(204)
    ann.post("/v1/webhooks", {"url": site.route("/secret-hook", Response(500)), "after": "0"}).expect(201)
    admins = {"url": site.route("/admin-hook", Response(500)), "after": "0", "backfill": True}
    tidings.post("/v1/webhooks", {**admins, "feed_events": True}).expect(201)
    assert b"secret" in wait_for(lambda: site.requests_to("/admin-hook"))[0].body

    tidings.delete(f"/v1/subscribers/{name}", purge=True).expect(204)

    assert b"secret" not in backup(tidings)
    ann.get("/v1/feeds").expect(401)
    assert [feed["url"] for feed in tidings.get("/v1/feeds").json["feeds"]] == [shared.url]
    assert [(event["event"], event.get("subscriber")) for event in tidings.items(feed_events=True)] == [
        ("new", None), ("subscribed", "bob")]
    tidings.stop()
    earlier = len(site.requests_to("/admin-hook"))
    tidings.start(advance=3600)
    retried = wait_for(lambda: site.requests_to("/admin-hook")[earlier:])[0]
    assert b"secret" not in retried.body and b"shared" in retried.body
    assert_sound(tidings)

    tidings.delete(f"/v1/subscribers/{name}", purge=True).expect(404)
    assert "purge" in tidings.delete("/v1/subscribers/bob", purge="maybe").expect(400)["detail"]
    tidings.stop()
    assert run("compact", "--data", tidings.data).returncode == 0
    assert not [path for path in tidings.data.glob("*.mdb") if b"secret" in path.read_bytes()]


def test_a_subscriber_that_was_only_removed_can_still_be_purged(tidings, site):
    tidings.subscribe(site.feed("/secret", entries=["secret"]), subscriber="secret-ann")
    tidings.delete("/v1/subscribers/secret-ann").expect(204)
    assert b"secret" in backup(tidings)
    tidings.delete("/v1/subscribers/secret-ann", purge=True).expect(204)
    assert b"secret" not in backup(tidings)


def test_a_purge_leaves_the_old_items_that_others_keep_from_a_merge(tidings, site):
    old, new = site.feed(entries=["from before"]), site.feed()
    feed = tidings.subscribe(old, subscriber="ann")
    tidings.subscribe(old, subscriber="bob")
    tidings.subscribe(new, subscriber="cat")
    site.route(old.path, Response(301, headers={"Location": new.url}))
    tidings.refresh(feed)

    tidings.delete("/v1/subscribers/ann", purge=True).expect(204)
    assert tidings.titles(subscriber="bob") == ["from before"]
    tidings.delete("/v1/subscribers/bob", purge=True).expect(204)
    assert [each["url"] for each in tidings.get("/v1/feeds").json["feeds"]] == [new.url]
    assert_sound(tidings)


def test_a_large_deletion_is_answered_when_all_is_gone(tidings, site):
    feed = tidings.subscribe(large_feed(site, 2500))
    tidings.subscribe(site.feed(entries=["stays"]))
    tidings.delete(f"/v1/feeds/{feed['id']}").expect(204)
    assert tidings.titles() == ["stays"] and b"doomed" not in backup(tidings)
    assert_sound(tidings)


def test_a_large_purge_survives_kill_9(tidings, site):
    count = 12000
    feed = tidings.subscribe(large_feed(site, count), subscriber="ann")

    def purge():
        with contextlib.suppress(OSError):
            tidings.delete("/v1/subscribers/ann", purge=True)
    purging = threading.Thread(target=purge)
    purging.start()
    wait_for(lambda: tidings.feed(feed)["items"] < count)
    tidings.kill()
    purging.join()
    assert_sound(tidings)
    assert feed["url"].encode() in (tidings.data / "data.mdb").read_bytes()

    tidings.start()
    wait_for(lambda: feed["url"].encode() not in backup(tidings))
    assert tidings.items(feed_events=True) == []
    assert_sound(tidings)


def test_limits_events_retention_and_erasure_reach_every_node(tmp_path, closing, site):
    first, second, third = nodes = closing(Cluster(tmp_path)).nodes
    first.put("/v1/subscribers/secret-ann", {"max_subscriptions": 1}).expect(200)
    second.subscribe(site.feed("/secret", entries=["secret item"]), subscriber="secret-ann")
    third.post("/v1/subscriptions", {"url": site.feed().url, "subscriber": "secret-ann"}).expect(403)
    doomed, source = first.subscribe(site.feed(entries=["secret too"])), site.feed(entries=["stays"])
    kept = second.subscribe(source)
    first.patch(f"/v1/feeds/{kept['id']}", {"keep_days": 3, "interval_s": 600}).expect(200)
    for node in nodes:
        assert len(node.items(q="secret")) == 2

    third.delete("/v1/subscribers/secret-ann", purge=True).expect(204)
    second.delete(f"/v1/feeds/{doomed['id']}").expect(204)
    source.add_entry("pinged")
    first.post("/v1/refresh", {"urls": [source.url]}).expect(202)

    wait_for(lambda: "pinged" in first.titles())
    log = first.items(feed_events=True)
    assert [event["event"] for event in log] == ["new", "subscribed", "unsubscribed", "new"]
    for node in nodes:
        assert node.items(feed_events=True) == log and node.items(q="secret") == []
        assert node.feed(kept)["poll"]["reason"] == "fixed" and b"secret" not in backup(node)
