"""A webhook with words judges an item that was pushed without its text only once a poll has brought that."""
import threading
from dataclasses import replace

import pytest

from harness import Response, wait_for
from harness.callback import Callback
from harness.cluster import Cluster

pytestmark = pytest.mark.settings(thin_wait="1h", push_poll_gap=0)


class Channel:
    """A feed whose hub pushes no text, and whose polls wait while `open` is clear."""

    def __init__(self, tidings, site, hub):
        self.tidings, self.site, self.hub = tidings, site, hub
        self.source = site.feed(hub=hub, entries=["first", "second"])
        self.feed = tidings.wait_for_push_state(tidings.subscribe(self.source))
        self.open, self.answer = threading.Event(), self.source
        site.route(self.source.path, lambda request: self.answer(request) if self.open.wait(30) else None)
        self.plain = self.webhook()

    def webhook(self, **fields):
        """Returns a function that waits until it has been sent so many items, and gives them."""
        path = f"/hook-{len(self.site.routes)}"
        url = self.site.route(path, Response(204))
        self.tidings.post("/v1/webhooks", {"url": url, **fields}).expect(201)

        def sent():
            batches = {post.headers["webhook-id"]: post.json["data"] for post in self.site.requests_to(path)}
            return [item for batch in batches.values() for item in batch["items"]]
        return lambda count: wait_for(lambda: len(sent()) >= count) and sent()

    def push(self, title, content, thin=True):
        """Returns once a webhook without words has it."""
        entry = self.source.add_entry(title, content=content)
        self.hub.publish(replace(entry, content=None) if thin else entry).expect(204)
        wait_for(lambda: title in titles(self.plain(1)))
        return entry

    def polls(self):
        return [entry for entry in self.tidings.history(self.feed) if entry["kind"] == "poll"]

    def close(self):
        self.open.set()


@pytest.fixture
def channel(tidings, site, hub, closing):
    return closing(Channel(tidings, site, hub))


def titles(items):
    return [item["title"] for item in items]


def texts(items):
    return [item.get("content_html") for item in items]


def test_words_judge_the_polled_text_and_later_items_keep_their_order(channel):
    wanting, avoiding = channel.webhook(q="sponsor"), channel.webhook(q="-sponsor")
    channel.push("paid", "Our sponsor")
    channel.push("free", "Just a video")
    later = [f"later {number}" for number in range(10)]  # enough for a query to use the search index
    for title in later:
        channel.push(title, "Another sponsor", thin=False)
    channel.push("last", "Nothing", thin=False)
    assert texts(channel.plain(2))[:2] == [None, None]

    channel.open.set()
    assert titles(wanting(11)) == ["paid", *later] and texts(wanting(1))[0] == "Our sponsor"
    assert texts(avoiding(2)) == ["Just a video", "Nothing"]


@pytest.mark.settings(webhook_batch=1)
def test_with_updates_the_text_comes_once_and_a_real_edit_still_follows(tidings, channel):
    sent = channel.webhook(q="sponsor", updates=True)
    entry = channel.push("paid", "Our sponsor")
    channel.open.set()
    sent(1)
    channel.push("next", "A sponsor", thin=False)
    sent(2)
    entry.content, entry.updated = "Our new sponsor", entry.published + 1
    channel.hub.publish(entry).expect(204)
    assert [(item["event"], item["content_html"]) for item in sent(3)] == [
        ("new", "Our sponsor"), ("new", "A sponsor"), ("updated", "Our new sponsor")]


def test_a_poll_that_lists_the_item_without_text_ends_the_wait_and_is_no_edit(tidings, channel):
    sent = channel.webhook(q="headline")
    channel.push("only a headline", None)
    channel.open.set()
    assert texts(sent(1)) == [None]
    assert [item["event"] for item in tidings.items(updates=True)] == ["new"] * 3


@pytest.mark.parametrize("trouble", ["fails", "lags"])
def test_a_poll_that_does_not_bring_the_item_leaves_it_waiting_for_the_next(tidings, channel, trouble):
    sent = channel.webhook(q="video")
    stale = replace(channel.source, title="Changed, but not by the video").render()
    channel.answer = lambda request: Response(500) if trouble == "fails" else Response(200, stale)
    before = channel.polls()
    channel.open.set()
    channel.push("video", "Its text")
    wait_for(lambda: channel.polls() != before)
    channel.push("later", "Nothing", thin=False)

    channel.answer = channel.source
    tidings.refresh(channel.feed)
    assert texts(sent(1)) == ["Its text"]


@pytest.mark.settings(thin_wait="300ms")
def test_after_thin_wait_it_is_judged_as_it_is_and_not_sent_again(tidings, channel):
    sent = channel.webhook(q="-sponsor")
    channel.push("video", "Its text")
    assert texts(sent(1)) == [None]
    channel.open.set()
    tidings.refresh(channel.feed)
    channel.push("later", "More", thin=False)
    assert titles(sent(2)) == ["video", "later"]


def test_only_an_item_that_its_other_filters_pass_holds_a_webhook(tidings, site, channel):
    source = site.feed("/other")
    other = tidings.subscribe(source)
    sent = channel.webhook(q="news", feed=other["id"])
    channel.push("video", "Its text")
    source.add_entry("news")
    tidings.refresh(other)
    assert titles(sent(1)) == ["news"]


@pytest.mark.parametrize("downtime", [0, 7200])
def test_the_wait_survives_a_crash(tidings, channel, downtime):
    sent = channel.webhook(q="video")
    channel.push("video", "Its text")
    tidings.kill()
    tidings.start(advance=downtime)
    channel.push("later", "Nothing", thin=False)
    channel.open.set()
    assert texts(sent(1)) == ["Its text"]


def test_a_lease_of_an_output_with_words_waits_too(tidings, site, channel):
    output = tidings.post("/v1/outputs", {"q": "video -sponsor"}).expect(201)
    callback = Callback(site, f"{tidings.url}/hub", output["urls"]["atom"])
    callback.ask()
    wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"])
    channel.push("paid video", "Our sponsor")
    channel.push("free video", "Its text")
    channel.open.set()
    push = wait_for(lambda: callback.pushes)[0]
    assert b"Its text" in push.body and b"paid" not in push.body


def test_in_a_cluster_the_poll_of_any_node_ends_the_wait(tmp_path, closing, site, hub):
    cluster = closing(Cluster(tmp_path, servers=1, thin_wait="1h"))
    channel = closing(Channel(cluster.nodes[0], site, hub))
    webhooks = [channel.webhook(q="video") for _ in range(6)]  # so that several nodes have some
    channel.push("video", "Its text")
    channel.push("bare video", None)
    channel.open.set()
    for sent in webhooks:
        assert texts(sent(2)) == ["Its text", None]
