"""Reloading lists in a long-running process: beside the work, also while idle, and on SIGHUP."""

import queue
import threading

from orthoner._pipeline.pipeline import Pipeline
from orthoner._service.process import on_hangup

_POLL_SECONDS = 1.0


def watch_lists(pipeline: Pipeline) -> None:
    """For the main thread. A large list takes seconds to load, and tagging goes on meanwhile."""
    hangups = queue.SimpleQueue[bool]()  # Unlike an event, it is safe in a signal handler.

    def watch() -> None:
        while True:
            try:
                is_forced = hangups.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                is_forced = False
            for each in pipeline.lists:
                each.refresh(is_forced)

    pipeline.refreshes_lists = False
    if pipeline.lists:
        on_hangup(lambda: hangups.put(True))
        threading.Thread(target=watch, daemon=True).start()
