"""Tokenized texts to labelled spans, in chunks of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orthoner._base.arrays import Bools, Floats, Ints
from orthoner._engines.loading import Model
from orthoner._engines.network import CHUNK_TOKENS
from orthoner._model.crf import Spans, joined
from orthoner._model.label_set import LEFT_OUT, LabelSet, LabelSetName
from orthoner._pipeline.cascade import Cascade, SecondReader
from orthoner._pipeline.reading import Chunk, ChunkReader
from orthoner._pipeline.statistics import Statistics
from orthoner._text.batch import TextBatch
from orthoner._text.windows import windows


@dataclass(frozen=True)
class Group:
    """Texts that are tokenized together. `languages` has one for each."""

    batch: TextBatch
    languages: Sequence[str]


class Found(NamedTuple):
    """What the models say of a group."""

    spans: Spans  # sorted, apart, calibrated, and with labels that index `SpanFinder.labels`
    is_unknown: Bools  # [tokens]: those that the model's vocabulary cannot spell
    odds: dict[str, Floats]  # if asked for: by label, how likely each token lies in such an entity


class SpanFinder:
    def __init__(
        self,
        model: Model,
        label_set: LabelSetName,
        statistics: Statistics,
        with_odds: bool = False,
        cascade: Cascade | None = None,
    ) -> None:
        labels = LabelSet(model.manifest, label_set)
        self.labels, self._with_odds, self._timing = labels.labels, with_odds, statistics.timing
        self._first = ChunkReader(model, labels, statistics, with_odds or bool(cascade))
        self._second = cascade and SecondReader(cascade, labels, label_set, statistics, with_odds)

    def find(self, groups: Iterable[Group]) -> Iterator[Found]:
        """One for each group. Each model reads a chunk ahead. Raises what an engine raises."""
        readings = self._first.read(job for group in groups for job in self._chunks(group))
        if self._second:
            readings = self._second.read(readings)
        parts: list[Spans] = []
        for chunk, is_last, reading in readings:
            if not parts:
                is_unknown = np.zeros(len(chunk.batch.tokens), bool)
                odds = np.zeros((len(is_unknown), len(self.labels) * self._with_odds), np.float32)
            parts.append(_touching_cores(chunk, reading.spans))
            is_unknown[chunk.tokens] = reading.is_unknown
            if self._with_odds:
                is_core = _in_cores(chunk)
                odds[chunk.tokens[is_core]] = reading.odds[is_core]
            if is_last:
                spans, parts = _apart(joined(parts)), []
                by_label = dict(zip(self.labels, odds.T, strict=True)) if self._with_odds else {}
                yield Found(spans.take(spans.labels != LEFT_OUT), is_unknown, by_label)

    def _chunks(self, group: Group) -> list[tuple[Chunk, bool]]:
        with self._timing("tokens"):
            return chunks_of(group)


def chunks_of(group: Group) -> list[tuple[Chunk, bool]]:
    """At least one chunk, each with whether it is the group's last."""
    every = windows(group.batch.sentence_bounds())
    numbers = {lang: number for number, lang in enumerate(dict.fromkeys(group.languages))}
    texts = group.batch.document_of(every.starts)
    language_of = np.array([numbers[lang] for lang in group.languages], np.int64)[texts]
    whole = Chunk(group.batch, every, list(numbers), language_of)
    edges = [0, *_cuts(whole.lengths, texts), len(texts)]
    return [(whole.take(slice(start, end)), end == len(texts)) for start, end in pairwise(edges)]


def _cuts(lengths: Ints, texts: Ints) -> Iterator[int]:
    """The windows at which new chunks begin, given each window's length and text.

    A model may read a sentence with its neighbours. So a text is cut only if it is longer than a
    chunk, and then at places that do not depend on the texts before it.
    """
    totals, start = np.append(0, lengths.cumsum()), 0
    while totals[-1] - totals[start] > CHUNK_TOKENS:
        end = int(np.searchsorted(totals, totals[start] + CHUNK_TOKENS, side="right")) - 1
        text_start = int(np.searchsorted(texts, texts[end]))
        yield (start := text_start if text_start > start else end)


def _touching_cores(chunk: Chunk, spans: Spans) -> Spans:
    """The spans that touch their window's core, now indexing the batch's tokens."""
    owners = chunk.window_of(spans.starts)
    starts, ends = chunk.tokens[spans.starts], chunk.tokens[spans.ends - 1] + 1
    own = chunk.windows
    in_core = (starts < own.core_ends[owners]) & (ends > own.core_starts[owners])
    return spans._replace(starts=starts, ends=ends).take(in_core)


def _in_cores(chunk: Chunk) -> Bools:
    own = chunk.windows
    starts, ends = own.core_starts.repeat(chunk.lengths), own.core_ends.repeat(chunk.lengths)
    return (starts <= chunk.tokens) & (chunk.tokens < ends)


def _apart(spans: Spans) -> Spans:
    """Two windows can both see a name at their border. The longer reading wins."""
    if (spans.starts[1:] >= spans.ends[:-1]).all():
        return spans
    starts, ends = spans.starts.tolist(), spans.ends.tolist()
    kept: list[int] = []
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        clashes = len(kept)
        while clashes and ends[kept[clashes - 1]] > start:
            clashes -= 1
        if all(end - start > ends[other] - starts[other] for other in kept[clashes:]):
            kept[clashes:] = [index]
    return spans.take(np.array(kept))
