"""A chat's 400 loses only an item that is itself to blame."""
import pytest

from chatting import create, only, status_when
from harness import wait_for
from harness.chats import Slack, Telegram

pytestmark = pytest.mark.settings(webhook_retry_first="10m")


def titles(chat):
    return " ".join(chat.messages).split()


def waiting(tidings, path, lag):
    return status_when(tidings, path, lambda status: status["next_attempt_at"] and status["lag"] == lag)


def test_a_refused_item_takes_no_other_with_it(tidings, chat, publish):
    chat.refuses = lambda request: b"blocked" in request.body
    path = create(tidings, chat, template="{title}")
    blocked = publish("a", "blocked", "b", "c", "d")[1]
    status = status_when(tidings, path, lambda status: status["last_success_at"] and not status["lag"])
    assert (titles(chat), status["state"], status["skipped"]) == (["a", "b", "c", "d"], "ok", 1)
    [item] = tidings.items(q="title:blocked")
    assert status["last_skipped"].items() >= {"key": item["key"], "title": "blocked", "url": blocked.link,
                                              "error": "the endpoint answered 400: refused"}.items()
    assert "tidings_webhook_skipped_total 1\n" in tidings.get("/metrics").text

    tidings.delete(f"/v1/feeds/{item['feed']}").expect(204)
    status_when(tidings, path, lambda status: status["last_skipped"]["title"] is None)


def test_items_are_skipped_only_once_a_later_one_is_accepted(tidings, chat, publish):
    chat.refuses = lambda request: b"blocked" in request.body
    path = create(tidings, chat, template="{title}", q="-other")
    publish("blocked1", "blocked2")
    status = waiting(tidings, path, 2)
    assert (status["state"], status["skipped"], status["last_skipped"]) == ("failing", 0, None)
    publish("other")
    tidings.restart()
    publish("taken")
    status = status_when(tidings, path, lambda status: not status["lag"])
    assert (titles(chat), status["state"], status["skipped"]) == (["taken"], "ok", 2)


@only(Telegram)
def test_a_chat_that_refuses_everything_gets_it_all_at_its_new_address(tidings, chat, publish):
    chat.refuses = lambda request: request.query["chat_id"] == "-5"
    path = create(tidings, chat, template="{title}", url=chat.url.replace("-1001", "-5"))
    publish("a")
    waiting(tidings, path, 1)
    publish("b")
    wait_for(lambda: len(chat.requests) == 3)
    assert waiting(tidings, path, 2)["state"] == "failing"
    assert "tidings_webhooks_failing 1\n" in tidings.get("/metrics").text
    tidings.patch(path, {"url": chat.url}).expect(200)
    assert status_when(tidings, path, lambda status: not status["lag"])["skipped"] == 0
    assert chat.messages == ["a\n\nb"]


@only(Slack)
@pytest.mark.parametrize("refusals", [1, 2, 3])
def test_a_chat_that_recovers_at_any_moment_loses_nothing(tidings, chat, publish, refusals):
    chat.refuses = lambda request: len(chat.requests) <= refusals
    path = create(tidings, chat, template="{title}")
    publish("a", "b", "c")
    status = status_when(tidings, path, lambda status: status["last_success_at"] and not status["lag"])
    assert (sorted(titles(chat)), status["skipped"]) == (["a", "b", "c"], 0)


def test_an_item_that_is_to_blame_does_not_hold_back_one_that_was_not(tidings, chat, publish):
    chat.refuses = lambda request: True
    path = create(tidings, chat, template="{title}")
    publish("blocked", "fine")
    waiting(tidings, path, 2)
    chat.refuses = lambda request: b"blocked" in request.body
    tidings.restart(advance=3600)
    assert status_when(tidings, path, lambda status: not status["lag"])["skipped"] == 1
    assert titles(chat) == ["fine"]


@pytest.mark.settings(keep_days=30, keep_latest=0)
def test_retention_takes_the_title_and_link_with_the_item(tidings, chat, publish):
    chat.refuses = lambda request: b"blocked" in request.body
    path = create(tidings, chat, template="{title}")
    publish("blocked", "fine")
    status_when(tidings, path, lambda status: status["skipped"] and not status["lag"])
    tidings.restart(advance=29 * 86400)
    assert tidings.get(path).json["status"]["last_skipped"]["title"] == "blocked"
    tidings.restart(advance=2 * 86400)
    status = status_when(tidings, path, lambda status: status["last_skipped"]["title"] is None)
    assert status["last_skipped"]["url"] is None
