"""Every other place where a redacted name or number is written, however it is spelled there."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from orthoner._annotators.redaction.cuts import Finding
from orthoner._annotators.redaction.skeleton import GAP, Skeleton, folded, words_in
from orthoner._annotators.redaction.words import EVERYDAY_NAMES, is_common
from orthoner._text.tokens import UNSPACED_LETTER

_UNMISTAKABLE = 8  # letters. So long a form counts anywhere, and with any spacing.
_LONGEST_FORM = 320
_MOST_SPELLINGS = 4
_REACH = 20  # characters around an occurrence that can bear on it
_KEPT_VERDICTS = 10_000
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_FEW_FORMS, _SHORT_TEXT = 100, 10_000
_TAKES_PREFIXES = re.compile("[\u0590-\u06ff]")
_HEXADECIMAL = re.compile(r"[0-9a-f]*")
_LETTERS = re.compile(r"[a-z]*")


class _Form(NamedTuple):
    """One way to write `finding`. A strict one counts only as it was `written`.

    `others` are the other words of a person's name, which a login may join to this one.
    """

    written: str
    folded: str
    finding: Finding
    is_strict: bool
    others: Sequence[str]


class Mentions:
    """In one text, of the forms that are added."""

    def __init__(self, text: str, lang: str) -> None:
        self._skeleton, self._lang = Skeleton(text), lang
        self._forms: dict[str, dict[str, _Form]] = defaultdict(dict)  # by letters, and spelling

    def may_hold(self, name: str) -> bool:
        """False only if the text has no word of the name."""
        letters = self._skeleton.letters
        if len(letters) > _SHORT_TEXT or UNSPACED_LETTER.match(name) or name >= "\uac00":
            return True
        return any(word in letters for word in words_in(folded(name)) if word[1:])

    def add(
        self, name: Skeleton, finding: Finding, is_strict: bool = False, others: Sequence[str] = ()
    ) -> None:
        if 1 < len(name.letters) <= _LONGEST_FORM:
            spellings = self._forms[name.letters]
            # Each spelling costs time at each occurrence, so after a few any spelling counts.
            if is_full := len(spellings) >= _MOST_SPELLINGS:
                spellings.popitem()
            old = spellings.get(name.text)
            if old is None or (old.is_strict and not is_strict) or (others and not old.others):
                is_strict = is_strict and not is_full
                spellings[name.text] = _Form(name.text, name.folded, finding, is_strict, others)

    def find(self) -> Iterator[tuple[int, int, Finding]]:
        """The start, end and finding of each. They may overlap."""
        text = self._skeleton.text
        # A text that repeats itself would else have each repeat weighed anew.
        verdicts: dict[tuple[str, str, str], tuple[int, int, Finding] | None] = {}
        for at, letters in self._occurrences(self._skeleton.letters):
            start, end = self._skeleton.span(at, at + len(letters))
            key = (letters, text[max(start - _REACH, 0) : start], text[start : end + _REACH])
            if key not in verdicts:
                if len(verdicts) > _KEPT_VERDICTS:
                    verdicts.clear()
                verdicts[key] = self._verdict(letters, start, end)
            if verdict := verdicts[key]:
                yield start + verdict[0], start + verdict[1], verdict[2]

    def _verdict(self, letters: str, start: int, end: int) -> tuple[int, int, Finding] | None:
        """The mention that an occurrence is part of, counted from the occurrence's start."""
        for form in self._forms[letters].values():
            place = (self._skeleton, start, end, form, self._lang)
            if span := _as_login(*place) or _as_mention(*place):
                return span[0] - start, span[1] - start, form.finding
        return None

    def _occurrences(self, letters: str) -> Iterator[tuple[int, str]]:
        if len(self._forms) <= _FEW_FORMS:
            for key in self._forms:
                at, done = letters.find(key), 0
                while at >= 0:
                    yield at, key
                    # Two may overlap, as in "Ann Anna". A third is only a run, as in "aaaa".
                    at, done = letters.find(key, at + (len(key) if at < done else 1)), at + len(key)
            return
        # Slower for a few, but the time of a huge document does not grow with its number of names.
        for at in range(len(letters) - 1):
            for length in (2, 3, *self._lengths.get(letters[at : at + _SHORTEST_STEM], ())):
                if (key := letters[at : at + length]) in self._forms:
                    yield at, key

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """Of the forms, by their first letters."""
        lengths = defaultdict(set)
        for key in self._forms:
            lengths[key[:_SHORTEST_STEM]].add(len(key))
        return lengths


def _as_login(
    skeleton: Skeleton, start: int, end: int, form: _Form, lang: str
) -> tuple[int, int] | None:
    """A word of a name with another or its initial: sconnor, connorsarah, sarahc."""
    if not form.others:
        return None
    letters = skeleton.folded
    before = _LETTERS.findall(letters[max(start - _REACH, 0) : start][::-1])[0][::-1]
    after = _LETTERS.findall(letters[end : end + _REACH])[0]
    attached, word = before or after, before + letters[start:end] + after
    is_joined = any(attached in (each, each[0]) for each in form.others) and not (before and after)
    if is_joined and len(word) > _SHORTEST_STEM and word.isalpha() and not is_common(word, lang):
        return start - len(before), end + len(after)
    return None


def _as_mention(
    skeleton: Skeleton, start: int, end: int, form: _Form, lang: str
) -> tuple[int, int] | None:
    """With what is attached to it, or None if the form's letters are there by chance."""
    found = skeleton.text[start:end]
    if form.is_strict and form.written not in (found, f"@{found}"):
        return None
    words, own_words = words_in(skeleton.folded[start:end]), words_in(form.folded)
    size = sum(map(len, words))
    if size < _UNMISTAKABLE and words != own_words and (len(words) > 1 or words[0].isdigit()):
        return None
    is_lowered = found.islower() and not form.written.islower()
    is_everyday = is_lowered and (found in EVERYDAY_NAMES or is_common(found, lang))
    if is_everyday or (is_lowered and size < 5 and found != form.written.lower()):
        return None
    before, after = _attached(skeleton, start, -1), _attached(skeleton, end - 1, 1)
    is_long = size >= _UNMISTAKABLE and len(words) <= max(len(own_words), size // 2)
    is_stem = (
        found[-1].isalpha() and not is_lowered and (size >= _SHORTEST_STEM or found >= "\uac00")
    )
    has_prefix = before <= 2 and size >= _SHORTEST_STEM and _TAKES_PREFIXES.match(found)
    has_ending = after <= _LONGEST_ENDING and (is_stem or skeleton.text[end : end + after] == "s")
    if (not before or has_prefix) and (not after or has_ending):
        start, end = start - before, end + after
        is_other_word = (before or after) and is_common(
            skeleton.text[start:end], lang
        )  # Mark, Market
        return None if is_other_word or _is_in_hash(skeleton, start, end) else (start, end)
    return (start, end) if is_long else None


def _attached(skeleton: Skeleton, edge: int, step: int) -> int:
    """How many more characters the word has, from the one at `edge` on. It counts only a few."""
    text, count = skeleton.text, 0
    while count <= _LONGEST_ENDING and 0 <= (other := edge + step) < len(text):
        left, right = text[min(edge, other)], text[max(edge, other)]
        if skeleton.folded[other] == GAP or left.isdigit() != right.isdigit():
            break
        if (left.islower() and right.isupper()) or UNSPACED_LETTER.search(left + right):
            break
        edge, count = other, count + 1
    return count


def _is_in_hash(skeleton: Skeleton, start: int, end: int) -> bool:
    """A UUID may spell `ada`."""
    around = skeleton.folded[max(start - 2, 0) : end + 2].strip(GAP)
    is_short = end - start < min(len(around), _SHORTEST_STEM + 1)
    return is_short and not around.isalpha() and bool(_HEXADECIMAL.fullmatch(around))
