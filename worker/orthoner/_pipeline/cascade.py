"""A second reading, by another model, of the sentences that the first one is unsure of."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from orthoner._base.arrays import Bools, Floats, Ints
from orthoner._engines.loading import Model
from orthoner._model.crf import Spans, joined
from orthoner._model.label_set import LEFT_OUT, LabelSet, LabelSetName
from orthoner._model.manifest import Manifest
from orthoner._pipeline.reading import Chunk, ChunkReader, Decoded
from orthoner._pipeline.statistics import Statistics

log = logging.getLogger(__name__)

T = TypeVar("T")

_SENTENCE_COST = 10  # in words
_VAGUE_WEIGHT = 0.3  # No model is sure of MISC, so a second reading gains less there.


class Cascade(NamedTuple):
    """The second model reads each sentence whose doubt is over the threshold."""

    model: Model
    threshold: float


def threshold_for(first: Manifest, share: float) -> float:
    """The doubt over which lie that share of the words of the first model's dev text."""
    if share in (0, 1):
        return -np.inf if share else np.inf
    return float(np.interp(share, np.linspace(0, 1, len(first.doubts)), first.doubts))


def doubts(chunk: Chunk, reading: Decoded, labels: LabelSet) -> Floats:
    """For each sentence, how many mistakes the model expects in it, for what it costs to read."""
    return expected_mistakes(chunk, reading, labels) / (chunk.lengths + _SENTENCE_COST)


def expected_mistakes(chunk: Chunk, reading: Decoded, labels: LabelSet) -> Floats:
    """A span may be wrong, and a token outside all spans may be a name that was missed."""
    spans = reading.spans.take(reading.spans.labels != LEFT_OUT)
    weights = np.where(labels.is_vague, _VAGUE_WEIGHT, 1)
    mistakes = np.where(_covered(spans, len(chunk.tokens)), 0, reading.odds @ weights)
    mistakes[spans.starts] = (1 - spans.scores) * weights[spans.labels]
    found: Floats = np.add.reduceat(mistakes, chunk.lengths.cumsum() - chunk.lengths)
    return found


class SecondReader:
    """Results have the first model's labels. One that the second lacks keeps its first reading."""

    def __init__(
        self,
        cascade: Cascade,
        first: LabelSet,
        label_set: LabelSetName,
        statistics: Statistics,
        with_odds: bool,
    ) -> None:
        manifest, labels = cascade.model.manifest, first.labels
        own = LabelSet(manifest, label_set).labels
        if unshown := [label for label in own if label not in labels]:
            log.warning(
                "Only %s gives %s, so results leave that out.", manifest.name, ", ".join(unshown)
            )
        self._lacks = np.array([label not in own for label in labels])
        self._reader = ChunkReader(
            cascade.model, LabelSet(manifest, label_set, labels), statistics, with_odds
        )
        self._first_labels = first
        self._supports, self._threshold = cascade.model.lexicon.supports, cascade.threshold

    def read(
        self, firsts: Iterable[tuple[Chunk, T, Decoded]]
    ) -> Iterator[tuple[Chunk, T, Decoded]]:
        """The first readings, revised. The next is made while a remote engine has this one."""

        def jobs() -> Iterator[tuple[Chunk, tuple[Chunk, T, Decoded, Bools]]]:
            for chunk, kept, first in firsts:
                is_readable = np.array([self._supports(lang) for lang in chunk.languages], bool)
                is_doubtful = doubts(chunk, first, self._first_labels) > self._threshold
                is_chosen = is_doubtful & is_readable[chunk.language_of]
                yield chunk.take(is_chosen), (chunk, kept, first, is_chosen.repeat(chunk.lengths))

        for _, (chunk, kept, first, is_reread), second in self._reader.read(jobs()):
            yield chunk, kept, self._revised(first, second, is_reread)

    def _revised(self, first: Decoded, second: Decoded, is_reread: Bools) -> Decoded:
        places = np.flatnonzero(is_reread)
        is_own_label = np.isin(first.spans.labels, np.flatnonzero(self._lacks))
        kept = first.spans.take(~is_reread[first.spans.starts] | is_own_label)
        starts, ends = places[second.spans.starts], places[second.spans.ends - 1] + 1
        taken = np.append(0, _covered(kept, len(is_reread)).cumsum())
        added = second.spans._replace(starts=starts, ends=ends).take(taken[starts] == taken[ends])
        if len(second.odds):
            first.odds[places] = np.where(self._lacks, first.odds[places], second.odds)
        spans = joined([kept, added])
        return first._replace(spans=spans.take(spans.starts.argsort()))


def _covered(spans: Spans, size: int) -> Bools:
    """Which tokens lie in one of the spans, which do not overlap."""
    edges: Ints = np.zeros(size + 1, np.int64)
    edges[spans.starts] += 1
    edges[spans.ends] -= 1
    return edges.cumsum()[:-1] > 0
