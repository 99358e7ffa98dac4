"""No document takes the server down, and one that does all the same cannot keep it down."""
import gzip
import json
import threading
from datetime import datetime
from pathlib import Path

import pytest

from bench import probes
from durability.checks import check_store
from durability.trials.document_memory import noise, rss
from harness import Response, wait_for
from parsing import parse, repairs


def is_spilling(tidings):
    maps = Path(f"/proc/{tidings.pid}/maps").read_text().splitlines()
    return any(str(tidings.data) in line and "rw-s" in line and "(deleted)" in line for line in maps)


def follow(tidings, url):
    return tidings.subscription(url, wait=False)["feed"]


@pytest.mark.settings(parse_memory="1MiB", search=False)
def test_entries_past_the_budget_go_to_files_and_are_stored_whole(tidings, site):
    feed = follow(tidings, site.route("/large", Response(200, rss(9000, "text"))))
    wait_for(lambda: is_spilling(tidings))
    wait_for(lambda: tidings.feed(feed)["poll"]["last_at"] and not is_spilling(tidings))
    assert sorted(tidings.titles(feed)) == sorted(f"t {number}" for number in range(9000))
    check_store(tidings)


def test_a_huge_entry_is_stored_edited_and_indexed_whole(tidings, site):
    """It is large enough to be decompressed, parsed, compared and indexed in files."""
    feed = tidings.subscribe(site.route("/large", Response(200, rss(0, ""))))
    for word in "first", "second":
        text = f"{noise(6_500_000)} {word}"
        site.route("/large", Response(200, gzip.compress(rss(1, text), 1)))
        tidings.refresh(feed)
        assert [item["content_html"] == f"{text} 0" for item in tidings.items(feed)] == [True]
        wait_for(lambda: not probes.index_lag(tidings))
        found = [q for q in ("first", "second") if tidings.get("/v1/items", q=f'"{q} 0"').json["items"]]
        assert found == [word]
    wait_for(lambda: not is_spilling(tidings))
    check_store(tidings)


@pytest.mark.parametrize("is_ascii", [True, False])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_long_json_string_is_read_as_a_short_one_is(is_ascii, is_damaged):
    """It is decoded in parts, which must not end inside a character or an escape."""
    def read(count):
        text = "".join(f'{"a" * (n % 7)}\N{GRINNING FACE}é\\u"\N{GRINNING FACE}\t.' for n in range(count))
        items = [{"id": 1, "content_text": text, "tags": ["a"], "_x": {"y": None}}]
        feed = {"version": "https://jsonfeed.org/version/1.1", "items": items}
        body = json.dumps(feed, ensure_ascii=is_ascii)
        return parse(body.replace("\\t", "\t") if is_damaged else body, "--extensions")

    short, long = read(7), read(7 * 12_000)
    assert repairs(long) == repairs(short) and bool(repairs(short)) == is_damaged
    is_whole = long["items"][0].pop("content_html") == short["items"][0].pop("content_html") * 12_000
    assert is_whole and long["items"] == short["items"]


@pytest.mark.settings(parse_memory="1MiB", search=False)
def test_a_poll_that_was_read_at_two_crashes_fails_and_backs_off(tidings, site):
    feed = follow(tidings, site.route("/large", Response(200, rss(100_000, "text"))))
    for _ in range(2):
        wait_for(lambda: is_spilling(tidings))
        tidings.kill()
        tidings.start()
    wait_for(lambda: tidings.feed(feed)["poll"]["last_at"])
    failed = tidings.feed(feed)
    poll = failed["poll"]
    assert "crashed twice in a row" in poll["last_error"] and "more memory" in failed["why"]
    assert len(site.requests) == 2
    wait = datetime.fromisoformat(poll["next_at"]) - datetime.fromisoformat(poll["last_at"])
    assert wait.total_seconds() >= 7200

    site.route("/large", Response(200, rss(1, "text")))
    assert not tidings.refresh(feed)["poll"]["last_error"]


def test_kills_do_not_count_against_a_poll_that_waits_for_its_site(tidings, site):
    answering = threading.Event()

    def answer_late(request):
        answering.wait(60)
        return Response(200, rss(1, "text"))

    feed = follow(tidings, site.route("/slow", answer_late))
    for asked in 1, 2, 3:
        wait_for(lambda: len(site.requests) == asked)
        tidings.kill()
        tidings.start()
    answering.set()
    assert wait_for(lambda: tidings.titles(feed)) == ["t 0"]
