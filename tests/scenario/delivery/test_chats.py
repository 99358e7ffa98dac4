"""Webhooks that post to chats, against stand-ins that enforce each service's rules."""
import re
from datetime import datetime

import pytest

from chatting import create, every_chat, status_when
from harness import Response, wait_for
from harness.chats import SECRET, Discord, Matrix, Ntfy

DAY = 86400


def wait_of(status):
    next_at, last_at = (datetime.fromisoformat(status[name])
                        for name in ("next_attempt_at", "last_attempt_at"))
    return (next_at - last_at).total_seconds()


@every_chat
def test_a_feeds_text_stays_text(tidings, chat, publish):
    create(tidings, chat)
    title = "<!channel> <@U1> @everyone @room *bold* _it_ `code` [a](b) ||x|| AT&T \\ {url} 東京"
    [entry] = publish(title, link="https://example.org/@ann/a_b_c?x=1&y=2")
    assert wait_for(lambda: chat.messages) == [f"The Times: {title}\n{entry.link}"]
    assert not chat.pinged


@every_chat
def test_a_burst_becomes_a_few_messages_within_size_and_pace(tidings, chat, publish):
    create(tidings, chat)
    entries = publish(*(f"😀 {number}" for number in range(100)))
    wait_for(lambda: entries[-1].link in "".join(chat.messages))
    assert re.findall(r"http\S+", "\n".join(chat.messages)) == [entry.link for entry in entries]
    assert len(chat.messages) <= 5


@every_chat
def test_a_long_title_is_shortened_and_the_link_is_whole(tidings, chat, publish):
    create(tidings, chat, template="{title} {title} {url}")
    [entry] = publish("😀&*" * 5000, link="https://example.org/" + "a" * 1500)
    [message] = wait_for(lambda: chat.messages)
    assert message.startswith("😀&*😀") and message.endswith(f"… {entry.link}")


@pytest.mark.parametrize("chat", [Discord], indirect=True)
def test_a_link_that_cannot_fit_is_left_out_and_a_blank_template_falls_back(tidings, chat, publish):
    create(tidings, chat, template="{author}")
    publish("A title", link="https://example.org/" + "a" * 3000)
    assert wait_for(lambda: chat.messages) == ["The Times: A title"]


def test_a_template_and_an_item_without_a_title(tidings, chat, publish):
    create(tidings, chat, template="{author} in {feed_title}: {title} ({summary})")
    publish(None, content="<p>Only <b>words</b></p>", extra="<author><name>Ann</name></author>")
    assert wait_for(lambda: chat.messages) == ["Ann in The Times: Only words (Only words)"]


@every_chat
@pytest.mark.settings(webhook_retry_first="10ms")
def test_it_waits_as_the_chat_asks(tidings, chat, publish):
    chat.answers = [chat.too_many(600)]
    path = create(tidings, chat)
    publish("patient")
    status = status_when(tidings, path, lambda status: status["failures"])
    assert 0 <= wait_of(status) - (5 if isinstance(chat, Ntfy) else 599) <= 2
    tidings.restart(advance=601)
    assert "patient" in wait_for(lambda: chat.messages)[0]


@every_chat
@pytest.mark.settings(log_level="debug")
def test_a_chat_that_is_gone_keeps_its_place_and_its_address_stays_secret(tidings, chat, publish):
    echo = Response(404, f"Cannot POST {chat.path} with {SECRET}: channel_not_found")
    chat.answers = [echo, echo]
    created = tidings.post("/v1/webhooks", chat.webhook)
    path = f"/v1/webhooks/{created.expect(201)['id']}"
    publish("kept")
    status = status_when(tidings, path, lambda status: status["failures"])
    assert (status["state"], wait_of(status)) == ("gone", DAY) and "channel_not_found" in status["last_error"]

    shown = [created, tidings.post(f"{path}/test"),
             tidings.patch(path, {"paused": True, "format": "tidings"}),
             tidings.get("/v1/webhooks"), tidings.patch(path, {"url": created.json["url"]}),
             tidings.patch(path, {"url": chat.url.replace("http", "htp")})]
    assert [reply.status for reply in shown] == [201, 200, 200, 200, 400, 400]
    tidings.patch(path, {"paused": False, "format": chat.format}).expect(200)
    assert "kept" in wait_for(lambda: chat.messages)[0]
    assert status_when(tidings, path, lambda status: not status["lag"])["state"] == "ok"
    assert SECRET not in "".join(reply.text for reply in shown) + tidings.log


@pytest.mark.parametrize("chat", [Matrix], indirect=True)
def test_a_retry_has_the_same_transaction_id_unless_the_template_has_changed(tidings, chat, publish):
    chat.answers = [Response(502, headers={"Retry-After": "600"})] * 2
    path = create(tidings, chat)
    publish("once")
    for failures, change in (1, {}), (2, {"template": "{title}!"}):
        status_when(tidings, path, lambda status: status["failures"] == failures)
        tidings.patch(path, change).expect(200)
    assert wait_for(lambda: chat.messages) == ["once!"]
    assert chat.requests[0].path == chat.requests[1].path != chat.requests[2].path


@pytest.mark.parametrize("chat", [Matrix], indirect=True)
def test_a_digest_gathers_and_keeps_its_time_across_restarts(tidings, chat, publish):
    path = create(tidings, chat, every=3600, template="{title}")
    due = tidings.get(path).json["status"]["next_digest_at"]
    publish("a")
    tidings.restart(advance=1800)
    publish(*map(str, range(150)))
    assert tidings.get(path).json["status"]["next_digest_at"] == due and not chat.requests

    tidings.restart(advance=1801)
    assert wait_for(lambda: chat.messages)[0].split() == ["a", *map(str, range(150))]
    publish("later")
    tidings.restart(advance=1800)
    assert status_when(tidings, path, lambda status: status["lag"] == 1) and len(chat.requests) == 1
    tidings.restart(advance=1800)
    assert wait_for(lambda: chat.messages[1:]) == ["later"]


def test_the_pace_holds_across_a_restart(tidings, chat, publish):
    path = create(tidings, chat, template="{title}")
    publish("one")
    status_when(tidings, path, lambda status: status["last_success_at"])
    publish("two")
    tidings.restart()
    assert wait_for(lambda: chat.messages[1:]) == ["two"]


def test_a_digest_comes_by_itself(tidings, chat, publish):
    create(tidings, chat, every=1)
    publish("soon")
    assert "soon" in wait_for(lambda: chat.messages)[0]


def test_an_edit_says_that_it_is_one(tidings, chat, publish, hub):
    [entry] = publish("wrong")
    create(tidings, chat, updates=True, template="{title}")
    entry.title, entry.updated = "right", entry.published + 60
    hub.publish(entry).expect(204)
    assert wait_for(lambda: chat.messages) == ["Updated: right"]


@every_chat
def test_a_test_message_reaches_the_chat(tidings, chat):
    answer = tidings.post(create(tidings, chat) + "/test").expect(200)
    taken = chat.accept(chat.requests[0])
    assert answer == {"status": taken.status, "body": taken.body, "error": None}
    assert "A test from tidings" in chat.messages[0]


def test_a_chat_that_cannot_work_is_refused_by_name(tidings, chat):
    for fields, named in [({"format": "irc"}, "slack"), ({"template": "{link}"}, "{link}"),
                          ({"format": None, "template": "{title}"}, "chats"), ({"every": 0}, "every"),
                          ({"format": "telegram"}, "chat_id"), ({"format": "matrix"}, "m.room.message"),
                          ({"format": "ntfy", "url": chat.origin}, "TOPIC"),
                          ({"format": "telegram", "url": f"{chat.url}/sendMessage?parse_mode=HTML&chat_id=1"},
                           "parse_mode")]:
        assert named in tidings.post("/v1/webhooks", {**chat.webhook, **fields}).expect(400)["detail"]
    assert "chat_id" in tidings.patch(create(tidings, chat), {"format": "telegram"}).expect(400)["detail"]
