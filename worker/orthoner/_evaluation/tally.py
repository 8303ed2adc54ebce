"""Additive counts for each language and label. Their size does not grow with the documents."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Span, touched_tokens
from orthoner._evaluation.errors import Mismatch, mismatches
from orthoner._evaluation.gold import Gold
from orthoner._evaluation.predictions import Prediction

# Documents fall into blocks by their id, and the bootstrap draws whole blocks.
BLOCKS = 1024
SCORE_BINS = 100
MAX_CELLS = 5000
NO_ENTITY = "O"
GOLD, PREDICTED, CORRECT = range(3)


@dataclass
class Cell:
    entities: NDArray[np.int64] = field(default_factory=lambda: np.zeros((BLOCKS, 3), np.int64))
    tokens: NDArray[np.int64] = field(default_factory=lambda: np.zeros(3, np.int64))
    # For each bin of scores: predicted spans, correct ones, and the sum of their scores.
    bins: NDArray[np.float64] = field(default_factory=lambda: np.zeros((SCORE_BINS, 3)))
    mismatches: Counter[Mismatch] = field(default_factory=Counter)

    def __add__(self, other: "Cell") -> "Cell":
        return Cell(
            self.entities + other.entities,
            self.tokens + other.tokens,
            self.bins + other.bins,
            self.mismatches + other.mismatches,
        )


class Tally:
    def __init__(self) -> None:
        self.cells: dict[tuple[str, str], Cell] = {}  # by language and label
        self.documents: Counter[str] = Counter()  # by language
        self.confusion: Counter[tuple[str, str]] = Counter()  # gold and predicted, at equal bounds

    def add(self, gold: Gold, prediction: Prediction) -> frozenset[str]:
        """Returns the labels in which the prediction is wrong."""
        lang = prediction.lang
        block = crc32(str(gold.document.id).encode()) % BLOCKS
        self.documents[lang] += 1
        expected, found = gold.in_units(gold.spans), gold.in_units(prediction.spans)
        unmatched = set(expected)
        for span in expected:
            self._cell(lang, span.label).entities[block, GOLD] += 1
        for span, score in zip(found, prediction.scores, strict=True):
            is_correct = span in unmatched
            unmatched.discard(span)
            cell = self._cell(lang, span.label)
            cell.entities[block] += (0, 1, is_correct)
            cell.bins[min(int(round(score * SCORE_BINS, 6)), SCORE_BINS - 1)] += (
                1,
                is_correct,
                score,
            )
        if expected or found:
            self._add_tokens(lang, gold, prediction.spans)
            self._add_confusion(expected, found)
        wrong = list(mismatches(expected, found))
        for each in wrong:
            self._cell(lang, each.label).mismatches[each] += 1
        return frozenset(each.label for each in wrong)

    def total(self, labels: Collection[str], lang: str | None = None) -> Cell:
        chosen = (c for key, c in self.cells.items() if key[1] in labels and lang in (None, key[0]))
        return sum(chosen, Cell())

    def gold_labels(self) -> set[str]:
        return {label for (_, label), cell in self.cells.items() if cell.entities[:, GOLD].any()}

    def _cell(self, lang: str, label: str) -> Cell:
        if (lang, label) not in self.cells:
            if len(self.cells) >= MAX_CELLS:
                raise SetupError(
                    f"There are over {MAX_CELLS:,} pairs of a language and a label. "
                    "Check that the labels are types such as LOC, and not names."
                )
            self.cells[lang, label] = Cell()
        return self.cells[lang, label]

    def _add_tokens(self, lang: str, gold: Gold, predicted: Sequence[Span]) -> None:
        edges = gold.token_edges()
        expected, found = (
            {
                token: span.label
                for span in spans
                for token in range(*touched_tokens(span, *edges)[:2])
            }
            for spans in (gold.spans, predicted)
        )
        correct = [label for token, label in found.items() if expected.get(token) == label]
        for column, labels in enumerate((expected.values(), found.values(), correct)):
            for label, count in Counter(labels).items():
                self._cell(lang, label).tokens[column] += count

    def _add_confusion(self, expected: Sequence[Span], found: Sequence[Span]) -> None:
        truth, guess = ({span[:2]: span.label for span in spans} for spans in (expected, found))
        for bounds in truth.keys() | guess.keys():
            self.confusion[truth.get(bounds, NO_ENTITY), guess.get(bounds, NO_ENTITY)] += 1
