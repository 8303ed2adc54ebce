"""Bugs to plant in the worker, to show that the simulation and the fault run can fail."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from unittest.mock import patch

from orthoner._worker.flow import Flow
from orthoner._worker.stage import Work

Bug = Literal["none", "commit-before-flush", "commit-past-unfinished"]


@contextmanager
def planted(bug: Bug, gap_seconds: float = 0) -> Iterator[None]:
    """`gap_seconds` keeps an early commit ahead for long enough that a real kill falls between."""
    publish, commit = Flow._publish, Flow._commit

    def commit_then_publish(flow: Flow, works: list[Work]) -> None:
        commit(flow, works)
        time.sleep(gap_seconds)
        publish(flow, works)

    def commit_all_received(flow: Flow, works: list[Work]) -> None:
        commit(flow, flow._held())

    changes: dict[Bug, dict[str, Any]] = {
        "none": {"_commit": commit},
        # The usual commit goes, or it could wind back the next batch's early one.
        "commit-before-flush": {"_publish": commit_then_publish, "_commit": lambda *_: None},
        "commit-past-unfinished": {"_commit": commit_all_received},
    }
    with patch.multiple(Flow, **changes[bug]):
        yield
