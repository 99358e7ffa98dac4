"""A few seeds of the model test. `scripts/torture model` plays many."""
import pytest

import model
from model import invariants

WITHOUT = ["redirect", "pass_days", "renew"]  # merges and retention do not hold yet


@pytest.mark.parametrize("seed", range(1, 7))
def test_one_server(tmp_path, seed):
    model.check_seed(seed, 100, tmp_path, without=WITHOUT)


def test_a_cluster(tmp_path):
    """A killed node's share of the feeds waits for seconds, so kills are left to the long trial."""
    model.check_seed(7, 60, tmp_path, nodes=3, without=[*WITHOUT, "kill"])


def test_a_failure_is_shortened_to_a_script_that_shows_it_again(tmp_path, monkeypatch):
    def nothing_is_edited(world, tenant):
        assert all(item["revision"] == 1 for item in tenant.listing)
    monkeypatch.setitem(invariants.INVARIANTS, "nothing_is_edited", nothing_is_edited)
    script = model.Script.parse("subscribe:ann:news:0 edit:bob:news:0 publish:bob:blog:0 fetch:ann:news:0")
    shortest = "subscribe:ann:news:0 edit:bob:news:0 fetch:ann:news:0"
    with pytest.raises(AssertionError, match=f"--script '{shortest}'"):
        model.check_script(script, tmp_path, shortens=True, patience=1)
