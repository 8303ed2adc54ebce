"""How long tagging may take. docs/guarantees.md states the rule.

It is the tagging process's own time that counts, so a busy machine or a slow server does not use
it up: its CPU time, and apart from that the time for which it is blocked and uses no CPU at all.
"""

from dataclasses import dataclass
from typing import Self

from orthoner._messages.settings import MessageSettings
from orthoner._model.settings import ModelSettings

TICK_SECONDS = 0.25
_BLOCKED_AFTER_TICKS = 4  # Even a starved process gets some CPU in a second.
# Both are several times the cost of the densest text, in which each byte is a word.
_SECONDS_A_BYTE = 20e-6  # for all but the network
_WORDS_A_BYTE = 4
_LEAST_REQUEST_BYTES = 2000  # of text, for each wait on Triton
_REGISTRY_SECONDS = 60.0


@dataclass
class Budget:
    """The time that one call may take, and what it has taken."""

    most_cpu: float
    most_blocked: float
    cpu: float = 0.0
    blocked: float = 0.0
    _idle_ticks: int = 0

    def tick(self, cpu_seconds: float) -> str | None:
        """Takes the CPU time used in the last tick. Gives the cause once a limit is passed."""
        self.cpu += cpu_seconds
        self._idle_ticks = 0 if cpu_seconds else self._idle_ticks + 1
        if self._idle_ticks > _BLOCKED_AFTER_TICKS:
            self.blocked += TICK_SECONDS
        if self.cpu > self.most_cpu:
            return f"took over its time limit of {self.most_cpu:.1f} s of CPU"
        if self.blocked > self.most_blocked:
            return f"was blocked for over its time limit of {self.most_blocked:.1f} s"
        return None


@dataclass(frozen=True)
class TimeLimit:
    """`seconds` is for an empty record. The others are time-outs, and 0 without that server."""

    seconds: float
    triton_seconds: float = 0.0
    registry_seconds: float = 0.0

    @classmethod
    def of(cls, seconds: float, model: ModelSettings, messages: MessageSettings) -> Self:
        triton_seconds = model.triton_timeout if model.triton else 0.0
        return cls(seconds, triton_seconds, _REGISTRY_SECONDS if messages.registry_url else 0.0)

    def budget(self, size: int, words_per_second: float) -> Budget:
        """For this many bytes of records, and a model that reads at this rate."""
        cpu = self.seconds + size * (_SECONDS_A_BYTE + _WORDS_A_BYTE / words_per_second)
        requests = 2 + size // _LEAST_REQUEST_BYTES  # One is the probe.
        return Budget(cpu, cpu + requests * self.triton_seconds + self.registry_seconds)
