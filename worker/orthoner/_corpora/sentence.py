"""A labelled sentence, and its form as raw text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orthoner._text.tokens import UNSPACED_LETTER, Tokens

UNSPACED_LANGUAGES = frozenset({"zh", "ja", "th"})


class Span(NamedTuple):
    """A labelled range of tokens or characters, end exclusive."""

    start: int
    end: int
    label: str


class JoinedText(NamedTuple):
    """A sentence as users would send it, with each gold token's offsets in it."""

    text: str
    starts: list[int]
    ends: list[int]

    def as_tokens(self) -> Tokens:
        """The gold tokens, without those that are only white space."""
        pairs = [
            (a, b) for a, b in zip(self.starts, self.ends, strict=True) if self.text[a:b].strip()
        ]
        starts, ends = np.array(pairs, np.int64).reshape(-1, 2).T
        return Tokens([self.text[start:end] for start, end in pairs], starts, ends)


@dataclass(frozen=True, slots=True)
class Sentence:
    """Gold tokens and spans over them. Untokenised text has one token per character."""

    tokens: Sequence[str]
    spans: list[Span]

    def joined(self, lang: str | None) -> JoinedText:
        separator = "" if self._is_unspaced(lang) else " "
        starts, ends, position = [], [], 0
        for token in self.tokens:
            starts.append(position)
            ends.append(position + len(token))
            position += len(token) + len(separator)
        return JoinedText(separator.join(self.tokens), starts, ends)

    def _is_unspaced(self, lang: str | None) -> bool:
        if isinstance(self.tokens, str):
            return True
        if lang is not None:
            return lang in UNSPACED_LANGUAGES
        letters = [character for token in self.tokens for character in token if character.isalpha()]
        return 3 * sum(bool(UNSPACED_LETTER.match(letter)) for letter in letters) > len(letters)


def touched_tokens(span: Span, starts: Sequence[int], ends: Sequence[int]) -> Span:
    """The tokens that a span of characters touches."""
    return Span(bisect_right(ends, span.start), bisect_left(starts, span.end), span.label)
