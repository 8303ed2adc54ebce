"""What a pipeline has done so far, as running totals. Other threads may copy them."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from orthoner._annotators.lists.state import ListState


@dataclass
class LanguageTotals:
    documents: int = 0
    words: int = 0
    unknown_words: int = 0
    scored_entities: int = 0  # the model's own, before any filter
    scores: float = 0.0


@dataclass
class Statistics:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by stage
    languages: dict[str, LanguageTotals] = field(
        default_factory=lambda: defaultdict(LanguageTotals)
    )
    entities: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # by label
    lists: dict[str, ListState] = field(default_factory=dict)  # by kind

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - began
