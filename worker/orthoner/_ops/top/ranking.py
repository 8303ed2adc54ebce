"""The rows with the most mentions or documents, in all or in each group of documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Literal

import msgspec
import numpy as np

from orthoner._base.arrays import Ints
from orthoner._ops.top.counts import SAMPLES, Counts, Form
from orthoner._ops.top.merging import rows_of, shown_form
from orthoner._ops.top.translations import with_translations_joined

TOP_FORMAT = 1

Measure = Literal["mentions", "documents"]


class Ranked(msgspec.Struct, omit_defaults=True):
    """`forms` counts the row's mentions by their text, in all groups. `samples` are ids."""

    name: str
    label: str
    id: str | None
    mentions: int
    documents: int
    group: str | None = None
    forms: dict[str, int] | None = None
    samples: list[str | int] | None = None


class TopReport(msgspec.Struct):
    """`documents` counts all results, and `mentions` those of all rows with a chosen label."""

    format: int
    documents: int
    mentions: int
    entities: list[Ranked]


class Ranking:
    def __init__(
        self, counts: Counts, labels: Sequence[str], measure: Measure, merges: bool = True
    ) -> None:
        """Takes the rows whose commonest label is among `labels`, or without any, all."""
        self._counts, self.measure, self._forms = counts, measure, list(counts.forms)
        self.groups, self.times = counts.of_documents()
        documents, forms, mentions = counts.entries()
        size = len(self._forms)
        self._form_mentions = np.bincount(forms, mentions, size).astype(np.int64)
        rows = rows_of(self._forms, np.bincount(forms, minlength=size).tolist(), merges)
        if merges:
            rows = with_translations_joined(self._forms, rows, documents, forms)
        self._row_of_form = rows = np.unique(rows, return_inverse=True)[1]
        self._forms_by_row = np.argsort(rows, kind="stable")
        self._row_starts = np.append(0, np.bincount(rows).cumsum())
        self._labels, wanted = self._commonest_labels(), {each.casefold() for each in labels}
        is_wanted = np.array([not wanted or e.casefold() in wanted for e in self._labels], bool)
        own = is_wanted[rows[forms]]
        # A document counts once for a row, however many of its forms it has.
        summed = _summed(documents[own], rows[forms[own]], mentions[own])
        self._documents, self._rows, self._mentions, _ = summed
        self._shown = cache(lambda row: shown_form(self._forms_of(row)))

    def notes(self) -> Iterator[str]:
        if self._labels and not len(self._rows):
            yield f"No entity has such a label. These occur: {sorted({*self._labels})[:30]}."
        elif self._labels and not self._counts.is_linked:
            yield "The results have no linked names, so many forms count apart. Tag with --link."

    def report(self, most: int, is_grouped: bool = False, with_forms: bool = False) -> TopReport:
        names = list(self._counts.groups)
        groups = self.groups if is_grouped else np.zeros_like(self.groups)
        entities = []
        for group, row, mentions, documents in self.leading(groups, most):
            form = self._shown(row)
            ranked = Ranked(form.name, self._labels[row], form.id, mentions, documents)
            entities.append(ranked)
            ranked.group = names[group] if is_grouped else None
            if with_forms:
                ranked.forms, ranked.samples = self._texts_of(row), self._samples_of(row)
        entities.sort(key=lambda each: each.group or "")
        return TopReport(TOP_FORMAT, len(self.groups), int(self._mentions.sum()), entities)

    def leading(self, groups: Ints, most: int) -> Iterator[tuple[int, int, int, int]]:
        """The group, row, mentions and documents of each group's best rows, the best first."""
        columns = _summed(groups[self._documents], self._rows, self._mentions)
        owners, rows, mentions, documents = columns
        first, second = (
            (mentions, documents) if self.measure == "mentions" else (documents, mentions)
        )
        order = np.lexsort((self._alphabetical()[rows], -second, -first, owners))
        places = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        return zip(*(each[order[places < most]].tolist() for each in columns), strict=True)

    def by_period(self, row: int, periods: Ints, count: int) -> list[int]:
        """The row's measure in each period. `periods` has each document's, or -1."""
        own = (self._rows == row) & (periods[self._documents] >= 0)
        weights = self._mentions[own] if self.measure == "mentions" else None
        return list(map(int, np.bincount(periods[self._documents[own]], weights, count)))

    def _commonest_labels(self) -> list[str]:
        """Of each row."""
        counts: Counter[tuple[int, str]] = Counter()
        numbers = self._row_of_form.tolist(), self._form_mentions.tolist()
        for form, row, mentions in zip(self._forms, *numbers, strict=True):
            counts[row, form.label] += mentions
        commonest = dict(key for key, _ in reversed(counts.most_common()))
        return [commonest[row] for row in range(len(commonest))]

    def _alphabetical(self) -> Ints:
        """Each row's place by the first of its names, which breaks ties."""
        order = sorted(range(len(self._forms)), key=lambda each: self._forms[each].name)
        return np.unique(self._row_of_form[order], return_index=True)[1]

    def _numbers_of(self, row: int) -> list[int]:
        numbers: list[int] = self._forms_by_row[slice(*self._row_starts[row : row + 2])].tolist()
        return numbers

    def _forms_of(self, row: int) -> dict[Form, int]:
        return {self._forms[n]: int(self._form_mentions[n]) for n in self._numbers_of(row)}

    def _texts_of(self, row: int) -> dict[str, int]:
        texts: Counter[str] = Counter()
        for form, count in self._forms_of(row).items():
            texts[form.text] += count
        return dict(texts.most_common())

    def _samples_of(self, row: int) -> list[str | int]:
        ids = chain(*(self._counts.samples[number] for number in self._numbers_of(row)))
        return list(dict.fromkeys(ids))[:SAMPLES]


def _summed(owners: Ints, rows: Ints, mentions: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Each distinct pair of an owner and a row, with its mentions and its number of entries."""
    keys = owners.astype(np.int64) << 32 | rows
    pairs, places, entries = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.bincount(places, mentions, len(pairs)).astype(np.int64)
    return pairs >> 32, pairs & 0xFFFFFFFF, sums, entries
