"""A labelled sentence, and its form as raw text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from orthoner._text.tokens import UNSPACED_LETTER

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


@dataclass(frozen=True, slots=True)
class Sentence:
    """Gold tokens and spans over them. Untokenised text has one token per character."""

    tokens: Sequence[str]
    spans: list[Span]
    tags: Sequence[str] = field(default=(), compare=False)  # as the file has them

    def joined(self, lang: str | None) -> JoinedText:
        separator = "" if self._is_unspaced(lang) else " "
        starts, ends, position = [], [], 0
        for token in self.tokens:
            starts.append(position)
            ends.append(position + len(token))
            position += len(token) + len(separator)
        return JoinedText(separator.join(self.tokens), starts, ends)

    def character_spans(self, joined: JoinedText) -> list[Span]:
        return [Span(joined.starts[a], joined.ends[b - 1], label) for a, b, label in self.spans]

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
