"""keep-days removes the log's oldest part, and nothing that it removed comes back."""
import os

import pytest

from harness import run, wait_for

DAY = 86400
pytestmark = pytest.mark.settings(keep_days=30, search=False)


def let_pass(tidings, days):
    tidings.restart(advance=days * DAY)


def test_old_items_go_and_a_cursor_among_them_gets_410(tidings, site):
    source = site.feed(entries=[f"old {number}" for number in range(600)])
    feed = tidings.subscribe(source)
    old = tidings.items()
    let_pass(tidings, 20)
    source.add_entry("recent")
    tidings.refresh(feed)
    let_pass(tidings, 20)

    wait_for(lambda: tidings.feed(feed)["items"] == 1)
    assert tidings.titles() == tidings.titles(feed) == tidings.titles(after=old[-1]["cursor"]) == ["recent"]
    assert tidings.get("/v1/items", after=old[-2]["cursor"]).status == 410
    assert [item["title"] for item in tidings.get("/v1/items").json["items"]] == ["recent"]
    assert run("check", "--data", tidings.data).returncode == 0


def test_an_item_lasts_as_long_as_its_latest_event(tidings, site):
    source = site.feed(entries=["edited later", "left alone"])
    feed = tidings.subscribe(source)
    let_pass(tidings, 20)
    source.entries[-1].title = "edited"
    tidings.refresh(feed)
    let_pass(tidings, 20)
    wait_for(lambda: tidings.feed(feed)["items"] == 1)
    assert [(item["event"], item["title"]) for item in tidings.items(updates=True)] == [
        ("new", "edited"), ("updated", "edited")]
    assert run("check", "--data", tidings.data).returncode == 0

    let_pass(tidings, 20)
    wait_for(lambda: tidings.feed(feed)["items"] == 0)
    assert run("check", "--data", tidings.data).returncode == 0


def test_a_pruned_entry_does_not_return_while_it_is_listed_nor_for_a_year_after(tidings, site):
    source = site.feed(entries=["listed for ever", "leaves"])
    feed = tidings.subscribe(source)
    let_pass(tidings, 40)
    wait_for(lambda: tidings.feed(feed)["items"] == 0)
    for years in range(2):
        let_pass(tidings, 400)
        source.entries[-1].id = f"renamed after {years} years"
        tidings.refresh(feed)
    leaver = source.entries.pop(0)
    tidings.refresh(feed)

    let_pass(tidings, 360)
    tidings.refresh(feed)
    source.entries.append(leaver)
    tidings.refresh(feed)
    assert tidings.items(updates=True) == []
    assert run("check", "--data", tidings.data).returncode == 0


def test_an_identity_is_forgotten_once_the_entry_has_been_gone_for_over_a_year(tidings, site):
    source = site.feed(entries=["leaves"])
    feed = tidings.subscribe(source)
    leaver = source.entries.pop()
    let_pass(tidings, 40)
    wait_for(lambda: tidings.feed(feed)["items"] == 0)
    source.add_entry("pruned in the same step")
    tidings.refresh(feed)

    let_pass(tidings, 400)
    wait_for(lambda: tidings.feed(feed)["items"] == 0)
    source.entries.append(leaver)
    tidings.refresh(feed)
    assert tidings.titles() == ["leaves"]
    assert run("check", "--data", tidings.data).returncode == 0


def test_under_a_steady_load_the_file_stops_growing(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    sizes = []
    for month in range(8):
        source.entries.clear()
        for number in range(100):
            source.add_entry(f"{month}-{number}", content=os.urandom(10_000).hex())
        tidings.refresh(feed)
        let_pass(tidings, 31)
        wait_for(lambda: tidings.feed(feed)["items"] == 0)
        sizes.append((tidings.data / "data.mdb").stat().st_size)
    a_month = 100 * 10_000
    assert sizes[-1] - sizes[3] < a_month / 2


def test_pruned_entries_do_not_turn_new_signatures_into_edits(tidings, site):
    source = site.feed(entries="ABCD")
    feed = tidings.subscribe(source)
    let_pass(tidings, 40)
    wait_for(lambda: tidings.feed(feed)["items"] == 0)
    for title in "EFG":
        source.add_entry(title)
    for key in "ab":
        for entry in source.entries:
            entry.extra = f'<link rel="enclosure" href="https://cdn.example/{entry.title}.mp3?key={key}"/>'
        tidings.refresh(feed)
    assert [(item["event"], item["attachments"][0]["url"][-1]) for item in tidings.items(updates=True)] == [
        ("new", "b")] * 3
