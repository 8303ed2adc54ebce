"""The short form of `python -m tests.harness.simulation`."""

import logging

import pytest

from tests.harness.simulation.history import History, first_failure
from tests.harness.simulation.planted import planted


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.CRITICAL, "orthoner")


def test_every_guarantee_holds_whatever_goes_wrong():
    assert first_failure(range(300)) is None


@pytest.mark.parametrize("bug", ["commit-before-flush", "commit-past-unfinished"])
def test_a_commit_that_comes_too_early_is_caught(bug):
    with planted(bug):
        assert "is committed, and has no reply" in first_failure(range(20))


def test_a_seed_gives_the_same_history_again():
    def outcome():
        history = History(7)
        history.run()
        return history.now, [(each.place, each.value) for each in history.cluster.records("out")]

    assert outcome() == outcome()
    assert outcome()[1]
