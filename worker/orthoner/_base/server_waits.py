"""Marks the waits for a server. They end by their own time-outs, and are no record's fault.

The time limit of a record leaves them out. Any other long wait is taken for a stall.
"""

from collections.abc import Iterator
from contextlib import contextmanager

_waits: list[None] = []  # Unlike a counter, a list is safe to change from several threads.


@contextmanager
def waiting_for_server() -> Iterator[None]:
    """A `with` block or a decorator, on any thread."""
    _waits.append(None)
    try:
        yield
    finally:
        _waits.pop()


def is_waiting_for_server() -> bool:
    return bool(_waits)
