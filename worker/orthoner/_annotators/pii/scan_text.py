"""The texts of one scan as one string, with its cues: what a validator may ask about a match."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from orthoner._annotators.pii.cues import UNSPACED, Cue, cues_in, folded, table, words

Span = tuple[int, int]

TAKEN = "\0"  # stands between two texts, and for each character that a kind has taken
REACH = 48  # characters, from a cue to its value
_BETWEEN_TEXTS = TAKEN * 3  # A cue of several words allows two characters between them.
_CLAUSE_END = re.compile(r"[\d\0\n!。।]|[?؟] *\w+ \w|\.(?<=\w{5}\.)(?<!nr\.) +[A-Z]\w+ ")
_TAG = re.compile(r"</?[a-z]{1,8}/?>")
_PAUSE = re.compile(r"[,;、]|\.(?<=\w{5}\.)(?<!nr\.) ")
_WORD = re.compile(rf"[{UNSPACED}]+|[^\s!-@\[-`{{-~°№«»“”„‘’„،؛{UNSPACED}「」『』【】、]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NUMBER_SIGN = re.compile("[#№°]|[号號]|编码|번호|เลข")
_WORDS_BEFORE = re.compile(r"(?:[^\W\d]+[ .°'’]{1,2}){1,3}\Z")
_OPENS_NEXT_VALUE = re.compile(r"\w*[ \t.:=#(+\"']{0,4}[\d\0]|\w* ?[:=]")
_NEXT_WORD = re.compile(r" ?([^\W\d]+|[%€$£₽])")
_HEADS = frozenset({"phone", "reference", "card", "document"})
_LONGEST_ABBREVIATION = 6
_WORDS_IN_A_STOP = 3  # The end of a sentence parts a cue from a value as so many words do.
_UNSPACED_WORD = 4  # characters. So many are particles and "is", and count as no word.


class Link(NamedTuple):
    """How a cue bears on a value."""

    kinds: Set[str] = frozenset()
    others: Sequence[str] = ()  # the words between them that are no fillers, and commas
    is_numbered: bool = False  # as in "customer number" and "customer #"

    def has(self, kinds: Set[str], within: int = REACH) -> bool:
        """Whether it is one of these kinds, with at most so many other words between."""
        return not self.kinds.isdisjoint(kinds) and len(self.others) <= within


_NO_LINK = Link()


class ScanText:
    def __init__(self, texts: Sequence[str], regions: Sequence[Sequence[str]]) -> None:
        """`regions` has the countries that each text may be of."""
        self.text = _BETWEEN_TEXTS.join(texts)
        sizes = (len(text) + len(_BETWEEN_TEXTS) for text in texts)
        self.starts = list(accumulate(sizes, initial=0))
        self._regions = regions
        self.cues = cues_in(self.text)
        self.kinds = frozenset[str]().union(*{cue.kinds for cue in self.cues})
        self._cues = list(self._joined(each for each in self.cues if each.kinds & _value_kinds()))
        self._cue_ends = [cue.end for cue in self._cues]
        # Where a wrapped line ended, in a text that is read without its wraps.
        self.wraps: list[int] = []

    def index_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def span_at(self, offset: int) -> Span:
        """Of the text that holds the offset."""
        index = self.index_at(offset)
        return self.starts[index], self.starts[index + 1] - len(_BETWEEN_TEXTS)

    def regions_at(self, offset: int) -> Sequence[str]:
        return self._regions[self.index_at(offset)]

    def wraps_from(self, offset: int) -> Iterator[int]:
        return map(self.wraps.__getitem__, range(bisect_left(self.wraps, offset), len(self.wraps)))

    def cues_of(self, kinds: Set[str]) -> list[Cue]:
        if kinds.isdisjoint(self.kinds):
            return []
        return [cue for cue in self.cues if not kinds.isdisjoint(cue.kinds)]

    def cues_between(self, start: int, end: int) -> list[Cue]:
        return self.cues[bisect_left(self.cues, (start,)) : bisect_left(self.cues, (end,))]

    def take(self, spans: Iterable[Span]) -> None:
        """Hides them from later kinds."""
        self.text = without(self.text, spans)

    def before(self, start: int, only: Set[str] = frozenset()) -> Link:
        """The nearest cue since the last number or sentence, or the nearest of `only`."""
        at = bisect_right(self._cue_ends, start) - 1
        while at >= 0 and start - (cue := self._cues[at]).end <= REACH:
            if only and only.isdisjoint(cue.kinds):
                at -= 1
                continue
            # A full stop after a long cue is hardly that of an abbreviation.
            last = self.text[cue.start : cue.end].rpartition(" ")[2]
            is_long = len(last) > _LONGEST_ABBREVIATION and last.isalpha() and last[-2:] != "nr"
            if not (gap := _gap(self.text[cue.end : start], is_long)):
                break
            if "holder" not in cue.kinds and "user" not in cue.kinds:
                return Link(cue.kinds, *gap)
            kinds = cue.kinds if only else self._head_of(at).kinds
            return Link(kinds, gap[0], gap[1] or self._is_numbered(cue))
        return _NO_LINK

    def after(self, end: int) -> Link:
        """The next cue of the clause, unless it opens another value. Many languages put it here."""
        at = bisect_right(self._cue_ends, end)
        if at == len(self._cues) or not 0 <= (cue := self._cues[at]).start - end <= REACH // 2:
            return _NO_LINK
        between = self.text[end : cue.start]
        gap = not any(mark in between for mark in ".,;:|") and _gap(between)
        word = _NEXT_WORD.match(self.text, cue.end, cue.end + REACH)
        number = word if word and folded(word[1]) in words("number") else None
        if not gap or _OPENS_NEXT_VALUE.match(self.text, number.end() if number else cue.end):
            return _NO_LINK
        return Link(cue.kinds, gap[0], gap[1] or "number" in cue.kinds or bool(number))

    def is_measured(self, end: int) -> bool:
        """Whether a unit or a currency follows, so that the number before is an amount."""
        word = _NEXT_WORD.match(self.text, end, end + REACH)
        return bool(word and folded(word[1]) in words("measures"))

    def _head_of(self, at: int) -> Cue:
        """Of "phone of the customer" or "Bestellung des Kunden", the first cue."""
        cue, earlier = self._cues[at], self._cues[max(at - 1, 0)]
        if 0 < cue.start - earlier.end < REACH // 4 and earlier.kinds & _HEADS:
            between = self.text[earlier.end : cue.start]
            gap = between.replace(" ", "a").isalpha() and _gap(between)
            # "My number" means a phone's only until a cue says whose: "mon numéro client".
            opening = folded(self.text[earlier.start : earlier.end]).partition(" ")[0]
            if gap and not gap[0] and opening not in words("filler"):
                return earlier
        return cue

    def _is_numbered(self, cue: Cue) -> bool:
        """By the cue's own ending, or by the words before it: "número de cliente"."""
        if "number" in cue.kinds:
            return True
        before = _WORDS_BEFORE.search(self.text, max(cue.start - REACH // 3, 0), cue.start)
        for word in reversed(_WORD.findall(folded(before[0])) if before else ()):
            if word not in words("filler"):
                return word in words("number") and word != "no"
        return False

    def _joined(self, cues: Iterable[Cue]) -> Iterator[Cue]:
        """Without the "id" of "order id", which is a word for a number there."""
        done = -REACH
        for cue in cues:
            if "id" not in cue.kinds or not 0 <= cue.start - done <= 1:
                yield cue
            done = cue.end


def without(text: str, spans: Iterable[Span]) -> str:
    """With `TAKEN` for each character of the spans, which are in order and apart."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += (text[done:start], TAKEN * (end - start))
        done = end
    return "".join(parts) + text[done:]


@cache
def _value_kinds() -> frozenset[str]:
    return frozenset({*table("cues")["cues"], "address", "postcode", "acronym"})


@lru_cache(maxsize=4096)
def _gap(text: str, may_open_with_stop: bool = False) -> tuple[tuple[str, ...], bool] | None:
    """The words that are no fillers, and whether one means "number". None if a clause ends."""
    text = _TAG.sub(" ", text)
    if _CLAUSE_END.search(text):
        return None
    others, is_numbered = _PAUSE.findall(text), bool(_NUMBER_SIGN.search(text))
    if may_open_with_stop and text.startswith(". "):
        others += ["."] * _WORDS_IN_A_STOP
    for word in _WORD.findall(text):
        key = folded(word)
        if _UNSPACED.match(word):
            others += [word] * ((len(word) - 1) // _UNSPACED_WORD)
        elif key in words("number"):
            is_numbered = True
        elif key not in words("filler") and key not in words("copula"):
            others.append(word)
    return tuple(others), is_numbered
