"""Reloading lists in a long-running process: beside the work, also while idle, and on SIGHUP."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from orthoner._pipeline.pipeline import Pipeline
from orthoner._service.process import on_hangup

_POLL_SECONDS = 1.0


@contextmanager
def watching_lists(pipeline: Pipeline) -> Iterator[None]:
    """For the main thread. A large list takes seconds to load, and tagging goes on meanwhile."""
    hangups = queue.SimpleQueue[bool]()  # Unlike an event, it is safe in a signal handler.

    def watch() -> None:
        while True:
            try:
                if not (is_forced := hangups.get(timeout=_POLL_SECONDS)):
                    return
            except queue.Empty:
                is_forced = False
            for each in pipeline.lists:
                each.refresh(is_forced)

    on_hangup(lambda: hangups.put(True))
    pipeline.refreshes_lists = False
    if pipeline.lists:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        hangups.put(False)
