"""Spans as a tag for each word, and which of the model's tags each such tag allows."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Span
from orthoner_train.data.examples import Example

UNKNOWN = "?"
MAX_LABELS = 126  # A tag is a byte.
KINDS_OF_MISC = frozenset({"PRODUCT", "EVENT", "WORK", "NORP"})


class TagScheme:
    """Tags are the model's, and two more for a span of unknown kind."""

    def __init__(self, labels: Sequence[str], added: Collection[str] = ()) -> None:
        """`added` are the labels that tuning adds."""
        if len(labels) > MAX_LABELS:
            raise SetupError(
                f"That makes {len(labels)} labels, of {MAX_LABELS} at most. Merge some."
            )
        self.labels, self._added = list(labels), frozenset(added)
        self._names = [*labels, UNKNOWN]
        self._begins = {label: 2 * index + 1 for index, label in enumerate(self._names)}
        self._allowed = cache(self._evidence)

    def tags(self, spans: Iterable[Span], words: int) -> bytearray:
        tags = bytearray(words)
        for start, end, label in spans:
            begin = self._begins[label]
            tags[start:end] = bytes([begin, *[begin + 1] * (end - start - 1)])
        return tags

    def spans(self, tags: Iterable[int]) -> list[Span]:
        spans: list[Span] = []
        for index, tag in enumerate(tags):
            if tag % 2:
                spans.append(Span(index, index + 1, self._names[tag // 2]))
            elif tag:
                spans[-1] = Span(spans[-1].start, index + 1, spans[-1].label)
        return spans

    def evidence_of(self, examples: Iterable[Example]) -> NDArray[np.float32]:
        """[all their words, the model's tags]"""
        return np.concatenate(
            [
                self._allowed(e.unmarked)[np.array(self.tags(e.spans, len(e.words)))]
                for e in examples
            ]
        )

    def _evidence(self, unmarked: frozenset[str]) -> NDArray[np.float32]:
        """[a corpus's tags, the model's tags]: 0 where allowed, and -inf where not.

        O allows the labels that the corpus does not mark, and MISC the kinds of it among those.
        Any name may be of an added label that it does not mark, as a band is an organisation.
        """
        size = 2 * len(self.labels) + 1
        allowed = np.eye(size + 2, size, dtype=bool)
        allowed[size:] = True
        silent, added = set(unmarked), self._first_tags(unmarked & self._added)
        allowed[1::2, added] = allowed[2::2, added + 1] = True
        if "MISC" in self.labels:
            kinds, misc = self._first_tags(unmarked & KINDS_OF_MISC), self._begins["MISC"]
            allowed[misc, kinds] = allowed[misc + 1, kinds + 1] = True
            if "MISC" not in unmarked:
                silent -= KINDS_OF_MISC - {"NORP"}  # Many corpora count no nationality as a name.
        allowed[0, self._first_tags(silent)] = allowed[0, self._first_tags(silent) + 1] = True
        return np.where(allowed, 0, -np.inf).astype(np.float32)

    def _first_tags(self, labels: Collection[str]) -> NDArray[np.int64]:
        return np.array([self._begins[label] for label in labels], np.int64)
