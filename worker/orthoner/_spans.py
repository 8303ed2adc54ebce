"""Tokenized texts to labelled spans: vectors, emissions and decoding, in bounded chunks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from orthoner._arrays import Bools, Ints, ranges
from orthoner._crf import Crf, Spans
from orthoner._engines.batching import Layout
from orthoner._engines.engine import Engine
from orthoner._engines.word_cache import WordCache
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT
from orthoner._statistics import Statistics
from orthoner._text.batch import TextBatch
from orthoner._text.windows import WINDOW_TOKENS, Windows, windows
from orthoner._text.words import Words

_CHUNK_TOKENS = 32_768
_NONE = np.empty(0, np.int64)
_NO_SPANS = Spans(_NONE, _NONE, _NONE, np.empty(0))


class SpanFinder:
    def __init__(self, lexicon: Lexicon, engine: Engine, crf: Crf, statistics: Statistics) -> None:
        sample = engine.encode(lexicon.embedder(PIVOT).embed(Words.of(["a"])))
        at_once = _CHUNK_TOKENS + WINDOW_TOKENS
        self._cache = WordCache(lexicon.embedder, engine.encode, sample, at_once)
        self._engine = engine
        self._crf = crf
        self._statistics = statistics

    def find(self, batch: TextBatch, languages: Sequence[str]) -> tuple[Spans, Bools]:
        """The spans, sorted and not overlapping, and which tokens have no vector.

        `languages` has one for each document. Raises what the engine raises.
        """
        with self._statistics.timing("tokens"):
            every = windows(batch.sentence_bounds())
        numbers = {lang: number for number, lang in enumerate(dict.fromkeys(languages))}
        language_of = np.array([numbers[lang] for lang in languages])
        is_unknown = np.zeros(len(batch.tokens), bool)
        found = [_NO_SPANS]
        for chunk in _chunks(every):
            lengths = chunk.ends - chunk.starts
            tokens = ranges(chunk.starts, lengths)
            with self._statistics.timing("vectors"):
                words = batch.words(tokens, self._cache.hash_base)
                own = np.repeat(language_of[batch.document_of(chunk.starts)], lengths)
                slots = self._cache.slots(words, list(numbers), own)
                is_unknown[tokens] = self._cache.is_unknown[slots]
            spans = self._decode(slots, lengths)
            owners = np.searchsorted(lengths.cumsum(), spans.starts, side="right")
            starts, ends = tokens[spans.starts], tokens[spans.ends - 1] + 1
            in_core = (starts < chunk.core_ends[owners]) & (ends > chunk.core_starts[owners])
            found.append(Spans(starts, ends, spans.labels, spans.scores).take(in_core))
        return _apart(Spans(*map(np.concatenate, zip(*found, strict=True)))), is_unknown

    def _decode(self, slots: Ints, lengths: Ints) -> Spans:
        statistics = self._statistics
        with statistics.timing("batching"):
            layout = Layout(lengths, self._engine.plan(lengths))
            batches = layout.batches(self._cache.columns, slots)
        with statistics.timing("network"):
            outputs = self._engine.emissions(batches)
        statistics.tokens += len(slots)
        statistics.padded_tokens += layout.padded_tokens
        with statistics.timing("decoding"):
            emissions = layout.flattened(outputs)
            if not np.isfinite(emissions).all():
                raise FloatingPointError("the network gave emissions that are not finite")
            return self._crf.spans(emissions, lengths)


def _chunks(every: Windows) -> list[Windows]:
    """Of about equal size, as a small last chunk would cost as many steps as a full one."""
    totals = (every.ends - every.starts).cumsum()
    if not len(totals):
        return []
    marks = np.linspace(0, totals[-1], 1 + -(-totals[-1] // _CHUNK_TOKENS))
    edges = np.searchsorted(totals, marks, side="right").tolist()
    return [Windows(*(column[a:b] for column in every)) for a, b in pairwise(edges)]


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
