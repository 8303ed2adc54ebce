"""How long tagging may take. docs/guarantees.md states the rule.

The clock is the tagging process's own: its CPU time, and the time for which it is blocked. A wait
for a CPU or for a server is not on it, so neither a busy machine nor an outage fails a record.
"""

from collections.abc import Sequence
from dataclasses import dataclass

TICK_SECONDS = 0.25
_BLOCKED_AFTER_TICKS = 4  # Even a starved process gets some CPU in a second.
# Both are about three times the cost of the densest records, in which each byte is a word.
_SECONDS_A_BYTE = 60e-6  # for all but the network
_WORDS_A_BYTE = 4
# A batch that passes its limit only loses time, as its records are then tried alone.
_BATCH_SHARE = 0.25


def time_limit(least_seconds: float, sizes: Sequence[int], words_per_second: float) -> float:
    """The seconds allowed for records of these sizes in bytes, and a model of this speed."""
    size = max([_BATCH_SHARE * sum(sizes), *sizes])
    return least_seconds + size * (_SECONDS_A_BYTE + _WORDS_A_BYTE / words_per_second)


@dataclass
class Clock:
    """The time that one call has taken."""

    limit: float
    seconds: float = 0.0
    _idle_ticks: int = 0

    def tick(self, cpu_seconds: float, waits_for_server: bool) -> None:
        """Takes what the process did in the last TICK_SECONDS."""
        self._idle_ticks = 0 if cpu_seconds or waits_for_server else self._idle_ticks + 1
        self.seconds += TICK_SECONDS if self._idle_ticks > _BLOCKED_AFTER_TICKS else cpu_seconds

    @property
    def is_over(self) -> bool:
        return self.seconds > self.limit
