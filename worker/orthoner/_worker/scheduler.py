"""Time and threads, as the worker's loop sees them. A simulation supplies its own."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar

from orthoner._base.background import Background
from orthoner._base.wakeup import Wakeup

T = TypeVar("T")


class Scheduler(Protocol):
    def now(self) -> float:
        """Seconds, on a clock that never goes back."""

    def start(self, thread: str, call: Callable[[], T]) -> Future[T]:
        """Runs `call` beside the loop. A call still running on that thread is abandoned."""

    def wait(self, seconds: float) -> None:
        """Returns early if a call has ended or `wake` was called since the last wait."""

    def wake(self) -> None:
        """Safe on any thread."""

    def close(self) -> None:
        """Does not wait for running calls."""


class ThreadScheduler:
    """Keeps one thread of each name."""

    def __init__(self) -> None:
        self._threads: dict[str, Background] = defaultdict(Background)
        self._wakeup = Wakeup()

    def now(self) -> float:
        return time.monotonic()

    def start(self, thread: str, call: Callable[[], T]) -> Future[T]:
        job = self._threads[thread].start(call)
        job.add_done_callback(lambda _: self.wake())
        return job

    def wait(self, seconds: float) -> None:
        self._wakeup.wait(seconds)

    def wake(self) -> None:
        self._wakeup.wake()

    def close(self) -> None:
        for thread in self._threads.values():
            thread.close()
