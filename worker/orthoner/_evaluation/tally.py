"""Additive counts for each language and label. Their size does not grow with the documents."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Span, touched_tokens
from orthoner._evaluation.gold import Gold
from orthoner._evaluation.predictions import Prediction

# Documents fall into blocks by their id, and the bootstrap draws whole blocks.
BLOCKS = 1024
SCORE_BINS = 100
MAX_CELLS = 5000
NO_ENTITY = "O"
ERROR_KINDS = ("missed", "spurious", "boundary", "label")
GOLD, PREDICTED, CORRECT = range(3)


@dataclass
class Cell:
    entities: NDArray[np.int64] = field(default_factory=lambda: np.zeros((BLOCKS, 3), np.int64))
    tokens: NDArray[np.int64] = field(default_factory=lambda: np.zeros(3, np.int64))
    # For each bin of scores: predicted spans, correct ones, and the sum of their scores.
    bins: NDArray[np.float64] = field(default_factory=lambda: np.zeros((SCORE_BINS, 3)))
    errors: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Cell") -> "Cell":
        return Cell(
            self.entities + other.entities,
            self.tokens + other.tokens,
            self.bins + other.bins,
            self.errors + other.errors,
        )


class Tally:
    def __init__(self) -> None:
        self.cells: dict[tuple[str, str], Cell] = {}  # by language and label
        self.documents: Counter[str] = Counter()  # by language
        self.confusion: Counter[tuple[str, str]] = Counter()  # gold and predicted, at equal bounds

    def add(self, gold: Gold, prediction: Prediction) -> set[tuple[str, str]]:
        """Returns the document's errors, as kinds with their labels."""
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
        errors = list(_errors(expected, found))
        for kind, label in errors:
            self._cell(lang, label).errors[kind] += 1
        return set(errors)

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


def _errors(expected: Sequence[Span], found: Sequence[Span]) -> Iterator[tuple[str, str]]:
    """One for each gold span that was not found, and each found one that touches no gold."""
    guesses, bounds = set(found), {span[:2] for span in found}
    for span, is_touched in zip(expected, _overlapped(expected, found), strict=True):
        if span not in guesses:
            kind = "label" if span[:2] in bounds else "boundary" if is_touched else "missed"
            yield kind, span.label
    for span, is_touched in zip(found, _overlapped(found, expected), strict=True):
        if not is_touched:
            yield "spurious", span.label


def _overlapped(spans: Sequence[Span], others: Sequence[Span]) -> Iterator[bool]:
    starts, ends = [other.start for other in others], [other.end for other in others]
    return (each.start < each.end for each in (touched_tokens(s, starts, ends) for s in spans))
