"""A user's list of names, matched on whole tokens in their normal form, folded."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from orthoner._annotators.annotator import entities_of
from orthoner._annotators.lists.inflected_names import InflectedNames
from orthoner._base.arrays import Hashes, Ints, ranges
from orthoner._messages.results import Result
from orthoner._model.crf import Spans
from orthoner._model.vectors.hash_index import ABSENT, HashIndex
from orthoner._text.batch import TextBatch
from orthoner._text.folding import folded, other_spellings
from orthoner._text.words import Words

SUPPRESS = "O"
MAX_NAME_TOKENS = 64
_BLOCK_TOKENS = 65_536
_PREFIX_ONLY = 0
_CELL_OR_BLOCK_END = re.compile(r"(?<![\n\t])\t|\u2029|\n\r?\n")
_COUNT_SALT = np.uint64(0xA0761D6478BD642F)

_Meaning = tuple[str, str, str]  # a label, an id and a known name


class ListedName(NamedTuple):
    """`id` and `known_name` are what it is linked to. They may be empty."""

    text: str
    label: str
    id: str = ""
    known_name: str = ""


class NameList:
    """A name matches as written and in capitals, or with `ignore_case` in any case."""

    def __init__(
        self,
        names: Sequence[tuple[str, ...]],
        ignore_case: bool = False,
        is_inflected: bool = False,
        is_linked: bool = False,
    ) -> None:
        """Each has the fields of a `ListedName`. Of two entries for one name, the later counts."""
        entries, self._meanings = _with_meanings(names, is_linked)
        self._labels = [label for label, _, _ in self._meanings]
        self.labels = [label for label in dict.fromkeys(self._labels) if label != SUPPRESS]
        self._ignore_case = ignore_case
        others = [(other, meaning) for name, meaning in entries for other in self._variants(name)]
        ordered = [*others, *entries][::-1]  # np.unique keeps the first of equal keys.
        batch = TextBatch([name for name, _ in ordered])
        firsts, sizes = batch.bounds[:-1], np.diff(batch.bounds)
        words = self._comparable(batch, np.arange(len(batch.tokens)))
        counts = ranges(np.ones_like(sizes), sizes)
        keys = _keys(words, np.repeat(firsts, sizes), counts)
        values = np.repeat([meaning + 1 for _, meaning in ordered], sizes).astype(np.int64)
        values[counts < np.repeat(sizes, sizes)] = _PREFIX_ONLY
        order = np.argsort(values == _PREFIX_ONLY, kind="stable")
        unique, chosen = np.unique(keys[order], return_index=True)
        self._index = HashIndex(len(unique))
        self._index.add(unique, values[order][chosen])
        self._inflected = None
        if is_inflected:
            strings, edges = words.strings(), pairwise(batch.bounds.tolist())
            self._inflected = InflectedNames(
                (strings[first:end], meaning)
                for (first, end), (_, meaning) in zip(edges, ordered, strict=True)
            )

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        matches = [self.find(batch)]
        if self._inflected is not None:
            matches.append(self._find_inflected(self._inflected, batch, results))
        for spans in matches:  # Of equal spans, the first will stay.
            spans = _within_cells(batch, spans)
            found = entities_of(batch, spans, self._labels, "list")
            for entity, meaning in zip(chain(*found), spans.labels.tolist(), strict=True):
                _, own_id, known_name = self._meanings[meaning]
                if known_name:
                    entity["name"] = known_name
                if own_id:
                    entity["id"] = own_id
            for result, entities in zip(results, found, strict=True):
                result["entities"] += entities

    def find(self, batch: TextBatch) -> Spans:
        """Every match, sorted by its start. They may overlap."""
        total, found = len(batch.tokens), [np.empty((3, 0), np.int64)]
        for first in range(0, total, _BLOCK_TOKENS):
            tokens = np.arange(first, min(first + _BLOCK_TOKENS + MAX_NAME_TOKENS, total))
            words = self._comparable(batch, tokens)
            room = batch.bounds[batch.document_of(tokens) + 1] - tokens
            starts = np.arange(min(_BLOCK_TOKENS, len(tokens)))
            for count in range(1, MAX_NAME_TOKENS + 1):
                if not len(starts := starts[room[starts] >= count]):
                    break
                values = self._index.find(_keys(words, starts, np.full_like(starts, count)))
                whole = first + starts[values > _PREFIX_ONLY]
                found.append(np.stack([whole, whole + count, values[values > _PREFIX_ONLY] - 1]))
                starts = starts[values != ABSENT]
        return _sorted_spans(np.concatenate(found, axis=1))

    def _find_inflected(
        self, names: InflectedNames, batch: TextBatch, results: Sequence[Result]
    ) -> Spans:
        words = self._comparable(batch, np.arange(len(batch.tokens))).strings()
        found = [
            (first + start, first + end, label)
            for (first, last), result in zip(pairwise(batch.bounds.tolist()), results, strict=True)
            for start, end, label in names.find(words[first:last], result["lang"])
        ]
        return _sorted_spans(np.array(found, np.int64).reshape(-1, 3).T)

    def _variants(self, name: str) -> list[str]:
        variants = list(other_spellings(name))
        if not self._ignore_case:
            return [*variants, name.upper()]
        # Its case decides whether "Booking.com" is one token or three.
        return [*variants, name.lower(), name.upper()] if "." in name else variants

    def _comparable(self, batch: TextBatch, tokens: Ints) -> Words:
        words = batch.words(tokens).normal_forms()
        return folded(words.lower if self._ignore_case else words)


def _with_meanings(
    names: Sequence[tuple[str, ...]], is_linked: bool
) -> tuple[list[tuple[str, int]], list[_Meaning]]:
    """Each text to match with the number of its meaning, and the meanings."""
    entries = [(each[0], (each[1], "", "")) for each in names]
    if is_linked:
        entries = _linked([ListedName(*each) for each in names])
    numbers: dict[_Meaning, int] = {}
    numbered = [(text, numbers.setdefault(meaning, len(numbers))) for text, meaning in entries]
    return numbered, list(numbers)


def _linked(names: Sequence[ListedName]) -> list[tuple[str, _Meaning]]:
    """The aliases of an id share a name: the first that is given, or else the longest of them."""
    by_id = {each.id: each.text for each in sorted(names, key=lambda each: len(each.text))}
    by_id |= {each.id: each.known_name for each in names[::-1] if each.known_name}
    entries = [
        (each.text, (each.label, each.id, by_id[each.id] if each.id else each.known_name))
        for each in names
    ]
    known = {meaning[2]: meaning for _, meaning in entries if meaning[2] and meaning[0] != SUPPRESS}
    return [*known.items(), *entries]


def _sorted_spans(columns: Ints) -> Spans:
    starts, ends, labels = columns
    return Spans(starts, ends, labels, np.ones(len(starts))).take(np.argsort(starts, kind="stable"))


def _within_cells(batch: TextBatch, spans: Spans) -> Spans:
    tokens = batch.tokens
    edges = zip(
        tokens.starts[spans.starts].tolist(), tokens.ends[spans.ends - 1].tolist(), strict=True
    )
    return spans.take(
        np.array([not _CELL_OR_BLOCK_END.search(tokens.text, *e) for e in edges], bool)
    )


def _keys(words: Words, firsts: Ints, counts: Ints) -> Hashes:
    """Of `counts` words from each of `firsts` on. The spaces between them play no part."""
    hashes = words.hashes_between(words.starts[firsts], words.ends[firsts + counts - 1])
    keys: Hashes = hashes + counts.astype(np.uint64) * _COUNT_SALT
    return keys
