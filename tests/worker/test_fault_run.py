"""The short form of `python -m benchmarks.faults`."""

import pytest

from tests.harness.fault_run import fault_run
from tests.harness.faults import FAULTS, Plan

pytestmark = pytest.mark.usefixtures("java", "tagger")


def test_a_fault_of_each_kind_loses_nothing_on_three_brokers(linux, tmp_path):
    """The long form also kills brokers, sends slow records, and limits a stall's length."""
    faults = [*FAULTS, "freeze_transaction_coordinator"]
    faults = [each for each in faults if each not in ("broker_restart", "slow_record")]
    found = fault_run(Plan(faults, workers=1, rate=20, brokers=3, redacts=True), tmp_path)
    for each in found.values():
        assert each.inputs > 100
        assert each.faults == len(faults)
        assert (each.lost, each.reordered, each.wrong, each.leaked) == (0, 0, 0, 0)
    assert found["exactly-once"].duplicated == 0
    logs = "".join(each.read_text() for each in tmp_path.glob("exactly-once-*.log"))
    assert "The cluster has given this broker up" in logs


def test_committing_before_publishing_is_caught(kafka, tmp_path):
    plan = Plan(["sigkill"] * 2, ["at-least-once"], workers=1, commit_first=True, bootstrap=kafka)
    assert fault_run(plan, tmp_path)["at-least-once"].lost > 0
