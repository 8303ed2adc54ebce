"""A bounded cache of embedded words, so that a frequent word is looked up and rotated once."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from orthoner._text.features import FEATURE_COLUMNS
from orthoner._vectors.embedder import Embedder

PADDING_SLOT = 0


class WordCache:
    """Rows of `vectors` and `features`, called slots. When they run out, all are freed."""

    def __init__(self, embedder_for: Callable[[str], Embedder], dimension: int, size: int) -> None:
        self.vectors = np.zeros((size + 1, dimension), np.float16)
        self.features = np.zeros((size + 1, FEATURE_COLUMNS), np.int32)
        self._embedder_for = embedder_for
        self._slots: dict[str, dict[str, int]] = {}
        self._used = PADDING_SLOT + 1

    def slots(self, words_by_language: Mapping[str, Sequence[str]]) -> NDArray[np.int64]:
        """The slot of every word, language after language. Valid until the next call.

        One call takes at most `size` words.
        """
        if self._used + sum(map(len, words_by_language.values())) > len(self.vectors):
            self._slots.clear()
            self._used = PADDING_SLOT + 1
        return np.concatenate([self._look_up(*each) for each in words_by_language.items()])

    def _look_up(self, lang: str, words: Sequence[str]) -> NDArray[np.int64]:
        known = self._slots.setdefault(lang, {})
        if new := [word for word in dict.fromkeys(words) if word not in known]:
            start, end = self._used, self._used + len(new)
            self.vectors[start:end], self.features[start:end] = self._embedder_for(lang).embed(new)
            known.update(zip(new, range(start, end), strict=True))
            self._used = end
        return np.fromiter(map(known.__getitem__, words), np.int64, len(words))
