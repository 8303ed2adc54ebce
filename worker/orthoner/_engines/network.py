"""The seam above the engines: sentences in, and emissions for their tokens out.

A network is an encoder and an engine. The encoder runs in the worker and turns sentences into
codes: a cached one for each word, or the ids of a transformer's pieces. The engine reads the codes,
in-process or on Triton. Encoding is a step of its own, so that the worker can encode one batch
while a remote engine has another.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from orthoner._base.arrays import Bools, Ints
from orthoner._engines.engine import Codes, Emissions, Engine
from orthoner._model.manifest import PIVOT
from orthoner._text.words import Words

CHUNK_TOKENS = 24_576  # the most that a network is given at once


class Sentences(NamedTuple):
    """`lengths` cuts `words` into sentences, of 1 to WINDOW_TOKENS tokens each."""

    words: Words
    lengths: Ints
    languages: Sequence[str]
    language_of: Ints  # [sentences]: an index of `languages`
    continues: Bools  # [sentences]: whether it directly follows the one before, in the same text

    @classmethod
    def of(cls, *sentences: Sequence[str], lang: str = PIVOT) -> "Sentences":
        """Sentences of one language that have nothing to do with each other."""
        words = Words.of([word for each in sentences for word in each])
        lengths = np.array([len(each) for each in sentences])
        return cls(words, lengths, [lang], np.zeros_like(lengths), np.zeros(len(lengths), bool))


class Encoded(NamedTuple):
    """`codes` and `lengths` are what the engine takes."""

    codes: Codes
    lengths: Ints
    is_unknown: Bools  # [tokens]: those that the model's vocabulary cannot spell
    # From the engine's emissions, which have a row for each code, to the tokens'.
    for_tokens: Callable[[Emissions], Emissions] = lambda emissions: emissions


class Encoder(Protocol):
    def __call__(self, sentences: Sentences) -> Encoded:
        """The result for a sentence depends on no other, except those that it continues."""


class Network(NamedTuple):
    encode: Encoder
    engine: Engine

    def emissions(self, sentences: Sentences) -> Emissions:
        """[tokens, tags]. Waits for the engine, and raises what it raises."""
        encoded = self.encode(sentences)
        return encoded.for_tokens(self.engine.submit(encoded.codes, encoded.lengths).result())
