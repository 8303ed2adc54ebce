"""How a worker is doing. Its loop writes this, and other threads read it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from orthoner._pipeline.statistics import Statistics
from orthoner._transport.transport import Lag, Record

LATENCY_BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0)  # seconds


@dataclass
class Status:
    """`progressed_at` is when the loop last turned, by `time.monotonic`, or None before it runs."""

    progressed_at: float | None = None
    kafka_is_up: bool = False
    engine_is_up: bool = False
    counts: Counter[str] = field(default_factory=Counter)  # committed records, by `Reply.kind`
    lag: Lag = field(default_factory=dict)
    latency_counts: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_BOUNDS) + 1))
    latency_seconds: float = 0.0
    stages: Statistics = field(default_factory=Statistics)  # times publishing and committing

    def note_progress(self) -> None:
        self.progressed_at = time.monotonic()

    def note_latencies(self, records: Sequence[Record], now: float) -> None:
        """From each record's own timestamp, where it has one, to `now`."""
        stamps = np.array([record.timestamp for record in records], np.float64)
        seconds = (now - stamps[stamps > 0] / 1000).clip(min=0)
        counts = np.bincount(
            np.searchsorted(LATENCY_BOUNDS, seconds), minlength=len(LATENCY_BOUNDS) + 1
        )
        self.latency_counts = (counts + self.latency_counts).tolist()
        self.latency_seconds += float(seconds.sum())
