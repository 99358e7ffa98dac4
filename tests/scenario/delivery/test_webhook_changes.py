"""Webhooks and the leases of outputs lose and repeat nothing when they are changed at an awkward moment."""
import queue
import re

import pytest

from harness import Response, wait_for
from harness.callback import Callback


class Door:
    """An endpoint that answers each POST only when the test says how."""

    def __init__(self, server):
        self.answers, self.posts = queue.Queue(), []
        self.url = server.route(f"/door-{len(server.routes)}", self.receive)

    def receive(self, request):
        if request.method == "GET":
            return Response(200, request.query["hub.challenge"])
        self.posts.append(request)
        return self.answers.get(timeout=30)

    def post(self, number):
        """Waits for that POST, and returns the titles in it."""
        wait_for(lambda: len(self.posts) >= number)
        return re.findall(r"\bstory-\w+", self.posts[number - 1].body.decode())


@pytest.fixture
def door(site):
    door = Door(site)
    yield door
    door.answers.put(Response(204))


@pytest.fixture
def publish(tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    return lambda title: hub.publish(source.add_entry(title, content="Text")).expect(204)


def create(tidings, url, **fields):
    return "/v1/webhooks/" + tidings.post("/v1/webhooks", {"url": url, **fields}).expect(201)["id"]


def create_lease(tidings, site, url, **fields):
    output = tidings.post("/v1/outputs", fields).expect(201)
    path = f"/v1/outputs/{output['id']}"
    assert Callback(site, f"{tidings.url}/hub", output["urls"]["atom"]).ask(callback=url).status == 202
    wait_for(lambda: tidings.get(path).json["leases"])
    return path


def status_when(tidings, path, condition):
    return wait_for(lambda: status if condition(status := tidings.get(path).expect(200)["status"]) else None)


@pytest.mark.parametrize("kind, changes", [("webhook", 1), ("webhook", 2), ("lease", 1)])
def test_a_sleeping_filter_that_is_changed_applies_to_the_very_next_event(
        tidings, site, door, publish, kind, changes):
    filler = site.feed("/filler")
    for number in range(150):
        filler.add_entry(str(number), content="lorem ipsum dolor sit " * 200)
    tidings.subscribe(filler)
    others = [create(tidings, site.url("/nowhere"), q='"dolor lorem"', backfill=True) for _ in range(30)]
    path = create(tidings, door.url, q="old") if kind == "webhook" else create_lease(
        tidings, site, door.url, q="old")

    for other in others:  # their replays keep the sender from seeing its change at once
        tidings.patch(other, {"after": "0"}).expect(200)
    tidings.patch(path, {"q": "story"}).expect(200)
    publish("story-one")
    if changes == 2:
        tidings.patch(path, {"q": "story OR tale"}).expect(200)
    publish("story-two")
    assert door.post(1)[0 if kind == "webhook" else -1] == "story-one"


def test_a_changed_filter_does_not_bring_back_what_the_old_one_refused(tidings, site, door, publish):
    witness = Door(site)
    path = create(tidings, door.url, q="wanted")
    create(tidings, witness.url)
    publish("story-refused")
    witness.post(1)
    witness.answers.put(Response(410))
    tidings.patch(path, {"q": None}).expect(200)
    publish("story-new")
    assert door.post(1) == ["story-new"]


@pytest.mark.parametrize("change", [{}, {"template": "New: {title}"}, {"format": "discord"}, {"q": "story"}])
def test_a_message_on_its_way_is_not_repeated_after_a_change(tidings, door, publish, change):
    path = create(tidings, door.url, format="slack")
    publish("story-one")
    assert door.post(1) == ["story-one"]
    tidings.patch(path, change).expect(200)
    publish("story-two")
    door.answers.put(Response(200))
    assert door.post(2) == ["story-two"]


def test_a_push_on_its_way_is_not_repeated_after_the_outputs_filter_changes(tidings, site, door, publish):
    path = create_lease(tidings, site, door.url)
    publish("story-one")
    assert door.post(1) == ["story-one"]
    tidings.patch(path, {"q": "story"}).expect(200)
    publish("story-two")
    door.answers.put(Response(204))
    assert door.post(2) == ["story-two"]


def test_a_message_on_its_way_is_not_repeated_after_one_of_its_feeds_is_erased(tidings, site, door, publish):
    publish("story-kept")
    erased = tidings.subscribe(site.feed("/other", entries=["gone"]))
    create(tidings, door.url, after="0", backfill=True)
    assert door.post(1) == ["story-kept"]
    tidings.delete(f"/v1/feeds/{erased['id']}").expect()
    publish("story-two")
    door.answers.put(Response(204))
    assert door.post(2) == ["story-two"]


def test_a_replay_that_is_asked_for_during_a_message_is_made(tidings, door, publish):
    path = create(tidings, door.url)
    publish("story-one")
    door.post(1)
    tidings.patch(path, {"after": "0"}).expect(200)
    door.answers.put(Response(204))
    assert door.post(2) == ["story-one"]


def test_a_wait_that_the_chat_asks_for_holds_after_a_change(tidings, door, publish):
    path = create(tidings, door.url, format="slack")
    publish("story-one")
    door.post(1)
    tidings.patch(path, {"template": "New: {title}"}).expect(200)
    door.answers.put(Response(429, headers={"Retry-After": "3600"}))
    status = status_when(tidings, path, lambda status: status["failures"])
    assert status["last_status"] == 429 and status["next_attempt_at"] and len(door.posts) == 1


@pytest.mark.settings(webhook_retry_first="1h")
def test_a_failure_that_crosses_a_change_is_shown_and_tried_again_at_once(tidings, door, publish):
    path = create(tidings, door.url)
    publish("story-one")
    door.post(1)
    tidings.patch(path, {}).expect(200)
    door.answers.put(Response(500))
    assert door.post(2) == ["story-one"]
    assert tidings.get(path).json["status"]["last_status"] == 500


def test_the_old_addresss_answer_does_not_hold_back_the_new_one(tidings, site, door, publish):
    path, new = create(tidings, door.url), Door(site)
    publish("story-one")
    door.post(1)
    tidings.patch(path, {"url": new.url}).expect(200)
    door.answers.put(Response(429, headers={"Retry-After": "3600"}))
    assert new.post(1) == ["story-one"]
    new.answers.put(Response(204))
