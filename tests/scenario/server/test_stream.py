"""The log as Server-Sent Events."""
import http.client
import random
import resource
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import Client, wait_for
from harness.events import Events


@pytest.fixture
def follow(closing):
    return lambda *arguments, **query: closing(Events(*arguments, **query))


def open_streams(tidings):
    return int(tidings.get("/metrics").text.split("\ntidings_streams ")[1].split()[0])


def test_a_stream_starts_now_or_at_a_cursor(tidings, site, hub, follow):
    tidings.subscribe(site.feed(hub=hub, entries=["one", "two"]))
    one = tidings.items()[0]["cursor"]
    now, oldest = follow(tidings), follow(tidings, after="0")
    resumed = follow(tidings, last_event_id=one, after="0")
    assert now.response.headers["Content-Type"].startswith("text/event-stream")

    hub.publish(site.add_entry("three", content="<pre>a line\n\ndata: and another</pre>")).expect(204)
    assert now.titles(1) == ["three"]
    assert oldest.items(3) == tidings.items()
    assert resumed.titles(2) == ["two", "three"]


def test_each_stream_gets_what_passes_its_own_filter(tidings, site, hub, follow):
    news, sport = site.feed(hub=hub), site.feed(hub=hub)
    tidings.subscribe(news, subscriber="ann", tags=["daily"])
    sport_id = tidings.subscribe(sport, subscriber="bob")["id"]
    bob = tidings.client(tidings.post("/v1/tokens", {"scope": "read", "subscriber": "bob"}).expect()["token"])
    streams = [
        (follow(tidings, feed=sport_id), ["cup final", "東京 marathon"]),
        (follow(bob), ["cup final", "東京 marathon"]),
        (follow(tidings, subscriber="ann"), ["election", "final count"]),
        (follow(tidings, tag="daily"), ["election", "final count"]),
        (follow(tidings, q="election OR 東京"), ["election", "東京 marathon"]),
        (follow(tidings, q="-final"), ["election", "東京 marathon"]),
        (follow(bob, q="final OR marathon"), ["cup final", "東京 marathon"]),
    ]
    for feed, title in [(news, "election"), (sport, "cup final"), (news, "final count"),
                        (sport, "東京 marathon")]:
        hub.publish(feed.add_entry(title)).expect(204)
    for stream, expected in streams:
        assert stream.titles(2) == expected


def test_a_stream_wakes_for_a_feed_with_more_subscribers_than_there_are_streams(tidings, site, hub, follow):
    feed = site.feed(hub=hub)
    names = ["ann", "bob", "cy", "di", "ed"]
    for name in names:
        tidings.subscribe(feed, subscriber=name)
    tidings.restart(heartbeat="1h")
    for name in names:
        stream = follow(tidings, subscriber=name)
        stream.block()
        hub.publish(feed.add_entry(name)).expect(204)
        assert stream.titles(1) == [name]
        stream.close()


@pytest.mark.settings(heartbeat="50ms")
def test_heartbeats_move_the_cursor_past_what_the_filter_dropped(tidings, site, follow):
    stream = follow(tidings, tag="unused")
    start = stream.block().id
    tidings.subscribe(site.feed(entries=["unwanted"]))
    head = tidings.get("/v1/items").expect(200)["head"]
    assert head != start
    while (block := stream.block()).id != head:
        assert (block.id, block.item) == (start, None)
    assert block.item is None


def test_a_revoked_token_ends_its_stream_and_no_other(tidings, site, follow):
    token = tidings.post("/v1/tokens", {"scope": "read"}).expect(201)
    revoked, other = follow(tidings.client(token["token"])), follow(tidings)
    tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
    tidings.subscribe(site.feed(entries=["later"]))
    blocks = list(iter(revoked.block, None))
    assert not any(block.item for block in blocks) and "revoked" in blocks[-1].comment
    assert other.titles(1) == ["later"]


def test_a_stalled_reader_delays_no_one_and_misses_nothing(tidings, site, hub, follow):
    tidings.subscribe(site.feed(hub=hub))
    stalled, reading = follow(tidings), follow(tidings)
    titles = [str(number) for number in range(16)]
    for title in titles:  # more than the sockets' buffers hold
        hub.publish(site.add_entry(title, content="-" * 500_000)).expect(204)
        assert reading.titles(1) == [title]
    assert stalled.titles(16) == titles


@pytest.mark.settings(search=False)
def test_a_search_far_back_in_the_log_works_without_an_index(tidings, site, follow):
    feed = site.feed()
    for number in range(120):
        feed.add_entry("needle" if number in (60, 119) else "hay", content="straw " * 3000)
    tidings.subscribe(feed)
    assert follow(tidings, after="0", q="needle").titles(2) == ["needle", "needle"]


def test_five_thousand_streams_get_an_item_and_leave_without_a_trace(tidings, site, hub):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 6000:
        pytest.skip("needs 6,000 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    tidings.subscribe(site.feed(hub=hub))
    request = f"GET /v1/stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {tidings.token}\r\n\r\n".encode()
    readers = []
    try:
        for _ in range(5000):
            readers.append(socket.create_connection(("127.0.0.1", tidings.port.number), timeout=60))
            readers[-1].sendall(request)
        wait_for(lambda: open_streams(tidings) == 5000)
        hub.publish(site.add_entry("for everyone")).expect(204)
        for reader in readers:
            with reader.makefile("rb") as lines:
                assert any(b"for everyone" in line for line in lines)
    finally:
        for reader in readers:
            reader.close()
    wait_for(lambda: open_streams(tidings) == 0)


def test_the_npm_client_follows_through_nginx_and_across_a_restart(tidings, site, hub, make_nginx,
                                                                   node_modules):
    proxy = make_nginx(f"location / {{ proxy_pass {tidings.url}; }}")
    tidings.subscribe(site.feed(hub=hub, entries=["stored"]))
    script = Path(__file__).with_name("follow.mjs")

    def client(url):
        return subprocess.Popen(["timeout", "60", "node", script, f"{url}/v1/stream?after=0", tidings.token],
                                stdout=subprocess.PIPE, text=True)
    with client(proxy.url) as proxied, client(tidings.url) as direct:
        try:
            assert proxied.stdout.readline() == direct.stdout.readline() == "stored\n"
            hub.publish(site.add_entry("live")).expect(204)
            assert proxied.stdout.readline() == direct.stdout.readline() == "live\n"
            proxied.terminate()  # EventSource gives up for good on a proxy's 502

            tidings.kill()
            tidings.start()
            hub.publish(site.add_entry("meanwhile")).expect(204)
            assert direct.stdout.readline() == "meanwhile\n"
        finally:
            proxied.terminate()
            direct.terminate()


class Consumer:
    """Keeps only a cursor, as the manual says, and is cut off after a random number of events."""

    def __init__(self, tidings, seed, **filters):
        self.client, self.filters = Client(tidings.url, tidings.token), filters
        self.chance, self.cursor, self.titles, self.connections = random.Random(seed), "0", [], 0

    def by_stream(self):
        stream = Events(self.client, last_event_id=self.cursor, **self.filters)
        try:
            for _ in range(self.chance.randint(1, 8)):
                if block := stream.block():
                    self.cursor = block.id
                    self.titles += [block.item["title"]] if block.item else []
        finally:
            stream.close()

    def by_long_poll(self):
        limit = self.chance.randint(1, 5)
        page = self.client.get("/v1/items", after=self.cursor, wait=1, limit=limit,
                               **self.filters).expect(200)
        if self.chance.random() < 0.8:  # or else the answer is lost on the way
            self.cursor = page["next"]
            self.titles += [item["title"] for item in page["items"]]

    def run(self, ended):
        while "the last apple" not in self.titles and not ended.is_set():
            self.connections += 1
            try:
                self.chance.choice([self.by_stream, self.by_stream, self.by_long_poll])()
            except (OSError, http.client.HTTPException):
                ended.wait(0.01)


@pytest.mark.settings(heartbeat="50ms", search_memory="8KiB")
def test_a_consumer_that_is_cut_off_at_random_gets_each_item_exactly_once(tidings, site, hub):
    feeds = [site.feed(hub=hub), site.feed(hub=hub)]
    tidings.subscribe(feeds[0], subscriber="ann")
    tidings.subscribe(feeds[1], subscriber="bob")
    for feed in feeds:
        hub.lease(feed)
    consumers = [Consumer(tidings, 1), Consumer(tidings, 2, subscriber="ann"),
                 Consumer(tidings, 3, q="apple")]
    chance, published, ended = random.Random(0), [], threading.Event()

    def acknowledged(entry):
        try:
            return hub.publish(entry).status == 204
        except OSError:
            return False

    def publish():
        for number in range(240):
            entry = chance.choice(feeds).add_entry(f"{chance.choice(['apple', 'pear'])} {number}")
            wait_for(lambda: acknowledged(entry))
            published.append(entry)

    with ThreadPoolExecutor(4) as pool:
        try:
            running = [pool.submit(publish), *(pool.submit(consumer.run, ended) for consumer in consumers)]
            for count, end in [(40, tidings.kill), (90, tidings.stop), (140, tidings.kill),
                               (190, tidings.kill)]:
                wait_for(lambda: len(published) >= count)
                end()
                tidings.start()
            running[0].result()
            published.append(feeds[0].add_entry("the last apple"))
            hub.publish(published[-1]).expect(204)
            for task in running:
                task.result(60)
        finally:
            ended.set()

    assert consumers[0].titles == [entry.title for entry in published]
    assert consumers[1].titles == [entry.title for entry in published if entry.feed is feeds[0]]
    assert consumers[2].titles == [entry.title for entry in published if "apple" in entry.title]
    assert all(consumer.connections > 20 for consumer in consumers)
