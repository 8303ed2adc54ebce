"""A batch's documents as one text, so that each step runs once for all of them."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from orthoner._base.arrays import Ints, ranges, starts_of
from orthoner._text.characters import Points, points_of
from orthoner._text.plain import Markup, Reading, plain_text
from orthoner._text.sentences import sentence_bounds
from orthoner._text.tokens import Tokens, tokenize
from orthoner._text.words import Words


class TextBatch:
    """`bounds` are token indices: each neighbouring pair is a document.

    `texts` are as they arrived. Tokens and `offsets` index `plain_texts`, joined by spaces.
    """

    def __init__(
        self,
        texts: Sequence[str],
        given: Sequence[Tokens] = (),
        markup: Markup = "none",
        readings: Mapping[int, Reading] | None = None,
    ) -> None:
        """With `given` tokens for each text, each is also taken as one sentence.

        `readings`, by the index of their text, take the place of what `markup` would give.
        """
        self.texts = self.plain_texts = texts
        text = " ".join(texts)
        self.marked_up: Mapping[int, Reading] = readings if readings and not given else {}
        if readings is None and not given and (markup != "none" or "&" in text):
            found = enumerate(plain_text(each, markup) for each in texts)
            self.marked_up = {index: plain for index, plain in found if plain}
        if self.marked_up:
            self.plain_texts = texts = [
                self.marked_up[index].text if index in self.marked_up else each
                for index, each in enumerate(texts)
            ]
            text = " ".join(texts)
        self.offsets = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        self._is_given = bool(given)
        if given:
            shifts = np.repeat(self.offsets, [len(each) for each in given])
            starts, ends = np.concatenate([(each.starts, each.ends) for each in given], axis=1)
            self.tokens = Tokens(text, starts + shifts, ends + shifts)
        else:
            self.tokens = tokenize(text)
        self.bounds = np.append(np.searchsorted(self.tokens.starts, self.offsets), len(self.tokens))

    def sentence_bounds(self) -> Ints:
        return self._sentence_bounds

    def document_of(self, tokens: Ints) -> Ints:
        return np.searchsorted(self.bounds, tokens, side="right") - 1

    def words(self, tokens: Ints) -> Words:
        starts = self.tokens.starts[tokens]
        lengths = self.tokens.ends[tokens] - starts
        return Words(self.points[ranges(starts, lengths)], lengths)

    @cached_property
    def _sentence_bounds(self) -> Ints:
        if self._is_given:
            return np.unique(self.bounds)
        return sentence_bounds(self.tokens, self.bounds)

    @cached_property
    def points(self) -> Points:
        return points_of(self.tokens.text)
