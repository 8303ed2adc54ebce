"""A user's list of names, matched on whole tokens in their normal form, folded."""

import re
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from orthoner._annotators.annotator import entities_of
from orthoner._annotators.lists.agreement import ModelEntities
from orthoner._annotators.lists.entries import MAX_NAME_TOKENS, SUPPRESS, ListedName
from orthoner._annotators.lists.inflected_names import InflectedNames
from orthoner._annotators.lists.name_index import ABSENT, PART, Matching, NameIndex, keys_of
from orthoner._messages.results import Result
from orthoner._model.crf import Spans
from orthoner._text.batch import TextBatch

_BLOCK_TOKENS = 65_536
_CELL_OR_BLOCK_END = re.compile(r"(?<![\n\t])\t|\u2029|\n\r?\n")


class NameList:
    def __init__(
        self,
        names: Sequence[tuple[str, ...]] | NameIndex,
        ignore_case: bool = False,
        is_inflected: bool = False,
        is_linked: bool = False,
        redacted_labels: Collection[str] = (),
    ) -> None:
        """`names` have the fields of a `ListedName`, or were compiled with the same options."""
        self._matching = Matching(ignore_case, is_inflected, is_linked)
        if not isinstance(names, NameIndex):
            names = NameIndex.compiled([ListedName._make(_whole(e)) for e in names], self._matching)
        self._index, self.labels, self.version = names, names.labels, names.version
        self._inflected = InflectedNames(names) if is_inflected else None
        self._unconditional = {SUPPRESS, *redacted_labels}  # A doubt must not save a secret.

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        matches = [self.find(batch)]
        if self._inflected is not None:
            words = self._matching.words(batch, np.arange(len(batch.tokens))).strings()
            found = self._inflected.find(words, batch.bounds.tolist(), [r["lang"] for r in results])
            matches.append(_sorted_spans(np.array(found, np.int64).reshape(-1, 3).T))
        models = [ModelEntities(*each) for each in zip(batch.texts, results, strict=True)]
        for spans in matches:  # Of equal spans, the first will stay.
            self._add(batch, _within_cells(batch, spans), results, models)

    def find(self, batch: TextBatch) -> Spans:
        """Every match, sorted by its start, with its meaning's number. They may overlap."""
        total, found = len(batch.tokens), [np.empty((3, 0), np.int64)]
        for first in range(0, total, _BLOCK_TOKENS):
            tokens = np.arange(first, min(first + _BLOCK_TOKENS + MAX_NAME_TOKENS, total))
            words = self._matching.words(batch, tokens)
            room = batch.bounds[batch.document_of(tokens) + 1] - tokens
            starts = np.arange(min(_BLOCK_TOKENS, len(tokens)))
            for count in range(1, MAX_NAME_TOKENS + 1):
                if not len(starts := starts[room[starts] >= count]):
                    break
                values = self._index.find(keys_of(words, starts, np.full_like(starts, count)))
                whole = first + starts[values > PART]
                found.append(np.stack([whole, whole + count, values[values > PART]]))
                starts = starts[values != ABSENT]
        return _sorted_spans(np.concatenate(found, axis=1))

    def _add(
        self,
        batch: TextBatch,
        spans: Spans,
        results: Sequence[Result],
        models: Sequence[ModelEntities],
    ) -> None:
        numbers, places = np.unique(spans.labels, return_inverse=True)
        meanings = [self._index.meaning(number) for number in numbers.tolist()]
        found = entities_of(batch, spans._replace(labels=places), [m[0] for m in meanings], "list")
        owners = (index for index, own in enumerate(found) for _ in own)
        for index, entity, place in zip(owners, chain(*found), places.tolist(), strict=True):
            label, own_id, known_name, match = meanings[place]
            is_sure = match == "always" or label in self._unconditional
            if is_sure or models[index].admits(entity, needs_model=bool(match)):
                if known_name:
                    entity["name"] = known_name
                if own_id:
                    entity["id"] = own_id
                results[index]["entities"].append(entity)


def _whole(fields: tuple[str, ...]) -> tuple[str, ...]:
    return fields + ("",) * (len(ListedName._fields) - len(fields))


def _sorted_spans(columns: np.ndarray) -> Spans:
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
