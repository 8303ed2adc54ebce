"""Ends a thread's wait early."""

import threading
from contextlib import suppress


class Wakeup:
    """An Event is not safe in a signal handler. And in Python 3.11, SimpleQueue.get never returns
    if its time runs out while the process is stalled inside the call.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lock.acquire()

    def wait(self, seconds: float) -> bool:
        """True, and at once, if `wake` was called since the last wait."""
        return self._lock.acquire(timeout=max(seconds, 0))

    def wake(self) -> None:
        """Safe on any thread, and in a signal handler."""
        with suppress(RuntimeError):  # It is awake already.
            self._lock.release()
