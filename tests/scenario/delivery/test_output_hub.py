"""tidings as the WebSub hub of its outputs."""
import re

import pytest

from harness import Response, fetch, redirect, run, wait_for
from harness.callback import Callback, is_signed
from harness.cluster import Cluster

DAY = 86400


class Topic:
    """An output of one polled feed."""

    def __init__(self, tidings, site):
        self.tidings, self.site, self.source = tidings, site, site.feed(entries=["old"])
        self.feed = tidings.subscribe(self.source)
        output = tidings.post("/v1/outputs", {}).expect(201)
        self.urls, self.path = output["urls"], f"/v1/outputs/{output['id']}"

    def callback(self, format="atom", query="", server=None):
        return Callback(server or self.site, f"{self.tidings.url}/hub", self.urls[format], query)

    def leases(self):
        return self.tidings.get(self.path).expect(200)["leases"]

    def subscribed(self, format="atom", server=None, **fields):
        callback, before = self.callback(format, server=server), self.leases()
        assert callback.ask(**fields).status == 202
        wait_for(lambda: self.leases() > before)
        return callback

    def publish(self, *titles):
        for title in titles:
            self.source.add_entry(title)
        self.tidings.refresh(self.feed)


@pytest.fixture
def topic(tidings, site):
    yield Topic(tidings, site)
    tidings.stop()
    assert run("check", "--data", tidings.data).returncode == 0


def titles_in(push):
    return re.findall(r'(?s)(?:<entry|<item|"id":).*?(?:<title>|"title":")([^<"]*)', push.body.decode())


def push_with(callback, title):
    return wait_for(lambda: [push for push in callback.pushes if title in titles_in(push)])[-1]


def test_it_verifies_and_pushes_new_entries_signed_in_the_topics_format(tidings, topic):
    callbacks = {format: topic.callback(format, "?mine=a%20b&hub.mode=mine") for format in topic.urls}
    for callback in callbacks.values():
        assert callback.ask(secret="s p+ä", verify="sync", unknown="ignored").status == 202
    wait_for(lambda: topic.leases() == 3)
    topic.publish("new")
    for format, callback in callbacks.items():
        [asked], push = callback.verifications, push_with(callback, "new")
        assert "?mine=a%20b&hub.mode=mine&hub.mode=subscribe&" in asked.target
        assert (asked.query["hub.topic"], asked.query["hub.lease_seconds"]) == (callback.topic, str(10 * DAY))
        assert push.target.endswith("?mine=a%20b&hub.mode=mine") and is_signed(push, "s p+ä")
        served = fetch(callback.topic)
        assert all(push.headers.get_all(name) == [served.headers[name]] for name in ("Content-Type", "Link"))
        assert callback.hub.encode() in push.body and callback.topic.encode() in push.body
        assert push.body == served.body if format == "json" else titles_in(push) == ["new"]
    assert len({callback.verifications[0].query["hub.challenge"] for callback in callbacks.values()}) == 3
    assert tidings.get("/v1/webhooks").json["webhooks"] == [] and tidings.get("/v1/webhooks/1").status == 404


def test_only_a_2xx_with_the_challenge_confirms(topic, site):
    refusals = [topic.callback() for _ in range(4)]
    answers = Response(404), Response(200, "another"), Response(204), redirect(302, topic.callback().url)
    for callback, answer in zip(refusals, answers):
        callback.verification = answer
        assert callback.ask().status == 202
    wait_for(lambda: all(each.verifications and each.verifications[0].status for each in refusals))
    witness = topic.subscribed()
    topic.publish("new")
    assert "X-Hub-Signature" not in push_with(witness, "new").headers
    assert topic.leases() == 1 and not any(callback.pushes for callback in refusals)


def test_a_renewal_or_an_end_counts_only_once_it_is_verified(topic):
    callback = topic.subscribed(secret="first")
    callback.verification = Response(404)
    for count, (mode, secret) in enumerate([("subscribe", "forged"), ("unsubscribe", None)], 2):
        assert callback.ask(mode, secret=secret).status == 202
        wait_for(lambda: len(callback.verifications) == count and callback.verifications[-1].status)
    topic.publish("one")
    assert is_signed(push_with(callback, "one"), "first")

    callback.verification = None
    assert callback.ask(callback=callback.url.replace("callback", "c%61llback")).status == 202
    wait_for(lambda: topic.publish("probe") or "X-Hub-Signature" not in callback.pushes[-1].headers)
    assert topic.leases() == 1
    assert callback.ask("unsubscribe", lease_seconds="ignored").status == 202
    wait_for(lambda: not topic.leases())


def test_a_request_that_is_wrong_or_for_another_topic_causes_no_request(topic, site):
    callback = topic.callback()
    for fields, status in [({"topic": topic.source.url}, 404), ({"topic": callback.topic + "x"}, 404),
                           ({"topic": callback.topic.replace("127.0.0.1", "localhost")}, 404),
                           ({"topic": None}, 400),
                           ({"mode": "publish"}, 400), ({"callback": "ftp://127.0.0.1/"}, 400),
                           ({"callback": None}, 400),
                           ({"secret": "x" * 200}, 400)]:
        reply = callback.ask(**fields)
        assert (reply.status, reply.headers.get_content_type()) == (status, "text/plain"), fields
    topic.subscribed(secret="x" * 199)
    assert not callback.verifications


@pytest.mark.settings(webhook_retry_first="20ms", webhook_retry_max="50ms")
def test_a_lease_survives_a_crash_and_is_retried_until_it_ends(tidings, topic):
    brief, long, gone = (topic.subscribed(lease_seconds=seconds) for seconds in (3600, 99 * DAY, None))
    assert [each.verifications[0].query["hub.lease_seconds"]
            for each in (brief, long)] == ["3600", str(10 * DAY)]
    brief.answer, long.answer, gone.answer = Response(500), Response(404), Response(410)
    topic.publish("one")
    wait_for(lambda: len(brief.pushes) > 1 and topic.leases() == 2)
    tidings.kill()
    long.answer = Response(200)
    tidings.start(advance=3601)
    wait_for(lambda: long.pushes[-1].status == 200 and topic.leases() == 1)
    assert titles_in(long.pushes[-1]) == ["one"] and len(gone.pushes) == 1


def test_an_idle_lease_expires_and_leases_go_with_their_output(tidings, topic):
    topic.subscribed()
    brief = topic.callback()
    assert brief.ask(lease_seconds=1).status == 202
    wait_for(lambda: topic.leases() == 2)
    wait_for(lambda: topic.leases() == 1)
    tidings.delete(topic.path).expect(204)
    assert brief.ask().status == 404


def test_an_accepted_request_is_verified_after_a_crash_and_misses_nothing(tidings, topic, site):
    callback = topic.callback()
    path = callback.url.removeprefix(site.origin)
    working, site.routes[path] = site.routes[path], site.hang
    assert callback.ask().status == 202
    topic.publish("meanwhile")
    tidings.kill()
    site.routes[path] = working
    tidings.start()
    assert titles_in(push_with(callback, "meanwhile")) == ["meanwhile"]


@pytest.mark.settings(webhook_timeout="10m", webhook_concurrency=2)
def test_a_dead_callback_delays_no_other_and_no_webhook(tidings, topic, site):
    dead, alive = topic.subscribed(), topic.subscribed()
    site.routes[dead.url.removeprefix(site.origin)] = site.hang
    for title in "one", "two":
        topic.publish(title)
        push_with(alive, title)
    site.routes[alive.url.removeprefix(site.origin)] = site.hang
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(204))}).expect(201)
    for count in 1, 2:
        topic.publish("more")
        wait_for(lambda: len(site.requests_to("/hook")) == count)


@pytest.mark.settings(webhook_timeout="10m", webhook_concurrency=4)
def test_a_host_that_hangs_leaves_slots_to_other_hosts(topic, make_site):
    dark = make_site()
    for _ in range(6):
        topic.subscribed(server=dark)
    alive = topic.subscribed()
    dark.routes = dict.fromkeys(dark.routes, dark.hang)
    for title in "one", "two":
        topic.publish(title)
        push_with(alive, title)


def test_an_output_has_at_most_a_hundred_leases(topic):
    callbacks = [topic.callback() for _ in range(105)]
    assert {callback.ask().status for callback in callbacks} == {202}

    def denied():
        return [each for each in callbacks if each.verifications
                and each.verifications[-1].query["hub.mode"] == "denied"]
    wait_for(lambda: len(denied()) == 5 and topic.leases() == 100)
    renewing = next(each for each in callbacks if each not in denied())
    assert renewing.ask().status == 202
    assert wait_for(lambda: renewing.verifications[1:])[0].query["hub.mode"] == "subscribe"


def test_verifications_are_bounded_and_keep_to_the_hosts_limit(topic, site):
    callback, hanging = topic.callback(), site.route("/hangs", site.hang)
    statuses = [callback.ask(callback=f"{hanging}?{number}").status for number in range(201)]
    assert statuses == [202] * 200 + [503] and wait_for(lambda: len(site.requests_to("/hangs")) == 2)


@pytest.mark.settings(allow_net="127.0.0.1/32,127.0.0.3/32", log_level="debug")
def test_callbacks_obey_the_guard_and_domain_blocks(tidings, topic, make_site):
    guarded, blocked = make_site("127.0.0.2"), make_site("127.0.0.3")
    leased = topic.subscribed(server=blocked)
    tidings.put("/v1/domains/127.0.0.3", {"blocked": True}).expect()
    assert topic.callback(server=guarded).ask().status == 202
    topic.publish("new")
    wait_for(lambda: len(re.findall(r"callback answered.*(allow-net|is blocked)", tidings.log)) >= 2)
    assert not guarded.requests and not leased.pushes


def test_leases_work_in_a_cluster_and_outlive_its_nodes(tmp_path, closing, site):
    cluster = closing(Cluster(tmp_path, servers=1))
    topic = Topic(cluster.nodes[-1], site)
    callbacks = []
    for node in cluster.nodes:
        callbacks.append(Callback(site, f"{node.url}/hub", topic.urls["atom"]))
        assert callbacks[-1].ask().status == 202
    wait_for(lambda: topic.leases() == 3)
    for node in cluster.nodes:
        topic.publish(node.folder.name)
        assert all(push_with(callback, node.folder.name) for callback in callbacks)
        node.stop()
    assert [len(callback.verifications) for callback in callbacks] == [1] * 3


def test_a_verification_gives_back_the_verify_token_of_its_request(topic):
    callback = topic.subscribed(verify_token="a b&ä")
    assert callback.ask(verify_token="x" * 1025).status == 400
    assert callback.ask().status == 202
    wait_for(lambda: len(callback.verifications) == 2)
    assert callback.ask("unsubscribe", verify_token="bye").status == 202
    wait_for(lambda: not topic.leases())
    assert [each.query.get("hub.verify_token") for each in callback.verifications] == ["a b&ä", None, "bye"]


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_json_push_that_is_too_large_sheds_the_earlier_items_and_keeps_its_own(topic, site, status):
    text = "word " * 80000
    for number in range(3):
        topic.source.add_entry(f"large {number}", content=text)
    topic.publish()
    callback = topic.subscribed("json")
    path = callback.url.removeprefix(site.origin)
    accept = site.routes[path]
    site.route(path, lambda request: Response(status) if len(request.body) > 2 ** 20 else accept(request))
    for title in "new", "newer":
        topic.source.add_entry(title, content="<p>Whole</p>")
        topic.publish()
        [item] = push_with(callback, title).json["items"]
        assert item["content_html"] == "<p>Whole</p>"
