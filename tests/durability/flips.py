"""Flipped bits in a stopped server's store, and what its users see afterwards."""
import random
import re
import shutil
from http.client import HTTPException
from typing import Any

from harness import Site, Tidings, run

PAGE = 4096
QUESTIONS = ["/v1/items?after=0&updates=true&limit=1000", "/v1/items?feed=1&limit=1000",
             "/v1/items?subscriber=ann&limit=1000", "/v1/items?subscriber=bob&tag=news&limit=1000",
             "/v1/items?q=article&limit=1000", "/v1/feeds", "/v1/subscriptions?subscriber=ann",
             "/v1/subscriptions?subscriber=bob", "/v1/subscribers", "/v1/tokens", "/v1/domains"]


def fill(tidings: Tidings, site: Site, draw: random.Random) -> bytes:
    """Returns a backup. That has no free pages, where a flip would be wasted."""
    for number in range(4):
        feed = site.feed(f"/{number}")
        for serial in range(40):
            feed.add_entry(f"article {serial}", content=draw.randbytes(draw.choice([20] * 30 + [3000])).hex())
        followed = tidings.subscribe(feed, subscriber="ann")
        tidings.subscribe(feed, subscriber="bob", tags=["news"] * (number % 2))
        feed.entries[number].title = "an edited article"
        tidings.refresh(followed)
    tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ann"}).expect(201)
    backup = tidings.get("/v1/backup").body
    tidings.stop()
    return backup


def draw_bit(store: bytes, draw: random.Random) -> int:
    """Every fourth is at the start of a page, among LMDB's own numbers. None is in empty space."""
    while True:
        at = draw.randrange(len(store))
        if draw.random() < 0.25:
            at = at - at % PAGE + draw.randrange(160 if at < 2 * PAGE else 32)
        if any(store[max(at - 8, 0):at + 8]):
            return 8 * at + draw.randrange(8)


def restore(tidings: Tidings, store: bytes, bit: int | None = None) -> None:
    content = bytearray(store)
    if bit is not None:
        content[bit // 8] ^= 1 << bit % 8
    shutil.rmtree(tidings.data)
    tidings.data.mkdir()
    (tidings.data / "data.mdb").write_bytes(content)


def flip_in_place(tidings: Tidings, pattern: bytes) -> int:
    """Damages the last byte of each match in the store's file, and returns how many there were."""
    with (tidings.data / "data.mdb").open("r+b") as file:
        matches = list(re.finditer(pattern, file.read(), re.DOTALL))
        for match in matches:
            file.seek(match.end() - 1)
            file.write(bytes([match[0][-1] ^ 8]))
    return len(matches)


def body_of(item: dict[str, Any]) -> bytes:
    """A pattern for the start of a listed item's body: its key, its seal and the kind of its compression."""
    key = re.escape(bytes.fromhex(item["cursor"][:12].zfill(16)))
    return rb"\x08\0" + key + rb'.{6}(?:\x01\x28\xb5|[\0\x02].{0,3}"id")'


def answers(tidings: Tidings) -> list[Any]:
    """None stands for an error. The head is left out, since each start gives it a new epoch."""
    replies = [tidings.get(question) for question in QUESTIONS]
    return [None if reply.status >= 500 else {**reply.json, "head": None} for reply in replies]


def _lacks_only_items(answer: Any, right: Any) -> bool:
    return "items" in answer and all(item in right["items"] for item in answer["items"])


def judge(tidings: Tidings, right: list[Any]) -> str:
    """Checks the store and serves it. Returns what came of the damage, and fails if that misleads anyone."""
    is_reported = run("check", "--data", tidings.data).returncode != 0
    tidings.log_path.write_text("")
    try:
        tidings.start()
        given = answers(tidings)
        is_logged = "damaged record" in tidings.log
        tidings.kill()
    except (AssertionError, OSError, HTTPException):
        if tidings.process:
            tidings.process.kill()
            tidings.process.communicate()
            tidings.process = None
            tidings.disconnect()
        return "the server stops" if is_reported else "the server stops, though the check passes"
    if given == right:
        return "no answer changes"
    assert is_reported, "an answer has changed, and the check passes"
    changed = [(answer, was) for answer, was in zip(given, right) if answer not in (None, was)]
    assert is_logged or not changed, "an answer has changed, and the log says nothing"
    assert all(_lacks_only_items(*pair) for pair in changed), "an answer is wrong"
    return "an error" if None in given else "an item is left out"
