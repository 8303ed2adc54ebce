"""The encoder of a transformer: sentences to windows of pieces.

Sentences that follow each other share a window while they fit, and so give each other context. One
that is longer than a window is read in several, which overlap. A code is a start mark and a piece's
id. The engine gives two sets of emissions for a piece: one for the first token in it, and one for
any later ones, as a piece may hold several Han characters.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from orthoner._base.arrays import Bools, ranges, starts_of
from orthoner._engines.engine import Emissions
from orthoner._engines.network import Encoded, Sentences
from orthoner._model.pieces import pieces_of
from orthoner._text.windows import windows

if TYPE_CHECKING:
    from tokenizers import Tokenizer

CODE_WIDTH, ID_COLUMN = 2, 1


class PieceEncoder:
    def __init__(self, tokenizer: "Tokenizer", window: int) -> None:
        """`window` counts the two pieces that open and close it."""
        self._tokenizer, self._room = tokenizer, window - 2
        self._opening, self._closing = tokenizer.encode("").ids
        # No vocabulary has the last private-use character, so this is the piece for the unknown.
        self._unknown = tokenizer.encode("\U0010fffd", add_special_tokens=False).ids[-1:]

    def __call__(self, sentences: Sentences) -> Encoded:
        words, bounds = sentences.words.strings(), [0, *sentences.lengths.cumsum().tolist()]
        cut = [pieces_of(self._tokenizer, words[start:end]) for start, end in pairwise(bounds)]
        ids, firsts, is_inner = map(np.concatenate, zip(*cut, strict=True))
        sizes = np.array([len(each.ids) for each in cut])
        firsts += starts_of(sizes).repeat(sentences.lengths)

        passages = _passage_starts(sizes.tolist(), sentences.continues, self._room)
        own = windows(np.array([*passages, len(ids)]), self._room, self._room // 8)
        counts = own.ends - own.starts
        lengths = counts + 2
        starts = starts_of(lengths)
        codes = np.zeros((lengths.sum(), CODE_WIDTH), np.int32)
        codes[starts, ID_COLUMN] = self._opening
        codes[ranges(starts + 1, counts), ID_COLUMN] = ids[ranges(own.starts, counts)]
        codes[starts + 1 + counts, ID_COLUMN] = self._closing

        window_of = np.searchsorted(own.core_ends, firsts, side="right")
        rows = starts[window_of] + 1 + firsts - own.starts[window_of]

        def for_tokens(emissions: Emissions) -> Emissions:
            own: Emissions = emissions.reshape(2 * len(codes), -1)[2 * rows + is_inner]
            return own

        return Encoded(codes, lengths, np.isin(ids[firsts], self._unknown), for_tokens)


def _passage_starts(sizes: Sequence[int], continues: Bools, room: int) -> Iterator[int]:
    """The first piece of each run of whole sentences that fits `room`, or is one sentence."""
    start = end = 0
    for size, may_join in zip(sizes, continues, strict=True):
        if not (end and may_join and end + size - start <= room):
            yield (start := end)
        end += size
