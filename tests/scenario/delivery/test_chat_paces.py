"""Webhooks share the pace of their channel and of their host."""
import threading

import pytest

from chatting import create, only, status_when
from harness import Response, wait_for
from harness.chats import Discord, Slack


@only(Slack)
def test_webhooks_at_one_address_share_its_pace(tidings, chat, publish):
    for name in "abc":
        create(tidings, chat, template=name)
    publish("news")
    wait_for(lambda: sorted(chat.messages) == ["a", "b", "c"])


@only(Discord)
def test_addresses_of_one_channel_share_its_pace_once_discord_has_named_it(tidings, chat, publish):
    for webhook in range(3):
        create(tidings, chat, url=chat.address(7, webhook))
    publish("first")
    wait_for(lambda: len(chat.messages) == 3)
    publish("second")
    wait_for(lambda: len(chat.messages) == 6)
    fourth, fifth, sixth = (request.started for request in chat.requests[3:])
    assert fifth - fourth > 0.99 and sixth - fifth > 0.99


@only(Discord)
def test_many_channels_stay_under_the_limit_of_the_host(tidings, chat, publish):
    for channel in range(1, 81):
        create(tidings, chat, url=chat.address(channel))
    publish("news")
    wait_for(lambda: len(chat.requests) == 80)
    assert chat.requests[-1].started - chat.requests[0].started > 1.5


@only(Discord)
@pytest.mark.parametrize("headers", [{"X-RateLimit-Global": "true"}, {}])
def test_only_a_global_429_holds_other_channels(tidings, chat, publish, headers):
    chat.answers = [Response(429, '{"retry_after": 600}', headers)]
    first = create(tidings, chat, url=chat.address(1), q="first")
    create(tidings, chat, url=chat.address(2), q="second")
    witness = create(tidings, chat, url=chat.address(3).replace("127.0.0.1", "localhost"), q="third")
    publish("first")
    status_when(tidings, first, lambda status: status["failures"])
    publish("second")
    publish("third")
    status_when(tidings, witness, lambda status: status["last_success_at"])
    wait_for(lambda: len(chat.messages) == (1 if headers else 2))
    assert any("second" in message for message in chat.messages) == (not headers)


@only(Discord)
def test_a_spent_rate_limit_holds_the_next_message(tidings, chat, publish):
    chat.answers = [Response(200, "{}", {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "1.6"})]
    create(tidings, chat)
    publish("first")
    wait_for(lambda: chat.requests)
    publish("second")
    wait_for(lambda: chat.messages)
    assert chat.requests[1].started - chat.requests[0].finished >= 1.6


def test_a_domains_rate_applies(tidings, make_site, publish):
    endpoint = make_site("127.0.0.2")
    tidings.put("/v1/domains/127.0.0.2", {"rate": 5}).expect(200, 201)
    for _ in range(8):
        tidings.post("/v1/webhooks", {"url": endpoint.route("/hook", Response(204))}).expect(201)
    publish("news")
    wait_for(lambda: len(endpoint.requests) == 8)
    assert endpoint.requests[-1].started - endpoint.requests[0].started > 1


@pytest.mark.settings(webhook_concurrency=4)
def test_a_domains_connections_apply_and_hold_up_no_other_host(tidings, site, make_site, publish):
    endpoint, answering = make_site("127.0.0.2"), threading.Event()
    slow = endpoint.route("/hook", lambda request: answering.wait(30) and Response(204))
    tidings.put("/v1/domains/127.0.0.2", {"connections": 1}).expect(200, 201)
    for url in [slow] * 6 + [site.route("/hook", Response(204))]:
        tidings.post("/v1/webhooks", {"url": url}).expect(201)
    publish("news")
    wait_for(lambda: site.requests_to("/hook") and endpoint.requests)
    answering.set()
    wait_for(lambda: len(endpoint.requests) == 6)
    assert all(one.finished <= other.started for one, other in zip(endpoint.requests, endpoint.requests[1:]))
