"""One model's reading of a chunk of sentences: encoding, emissions and the CRF's decoding."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from orthoner._base.arrays import Bools, Floats, Ints, ranges
from orthoner._engines.engine import Emissions, computed
from orthoner._engines.loading import Model
from orthoner._engines.network import Encoded, Sentences
from orthoner._model.crf import NO_SPANS, Spans
from orthoner._model.label_set import LabelSet
from orthoner._pipeline.statistics import Statistics
from orthoner._text.batch import TextBatch
from orthoner._text.windows import Windows

T = TypeVar("T")

_RULED_OUT = -1e4  # as the emission of every tag but O


@dataclass(frozen=True)
class Chunk:
    """Some windows of a batch. Each is a sentence, or a part of a long one."""

    batch: TextBatch
    windows: Windows
    languages: Sequence[str]
    language_of: Ints  # [windows]: an index of `languages`

    @cached_property
    def lengths(self) -> Ints:
        return self.windows.ends - self.windows.starts

    @cached_property
    def tokens(self) -> Ints:
        """The windows' tokens, end to end, by their indices in the batch."""
        return ranges(self.windows.starts, self.lengths)

    def take(self, chosen: Bools | slice) -> "Chunk":
        windows = Windows(*(column[chosen] for column in self.windows))
        return replace(self, windows=windows, language_of=self.language_of[chosen])

    def window_of(self, places: Ints) -> Ints:
        """`places` index `tokens`."""
        return np.searchsorted(self.lengths.cumsum(), places, side="right")

    def sentences(self) -> Sentences:
        starts, ends = self.windows.starts, self.windows.ends
        texts = self.batch.document_of(starts)
        continues = np.append(False, (starts[1:] == ends[:-1]) & (texts[1:] == texts[:-1]))
        words = self.batch.words(self.tokens)
        return Sentences(words, self.lengths, self.languages, self.language_of, continues)


class Decoded(NamedTuple):
    """What a model says of a chunk. All of it indexes the chunk's `tokens`."""

    spans: Spans  # as `LabelSet.renamed` gives them
    odds: (
        Floats  # [tokens, labels]: how likely each lies in such an entity. Empty unless asked for.
    )
    is_unknown: Bools


class ChunkReader:
    def __init__(
        self, model: Model, labels: LabelSet, statistics: Statistics, with_odds: bool
    ) -> None:
        self._network, self._crf, self._labels = model.network, model.crf, labels
        self._timing, self._with_odds = statistics.timing, with_odds

    def read(self, jobs: Iterable[tuple[Chunk, T]]) -> Iterator[tuple[Chunk, T, Decoded]]:
        """Each job with its chunk's reading, in order. Raises what the engine raises.

        While a remote engine has one chunk, the one before is decoded and the next one encoded.
        Only one is in flight at a time, as its tensors may take tens of megabytes.
        """
        waiting = ((chunk, kept, self._encoded(chunk)) for chunk, kept in jobs)
        job = next(waiting, None)
        future = self._submit(job[2] if job else None)
        while job:
            following = next(waiting, None)
            with self._timing("network"):
                emissions = future.result()
            future = self._submit(following[2] if following else None)
            chunk, kept, encoded = job
            yield chunk, kept, self._decoded(chunk, encoded, emissions)
            job = following

    def _encoded(self, chunk: Chunk) -> Encoded | None:
        """None if it has no tokens."""
        if not len(chunk.lengths):
            return None
        with self._timing("batching"):
            sentences = chunk.sentences()
        with self._timing("vectors"):
            return self._network.encode(sentences)

    def _submit(self, encoded: Encoded | None) -> Future[Emissions]:
        if encoded is None:
            return computed(lambda: np.empty((0, 0), np.float32))
        with self._timing("network"):
            return self._network.engine.submit(encoded.codes, encoded.lengths)

    def _decoded(self, chunk: Chunk, encoded: Encoded | None, emissions: Emissions) -> Decoded:
        if encoded is None:
            return Decoded(NO_SPANS, np.empty((0, len(self._labels.labels))), np.empty(0, bool))
        with self._timing("decoding"):
            emissions = encoded.for_tokens(emissions)
            if not np.isfinite(emissions).all():
                raise FloatingPointError("the network gave emissions that are not finite")
            if len(opaque := chunk.batch.tokens.opaque):
                emissions = emissions.copy()
                emissions[np.isin(chunk.tokens, opaque), 1:] = _RULED_OUT
            spans, odds = self._crf.decoded(emissions, chunk.lengths, self._with_odds)
            return Decoded(
                self._labels.renamed(spans), self._labels.summed(odds), encoded.is_unknown
            )
