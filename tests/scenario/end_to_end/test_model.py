"""A few seeds of the model test. `scripts/torture model` plays many."""
import pytest

import model
from model import invariants


@pytest.mark.parametrize("seed", range(1, 7))
def test_one_server(tmp_path, seed):
    model.check_seed(seed, 100, tmp_path)


@pytest.mark.parametrize("script", [
    "subscribe:cyd:news:1 retract:ann:news:1 subscribe:bob:news:0 fetch:bob:news:0"
    + " publish:ann:news:2" * 5 + " redirect:ann:news:0",
    "subscribe:ann:news:4 subscribe:bob:news:3 redirect:ann:news:1 redirect:cyd:news:3 redirect:ann:news:0"
    " publish:cyd:news:3 come_back:cyd:news:5 push:cyd:news:4+come_back:ann:news:4 edit:ann:news:0"
    " redirect:ann:news:2+come_back:cyd:news:1",
], ids=["a tombstone before its entry, and then a merge", "the target edits an item that it has lent"])
def test_a_script_that_found_a_fault(tmp_path, script):
    model.check_script(model.Script.parse(script), tmp_path)


def test_a_subscriber_is_removed_during_a_merge_and_comes_back(tmp_path):
    model.check_script(model.Script.parse(
        "keep_days=5 subscribe:ann:news:0 subscribe:bob:news:1 subscribe:ann:private:0 publish:ann:news:0"
        " redirect:bob:news:0+remove_subscriber:ann:news:0 kill:ann:news:0 subscribe:ann:news:0"
        " subscribe:ann:private:0 renew:ann:news:0 remove_subscriber:ann:private:0"
        " purge:ann:news:0"), tmp_path)


def test_items_are_damaged_around_edits_and_a_merge(tmp_path):
    model.check_script(model.Script.parse(
        "subscribe:ann:news:0 subscribe:bob:news:1 damage:ann:news:0 edit:ann:news:0 damage:bob:news:1"
        " redirect:ann:news:0 publish:ann:news:0 fetch:ann:news:0 damage:ann:news:0 retag:bob:news:0"
        " damage:bob:news:2"), tmp_path)


def test_a_cluster(tmp_path):
    """A killed node's share of the feeds waits for seconds, so kills are left to the long trial."""
    model.check_seed(7, 60, tmp_path, nodes=3, without=["kill"])


def test_a_failure_is_shortened_to_a_script_that_shows_it_again(tmp_path, monkeypatch):
    def nothing_is_edited(world, tenant):
        assert all(item["revision"] == 1 for item in tenant.listing)
    monkeypatch.setitem(invariants.INVARIANTS, "nothing_is_edited", nothing_is_edited)
    script = model.Script.parse("subscribe:ann:news:0 edit:bob:news:0 publish:bob:blog:0 fetch:ann:news:0")
    shortest = "subscribe:ann:news:0 edit:bob:news:0 fetch:ann:news:0"
    with pytest.raises(AssertionError, match=f"--script '{shortest}'"):
        model.check_script(script, tmp_path, shortens=True, patience=1)
