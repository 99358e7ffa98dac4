"""A clock that is wrong for a while does no lasting harm."""
from datetime import datetime
from time import time

import pytest

from harness import wait_for
from harness.program import environment

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400


def seconds_until(instant):
    return datetime.fromisoformat(instant).timestamp() - time()


@pytest.fixture
def make_shaky(make_tidings, tmp_path):
    """A server, and a function that sets its clock while it runs."""
    def set_clock(seconds):
        (tmp_path / "offset.new").write_text(f"{seconds:+d}")
        (tmp_path / "offset.new").replace(tmp_path / "offset")

    def make(**settings):
        set_clock(0)
        tidings = make_tidings(start=False, **settings)
        faked = {name: value for name, value in environment(clock=1).items()
                 if name == "LD_PRELOAD" or name.startswith("FAKETIME_")}
        tidings.env.update(faked, FAKETIME_TIMESTAMP_FILE=str(tmp_path / "offset"), FAKETIME_NO_CACHE="1")
        tidings.start()
        return tidings, set_clock
    return make


def test_a_jump_ahead_prunes_nothing_until_it_has_stood(make_shaky, site):
    tidings, set_clock = make_shaky(keep_days=7)
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    set_clock(YEAR)
    wait_for(lambda: "pruning waits" in tidings.log and seconds_until(tidings.feed(feed)["poll"]["last_at"]) > DAY)
    assert "tidings_clock_doubted 1" in tidings.get("/metrics").text
    set_clock(0)
    tidings.refresh(feed)
    wait_for(lambda: "pruning goes on" in tidings.log)
    assert tidings.titles(feed) == ["first"]
    assert seconds_until(tidings.feed(feed)["poll"]["next_at"]) < 5 * HOUR


def test_a_jump_that_stands_is_believed(make_shaky, site):
    tidings, set_clock = make_shaky(keep_days=7, clock_settle="1ms")
    feed = tidings.subscribe(site.feed(entries=["first"]))
    set_clock(YEAR)
    wait_for(lambda: "pruning waits" in tidings.log)
    wait_for(lambda: not tidings.titles(feed))


def test_an_item_from_the_future_does_not_block_retention(make_tidings, site):
    tidings = make_tidings(keep_days=7)
    source = site.feed(entries=["ahead"])
    tidings.restart(advance=YEAR)
    feed = tidings.subscribe(source)
    tidings.restart(advance=-YEAR)
    source.add_entry("later")
    tidings.refresh(feed)
    tidings.restart(advance=6 * DAY)
    source.add_entry("kept")
    tidings.refresh(feed)
    assert tidings.titles() == ["ahead", "later", "kept"]
    tidings.restart(advance=2 * DAY)
    wait_for(lambda: tidings.titles() == ["kept"])
