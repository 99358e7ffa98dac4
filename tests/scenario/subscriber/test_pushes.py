"""Whatever a hub sends to the callback, and what comes of it."""
import gzip
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from harness import Response, fetch, wait_for

TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}" when="{}"/>'


def outcomes(tidings, feed, kind):
    """Oldest first."""
    return [entry["outcome"] for entry in reversed(tidings.history(feed)) if entry["kind"] == kind]


def test_a_push_is_readable_at_once_and_the_poll_adds_only_what_the_hub_missed(tidings, site, hub):
    source = site.feed(hub=hub, entries=["old"])
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    assert (feed["poll"]["reason"], feed["poll"]["interval_s"]) == ("push_fallback", 14400)

    assert hub.publish(source.add_entry("pushed")).status == 204
    assert tidings.titles(feed) == ["old", "pushed"]
    source.add_entry("missed")
    tidings.refresh(feed)
    assert [(item["title"], item["via"]) for item in tidings.items(feed, updates=True)] == [
        ("old", "poll"), ("pushed", "push"), ("missed", "poll")]


def test_a_push_brings_items_only(tidings, site, hub, make_hub):
    source, other = site.feed(hub=hub, title="Mine"), make_hub()
    before = tidings.wait_for_push_state(tidings.subscribe(source))
    entry = source.add_entry("pushed")
    body = replace(source, title="Theirs", hubs=[other.url], self_link=site.url("/elsewhere")).render([entry])
    assert hub.push(hub.lease(source), body, {"Link": f'<{other.url}>; rel="hub"'}).status == 204

    after = tidings.feed(before)
    assert (after["title"], after["url"], after["poll"]) == ("Mine", source.url, before["poll"])
    assert after["push"]["last_push_at"] and {**after["push"], "last_push_at": None} == before["push"]


def test_a_push_is_read_by_its_bytes_and_not_by_its_labels(tidings, site, hub):
    source = site.feed(hub=hub, format="rss")
    feed = tidings.subscribe(source)
    lease = hub.lease(source)
    cases = {
        "labelled as HTML": (bytes, "rss", {"Content-Type": "text/html"}),
        "not labelled": (bytes, "rss", {"Content-Type": None}),
        "compressed": (gzip.compress, "rss", {"Content-Encoding": "gzip"}),
        "said to be compressed": (bytes, "rss", {"Content-Encoding": "gzip"}),
        "secretly compressed": (gzip.compress, "rss", {}),
        "Atom for an RSS feed": (bytes, "atom", {}),
    }
    for title, (encode, format, headers) in cases.items():
        body = source.render([source.add_entry(title)], format)
        assert hub.push(lease, encode(body), headers).status == 204
    assert tidings.titles(feed) == list(cases)
    tidings.refresh(feed)
    assert tidings.titles(feed, updates=True) == list(cases)


def test_the_signature_is_of_the_compressed_bytes(tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    lease, body = hub.lease(source), source.render()
    headers = {"Content-Encoding": "gzip", "X-Hub-Signature": hub.sign(lease, body)}
    assert hub.push(lease, gzip.compress(body), headers).status == 403


@pytest.mark.parametrize("size", [2, 200])
def test_the_whole_feed_pushed_twice_adds_its_new_entry_once(tidings, site, hub, size):
    source = site.feed(hub=hub, entries=[f"old {number}" for number in range(size)])
    feed = tidings.subscribe(source)
    source.add_entry("new")
    for _ in range(2):
        assert hub.push(hub.lease(source), source.render()).status == 204
    assert tidings.titles(feed, backfill=False) == ["new"]
    assert len(tidings.items(feed, updates=True)) == size + 1


def test_of_pushes_that_come_out_of_order_the_later_edit_stays(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    first = source.add_entry("first", published=time.time() - 600)
    second = replace(first, title="second", updated=first.published + 60)
    third = replace(first, title="third", updated=first.published + 120)
    for version in first, third, second, first:
        assert hub.publish(version).status == 204
    assert [(item["title"], item["revision"]) for item in tidings.items(feed)] == [("third", 2)]


def test_a_tombstone_becomes_a_deleted_event(tidings, site, hub):
    source = site.feed(hub=hub)
    kept, regretted = (source.add_entry(title, published=time.time() - 600) for title in ("kept", "oops"))
    feed = tidings.subscribe(source)
    head = tidings.get("/v1/items").json["head"]

    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    body = replace(source, extra=TOMBSTONE.format(regretted.id, now)).render([])
    assert hub.push(hub.lease(source), body).status == 204
    assert hub.publish(regretted).status == 204  # a late copy of what was deleted

    [event] = tidings.items(feed, after=head, updates=True)
    assert (event["event"], event["id"], event.get("title")) == ("deleted", regretted.id, None)
    assert tidings.titles(feed) == [kept.title]


def test_a_thin_push_is_stored_at_once_and_filled_in_by_the_poll_that_it_causes(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    entry = source.add_entry("thin")
    assert hub.publish(replace(entry, content=None)).status == 204
    assert [(item["title"], item["via"]) for item in tidings.items(feed)] == [("thin", "push")]
    wait_for(lambda: tidings.items(feed)[0].get("content_html") == entry.content)


def test_a_push_like_youtubes_blanks_neither_description_nor_thumbnail(tidings, site, hub):
    source = site.feed(hub=hub)
    entry = source.add_entry("A video", content=None, published=time.time() - 600, extra=(
        '<media:group xmlns:media="http://search.yahoo.com/mrss/"><media:description>About it'
        '</media:description><media:thumbnail url="http://pictures.example/1.jpg"/></media:group>'))
    feed = tidings.subscribe(source)
    [before] = tidings.items(feed)
    assert "About it" in before["content_html"] and before["image"] == "http://pictures.example/1.jpg"

    site.route(source.path, Response(503))  # so that no poll can repair it
    assert hub.publish(replace(entry, title="Renamed", updated=time.time(), extra="")).status == 204
    [after] = tidings.items(feed)
    assert (after["title"], after["content_html"], after["image"]) == (
        "Renamed", before["content_html"], before["image"])


@pytest.mark.settings(max_push_size=100000)
def test_a_push_that_brings_nothing_makes_the_feed_be_polled(tidings, site, hub):
    large = b" " * 100001
    cases = [
        (b"", {}, 204, "empty"),
        (b'<feed xmlns="http://www.w3.org/2005/Atom"/>', {}, 204, "empty"),
        (b"<html><body>Updated!</body></html>", {"Content-Type": "text/html"}, 204, "unreadable"),
        (b"\x1f\x8b broken", {"Content-Encoding": "gzip"}, 204, "unreadable"),
        (b"anything", {"X-Hub-Signature": None}, 403, "bad_signature"),
        (large, {}, 413, "too_large"),
        (gzip.compress(large), {"Content-Encoding": "gzip"}, 413, "too_large"),
    ]
    for body, headers, status, outcome in cases:
        source = site.feed(hub=hub)
        feed = tidings.subscribe(source)
        source.add_entry("by poll")
        assert hub.push(hub.lease(source), body, headers).status == status, outcome
        assert [item["via"] for item in wait_for(lambda: tidings.items(feed))] == ["poll"]
        assert outcomes(tidings, feed, "push") == [outcome]


def test_pushes_cause_one_poll_a_minute_and_the_second_is_put_off_but_not_lost(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease = hub.lease(source)
    hub.push(lease, b"")
    wait_for(lambda: len(outcomes(tidings, feed, "poll")) == 2)

    source.add_entry("later")
    for _ in range(5):
        assert hub.push(lease, b"").status == 204
    tidings.restart()
    assert len(site.requests) == 2
    tidings.restart(advance=61)
    assert wait_for(lambda: tidings.titles(feed)) == ["later"]
    assert len(site.requests) == 3


def test_an_unknown_or_given_up_callback_is_gone(tidings, site, hub):
    source = site.feed(hub=hub)
    subscription = tidings.subscription(source)
    lease, body = hub.lease(source), source.render([source.add_entry("unwanted")])
    base, token = lease.callback.rsplit("/", 1)
    for guess in "unknown", "1", ("1" if token[0] == "0" else "0") + token[1:], token + "0", "0" * 32 + "1":
        assert hub.push(replace(lease, callback=f"{base}/{guess}"), body).status == 410
    assert fetch(f"{base}/unknown", "POST", body=iter([body])).status == 410

    hub.verifies = "never"
    tidings.delete(f"/v1/subscriptions/{subscription['id']}").expect()
    assert hub.push(lease, body).status == 410
    assert tidings.items() == []


def test_a_store_that_cannot_write_confirms_nothing_and_asks_the_hub_to_come_back(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease, entry = hub.lease(source), source.add_entry("patient")
    limits = resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE)

    resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    refused = hub.publish(entry)
    assert (refused.status, hub.verify(lease).status) == (503, 503)
    assert int(refused.headers["Retry-After"]) > 0 and tidings.items(feed) == []

    resource.prlimit(tidings.pid, resource.RLIMIT_FSIZE, limits)
    wait_for(lambda: hub.publish(entry).status == 204)
    assert tidings.titles(feed) == ["patient"]


def test_every_push_that_was_answered_survives_a_kill_and_so_does_the_lease(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease, answered = hub.lease(source), []

    def push_until_it_dies(worker):
        for number in range(100000):
            entry = replace(template, id=f"urn:{worker}:{number}", link=None, published=number + 1)
            try:
                assert hub.push(lease, source.render([entry])).status == 204
            except OSError:
                return
            answered.append(entry.id)

    template = replace(source, entries=[]).add_entry("one of many")
    with ThreadPoolExecutor() as pool:
        workers = pool.map(push_until_it_dies, range(4))
        wait_for(lambda: len(answered) > 40)
        tidings.kill()
        list(workers)
    tidings.start()

    stored = [item["id"] for item in tidings.items(feed)]
    assert len(stored) == len(set(stored)) and set(answered) <= set(stored)
    assert hub.push(lease, source.render([template])).status == 204
    assert len(hub.asked) == 1
