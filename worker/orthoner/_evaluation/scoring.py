"""Entity scores as additive counts."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from orthoner._data.corpora.labelled import Span


class Figures(TypedDict):
    precision: float
    recall: float
    f1: float
    support: int


def figures(gold: int, predicted: int, correct: int) -> Figures:
    return Figures(
        precision=correct / predicted if predicted else 0.0,
        recall=correct / gold if gold else 0.0,
        f1=2 * correct / (gold + predicted) if correct else 0.0,
        support=gold,
    )


@dataclass
class EntityCounts:
    """By label. A predicted span is correct if a gold span has its bounds and its label."""

    gold: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)

    def add(self, gold: Collection[Span], predicted: Collection[Span]) -> None:
        """The spans of one sentence."""
        self.gold.update(span.label for span in gold)
        self.predicted.update(span.label for span in predicted)
        self.correct.update(span.label for span in set(gold) & set(predicted))

    def figures(self, labels: Iterable[str]) -> Figures:
        """The micro average over `labels`."""
        chosen = set(labels)
        gold, predicted, correct = (
            sum(counts[label] for label in chosen)
            for counts in (self.gold, self.predicted, self.correct)
        )
        return figures(gold, predicted, correct)
