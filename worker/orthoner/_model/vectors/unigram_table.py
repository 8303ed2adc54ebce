"""SentencePiece's unigram rule on words in lower case, for many words at once.

Case is left to a word's shape, so a name has the same pieces in a headline and in a chat.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Floats, Ints, ranges, starts_of
from orthoner._base.kernels.library import Kernel
from orthoner._model.vectors.hash_index import SLOT, HashIndex
from orthoner._model.vectors.table import Entries, Rows
from orthoner._text.characters import HAN_LETTER, points_of
from orthoner._text.words import FEATURE_BASE, Words

STORED = ("pieces", "scores", "vectors")
WORD_START = "\u2581"  # as in the kernel
# Private-use characters, for a Han character that begins, continues or ends a piece.
PLACE_MARKS = "\U000f0000\U000f0001\U000f0002"

_LONGEST_PIECE = 12  # of a word that is not one piece
_LONGEST_WORD = 32  # as in the kernel
_LONGEST_HAN_PIECE = 6
_TABLE = (SLOT, int, np.uint8, np.float32, int)
_FILTER = Kernel("fill_filter", np.uint8, int, np.uint64, int)
_SPLIT = Kernel("split_runs", *_TABLE, np.uint32, np.int64, int, int, np.int64)
_ROWS = Kernel("word_rows", *_TABLE, np.uint32, np.int64, np.uint64, int, int, *[np.int64] * 3)


class UnigramTable:
    def __init__(self, pieces: Words, scores: Floats, matrix: NDArray[Any]) -> None:
        """`scores` are log probabilities. Only the directions of the matrix's rows matter."""
        self.matrix, self._pieces = matrix, pieces
        index, hashes = HashIndex(len(pieces)), pieces.hashes()
        index.add(hashes, np.arange(len(pieces)))
        homes = np.zeros(len(index.slots), np.uint8)
        _FILTER(homes, index.bits, hashes, len(hashes))
        scores = scores.astype(np.float32).reshape(len(pieces))
        self._table = index.slots, index.bits, homes, scores, FEATURE_BASE

    @classmethod
    def stored(cls, arrays: Mapping[str, NDArray[Any]]) -> "UnigramTable":
        points = points_of(arrays["pieces"].tobytes().decode() + "\n")
        is_break = points == ord("\n")
        lengths = np.diff(np.flatnonzero(is_break), prepend=-1) - 1
        return cls(Words(points[~is_break], lengths), arrays["scores"], arrays["vectors"])

    def rows(self, words: Words) -> Rows:
        lower, size = words.lower, len(words)
        whole, counts = np.empty((2, size), np.int64)
        rows = np.empty(len(lower.points) + size, np.int64)
        spelled = lower.points, lower.lengths, lower.hashes(), size
        total = _ROWS(*self._table, *spelled, _LONGEST_PIECE, whole, rows, counts)
        return Rows(rows[:total], counts, Entries(whole, whole, whole))

    def vocabulary(self, most: int) -> list[str]:
        pieces = self._pieces.strings()
        return [each[1:] for each in pieces if each[0] == WORD_START and each[1:2].isalnum()][:most]

    def in_context(self, words: Words, sentence_lengths: Ints) -> Words:
        """Each Han token in a longer piece becomes itself, the mark of its place, and that piece.

        A token is one character, but what the table knows of Chinese it knows of whole words.
        """
        is_han = (words.point_traits[words.starts] & HAN_LETTER > 0) & (words.lengths == 1)
        han = np.flatnonzero(is_han)
        if not len(han):
            return words
        opens = ~np.append(False, is_han[:-1])
        opens[starts_of(sentence_lengths)] = True
        _, run_sizes = _runs(opens[han])
        _, sizes = _runs(ranges(np.zeros_like(run_sizes), run_sizes) % _LONGEST_WORD == 0)
        characters = Words(words.points[words.starts[han]], sizes)
        size_at = np.zeros(len(han), np.int64)
        _SPLIT(*self._table, characters.points, sizes, len(sizes), _LONGEST_HAN_PIECE, size_at)

        piece_starts = np.flatnonzero(size_at > 1)
        inside = ranges(piece_starts, size_at[piece_starts])
        own_start = np.repeat(piece_starts, size_at[piece_starts])
        own_size = size_at[own_start]
        place = (inside > own_start).astype(np.int64) + (inside == own_start + own_size - 1)
        starts = starts_of(own_size + 2)
        points = np.empty((own_size + 2).sum(), np.uint32)
        points[starts], points[starts + 1] = characters.points[inside], ord(PLACE_MARKS[0]) + place
        points[ranges(starts + 2, own_size)] = characters.points[ranges(own_start, own_size)]
        return words.replaced(han[inside], Words(points, own_size + 2))


def _runs(opens: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    firsts = np.flatnonzero(opens)
    return firsts, np.diff(firsts, append=len(opens))
