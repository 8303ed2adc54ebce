"""Tokenized texts to labelled spans: vectors, emissions and decoding, in bounded chunks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from orthoner._crf import Crf
from orthoner._engines.batching import emissions_for
from orthoner._engines.engine import Engine
from orthoner._model.lexicon import Lexicon
from orthoner._text.windows import Window
from orthoner._vectors.word_cache import WordCache

_CHUNK_TOKENS = 16_384
_CACHED_WORDS = 100_000


class Text(NamedTuple):
    lang: str
    words: list[str]
    windows: list[Window]


class TokenSpan(NamedTuple):
    start: int
    end: int
    label: int
    score: float


class SpanFinder:
    def __init__(self, lexicon: Lexicon, engine: Engine, crf: Crf, dimension: int) -> None:
        self._words = WordCache(lexicon.embedder, dimension, _CACHED_WORDS)
        self._engine = engine
        self._crf = crf

    def find(self, texts: Sequence[Text]) -> list[list[TokenSpan]]:
        """Each text's spans, sorted and not overlapping. Raises what the engine raises."""
        found: list[list[TokenSpan]] = [[] for _ in texts]
        for chunk in _chunks(texts):
            for index, span in self._decode(texts, chunk):
                _append_apart(found[index], span)
        return found

    def _decode(
        self, texts: Sequence[Text], chunk: list[tuple[int, Window]]
    ) -> Iterator[tuple[int, TokenSpan]]:
        words: dict[str, list[str]] = {}
        for index, window in chunk:
            text = texts[index]
            words.setdefault(text.lang, []).extend(text.words[window.start : window.end])
        lengths = np.array([window.end - window.start for _, window in chunk])
        emissions = emissions_for(self._engine, self._words, self._words.slots(words), lengths)
        if not np.isfinite(emissions).all():
            raise FloatingPointError("the network gave emissions that are not finite")
        spans = self._crf.spans(emissions, lengths)

        firsts = lengths.cumsum() - lengths
        owners = np.searchsorted(firsts, spans.starts, side="right") - 1
        columns = (owners, spans.starts - firsts[owners], spans.ends - firsts[owners], *spans[2:])
        for owner, start, end, label, score in zip(*(c.tolist() for c in columns), strict=True):
            index, window = chunk[owner]
            span = TokenSpan(window.start + start, window.start + end, label, score)
            if span.start < window.core_end and span.end > window.core_start:
                yield index, span


def _chunks(texts: Sequence[Text]) -> Iterator[list[tuple[int, Window]]]:
    """Windows with the index of their text, grouped by language as the word cache needs."""
    chunk: list[tuple[int, Window]] = []
    tokens = 0
    for index in sorted(range(len(texts)), key=lambda index: texts[index].lang):
        for window in texts[index].windows:
            chunk.append((index, window))
            tokens += window.end - window.start
            if tokens >= _CHUNK_TOKENS:
                yield chunk
                chunk, tokens = [], 0
    if chunk:
        yield chunk


def _append_apart(spans: list[TokenSpan], span: TokenSpan) -> None:
    """Two windows can both see a name at their border. The longer reading wins."""
    clashes = len(spans)
    while clashes and spans[clashes - 1].end > span.start:
        clashes -= 1
    if all(span.end - span.start > other.end - other.start for other in spans[clashes:]):
        spans[clashes:] = [span]
