"""A large document is applied in steps, with other writes between them, and is still judged as a whole."""
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from durability.checks import check_store
from harness import Response, wait_for


def tiny_entries(numbers, site="site"):
    items = "".join(f"<item><link>http://{site}.example/{number}</link><title>{number}</title>"
                    f"<description>{number}</description></item>" for number in numbers)
    return f"<rss><channel>{items}</channel></rss>".encode()


def commits(tidings):
    return int(re.search(rb"^tidings_commit_\w*count (\d+)", tidings.get("/metrics").body, re.MULTILINE)[1])


def test_a_large_feed_takes_many_commits_and_its_subscriber_gets_all_of_it(tidings, site):
    url = site.route("/large", Response(200, tiny_entries(range(3500))))
    before = commits(tidings)
    with ThreadPoolExecutor() as pool:
        first_page = pool.submit(tidings.client(tidings.token).get, "/v1/items", after="0", subscriber="ann",
                                 wait=30)
        feed = tidings.subscribe(url, subscriber="ann")
    assert commits(tidings) - before >= 4
    assert feed["items"] == tidings.history(feed)[0]["items"]["new"] == 3500
    assert first_page.result().json["items"][0]["title"] == "3499"

    # No single step holds most of the document, as the rule for a new domain demands.
    site.route("/large", Response(200, tiny_entries(range(3500), site="moved")))
    assert tidings.refresh(feed)["items"] == 3500
    check_store(tidings)


def test_a_crash_between_steps_loses_and_repeats_nothing(tidings, site):
    site.route("/large", Response(200, tiny_entries([])))
    feed = tidings.subscribe(site.url("/large"))
    site.route("/large", Response(200, tiny_entries(range(6000))))
    with ThreadPoolExecutor() as pool:
        pool.submit(tidings.client(tidings.token).post, f"/v1/feeds/{feed['id']}/refresh")
        tidings.get("/v1/items", after="0", wait=30, limit=1)
        tidings.kill()
    tidings.start()
    wait_for(lambda: tidings.feed(feed)["items"] >= 6000)
    assert sorted(int(title) for title in tidings.titles()) == list(range(6000))
    check_store(tidings)


def test_the_same_large_push_twice_at_once_stores_each_entry_once(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease, body = hub.lease(source), tiny_entries(range(4000))
    with ThreadPoolExecutor() as pool:
        assert [reply.status for reply in pool.map(hub.push, [lease] * 2, [body] * 2)] == [204] * 2
    assert tidings.feed(feed)["items"] == 4000
    check_store(tidings)


@pytest.mark.parametrize("is_skipped", [False, True])
def test_a_large_push_that_an_edit_overtakes_is_applied_whole(tidings, site, hub, is_skipped):
    """The entry is unchanged when the large push is read, and is edited before that is acknowledged."""
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    entry = source.add_entry("as in the large push", published=None)
    hub.publish(entry).expect(204)
    if is_skipped:  # a poll of two entries leaves a memo
        source.add_entry("another", published=None)
        tidings.refresh(feed)
    start = tidings.items()[-1]["cursor"]
    lease, large = hub.lease(source), source.render([entry] + [
        source.add_entry(str(number), published=None) for number in range(5000)])
    with ThreadPoolExecutor() as pool:
        pushed = pool.submit(hub.push, lease, large)
        tidings.get("/v1/items", after=start, wait=30, limit=1)
        entry.title = "edited meanwhile"
        hub.publish(entry).expect(204)
        pushed.result().expect(204)
    log = [item["event"] for item in tidings.items(updates=True)]
    overtook = "new" in log[log.index("updated"):]
    assert tidings.titles()[0] == ("as in the large push" if overtook else "edited meanwhile")


def test_too_many_entries_are_refused(tidings, site):
    """Tombstones count too, and are the quickest to read."""
    body = (b'<feed xmlns="http://www.w3.org/2005/Atom" xmlns:t="http://purl.org/atompub/tombstones/1.0">'
            + b'<t:deleted-entry ref="1"/>' * 250_000 + b"<entry><id>2</id></entry></feed>")
    reply = tidings.post("/v1/subscriptions", {"url": site.route("/huge", Response(200, body))})
    assert reply.status == 422 and "more than 250000 entries" in reply.json["detail"]
