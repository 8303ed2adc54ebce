"""Reloading lists in a long-running process: beside the work, also while idle, and on SIGHUP."""

import threading

from orthoner._base.wakeup import Wakeup
from orthoner._pipeline.pipeline import Pipeline
from orthoner._service.process import on_hangup

_POLL_SECONDS = 1.0


def watch_lists(pipeline: Pipeline) -> None:
    """For the main thread. A large list takes seconds to load, and tagging goes on meanwhile."""
    hangup = Wakeup()

    def watch() -> None:
        while True:
            is_forced = hangup.wait(_POLL_SECONDS)
            for each in pipeline.lists:
                each.refresh(is_forced)

    pipeline.refreshes_lists = False
    if pipeline.lists:
        on_hangup(hangup.wake)
        threading.Thread(target=watch, daemon=True).start()
