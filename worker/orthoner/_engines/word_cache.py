"""A bounded cache of encoded words, so that a frequent word is looked up and rotated once."""

import secrets
from collections.abc import Sequence

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._engines.encoding import CodesOf, encoder, english_codes
from orthoner._engines.engine import Encode
from orthoner._engines.network import CHUNK_TOKENS, Encoded, Sentences
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT
from orthoner._model.vectors.hash_index import ABSENT, HashIndex
from orthoner._model.vectors.unigram_table import UnigramTable
from orthoner._text.words import Words

_MAX_BYTES = 64 * 1024 * 1024
_MAX_WORDS = 300_000
_STRIDE = 16


class CachedWords:
    """The encoder of a model that reads a code for each word."""

    def __init__(self, lexicon: Lexicon, codes_of: CodesOf) -> None:
        self._cache = WordCache(encoder(lexicon, codes_of), CHUNK_TOKENS)
        self._table = lexicon.embedder(PIVOT).table

    def __call__(self, sentences: Sentences) -> Encoded:
        words, lengths = sentences.words, sentences.lengths
        if isinstance(self._table, UnigramTable):
            words = self._table.in_context(words, lengths)
        slots = self._cache.slots(words, sentences.languages, sentences.language_of.repeat(lengths))
        return Encoded(
            self._cache.codes.take(slots, axis=0), lengths, self._cache.is_unknown[slots]
        )


class WordCache:
    """Rows of `codes`, called slots. When they run out, the words not used of late go."""

    def __init__(self, encode: Encode, at_once: int) -> None:
        """A call takes `at_once` words at most."""
        [sample] = english_codes(encode, ["a"])
        self.size = max(2 * at_once, min(_MAX_BYTES // sample.nbytes, _MAX_WORDS))
        self.codes = np.zeros((self.size, *sample.shape), sample.dtype)
        self.is_unknown = np.zeros(self.size, bool)
        self._encode = encode
        self._index = HashIndex(self.size)
        self._keys = np.zeros(self.size, np.uint64)
        self._used_at = np.zeros(self.size, np.int64)  # 0 while free
        # Spread over all pages, so that a worker soon shows its full memory.
        self._free = np.concatenate([np.arange(n, self.size, _STRIDE) for n in range(_STRIDE)])
        self._calls = 0
        # Random, so that no text can be made to take another word's slot.
        self._hash_base = secrets.randbits(64) | 1

    def slots(self, words: Words, languages: Sequence[str], language_of: Ints) -> Ints:
        """Each word's slot, valid until the next call. `language_of` indexes `languages`."""
        salts = np.array([hash(lang) for lang in languages], np.int64).view(np.uint64)
        keys = words.hashes(self._hash_base) + salts[language_of]
        slots = self._index.find(keys)
        self._calls += 1
        self._used_at[slots[slots != ABSENT]] = self._calls
        missing = np.flatnonzero(slots == ABSENT)
        if len(missing):
            _, firsts, copies = np.unique(keys[missing], return_index=True, return_inverse=True)
            # In the text's order, not the keys' random one: rounding depends on a word's row.
            order = firsts.argsort()
            new, copies = missing[firsts[order]], order.argsort()[copies]
            if len(new) > len(self._free):
                self._evict()
            taken = self._free[: len(new)]
            encoded = self._encode(words.take(new), languages, language_of[new])
            self.codes[taken], self.is_unknown[taken] = encoded
            self._index.add(keys[new], taken)
            self._keys[taken], self._used_at[taken] = keys[new], self._calls
            self._free = self._free[len(new) :]
            slots[missing] = taken[copies]
        return slots

    def _evict(self) -> None:
        """Frees the older half, which holds no word of this call."""
        self._free, kept = np.array_split(np.argsort(self._used_at), 2)
        self._used_at[self._free] = 0
        self._index.clear()
        self._index.add(self._keys[kept], kept)
