"""Whoever reads the log for long does it on a worker, and only while the result is wanted."""
import socket
from collections import Counter
from urllib.parse import urlencode, urlsplit

import pytest

from harness import Response, fetch, wait_for
from harness.callback import Callback
from haystack import COSTLY, ticks


@pytest.fixture
def publish(tidings, site):
    """The log has one item that passes COSTLY, and then a haystack. publish() adds another that passes."""
    needles, hay = site.feed(), site.feed("/hay")
    needles.add_entry("oldest", content="dolor lorem")
    feed = tidings.subscribe(needles)
    for number in range(600):
        hay.add_entry(str(number), content="lorem ipsum dolor sit " * 400)
    tidings.subscribe(hay)

    def add(title):
        needles.add_entry(title, content="dolor lorem")
        tidings.refresh(feed)
    return add


def test_a_webhooks_replay_is_read_on_workers(tidings, site, publish):
    publish("newest")
    url, before = site.route("/hook", Response(204)), ticks(tidings)
    for _ in range(3):
        tidings.post("/v1/webhooks", {"url": url, "q": COSTLY, "after": "0", "backfill": True}).expect(201)

    def titles():
        batches = [post.json["data"]["items"] for post in site.requests_to("/hook")]
        return Counter(item["title"] for batch in batches for item in batch)
    wait_for(lambda: titles()["newest"] == 3)
    assert titles() == {"oldest": 3, "newest": 3}
    spent = ticks(tidings) - before
    assert spent["webhooks"] * 2 < spent["worker"]


def test_the_earlier_items_of_a_whole_push_are_read_on_workers(tidings, site, publish):
    output = tidings.post("/v1/outputs", {"q": COSTLY}).expect(201)
    callbacks = [Callback(site, f"{tidings.url}/hub", output["urls"]["json"]) for _ in range(3)]
    for callback in callbacks:
        callback.ask()
    wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"] == 3)
    before = ticks(tidings)
    publish("newest")
    for callback in callbacks:
        push = wait_for(lambda: callback.pushes)[0]
        assert [item["title"] for item in push.json["items"]] == ["newest", "oldest"]
    spent = ticks(tidings) - before
    assert spent["webhooks"] * 2 < spent["worker"]


@pytest.mark.parametrize("kind", ["output", "page"])
def test_a_long_read_is_dropped_when_its_client_has_left(tidings, publish, kind):
    output = tidings.post("/v1/outputs", {"q": COSTLY}).expect(201)
    page = "/v1/items?" + urlencode({"q": COSTLY})
    target = page if kind == "page" else urlsplit(output["urls"]["json"]).path
    token = f"Bearer {tidings.token}"
    request = f"GET {target} HTTP/1.1\r\nHost: x\r\nAuthorization: {token}\r\n\r\n".encode()

    def cost_of_a_read(leavers):
        before = ticks(tidings)
        for _ in range(leavers):
            with socket.create_connection(("127.0.0.1", urlsplit(tidings.url).port)) as connection:
                connection.sendall(request)
        items = fetch(tidings.url + target, headers={"Authorization": token}).expect(200)["items"]
        assert [item["title"] for item in items] == ["oldest"]
        return (ticks(tidings) - before)["worker"]

    alone = cost_of_a_read(0)
    assert cost_of_a_read(12) < 6 * max(alone, 1)
