"""What the tests of chats share, besides the fixtures `chat` and `publish`."""
import pytest

from harness import wait_for
from harness.chats import CHATS

every_chat = pytest.mark.parametrize("chat", CHATS, indirect=True)


def only(*chats):
    return pytest.mark.parametrize("chat", chats, indirect=True)


def create(tidings, chat, **fields):
    return "/v1/webhooks/" + tidings.post("/v1/webhooks", {**chat.webhook, **fields}).expect(201)["id"]


def status_when(tidings, path, condition):
    return wait_for(lambda: status if condition(status := tidings.get(path).expect(200)["status"]) else None)
