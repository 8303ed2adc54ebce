"""Every other place where a redacted name or number is written, however it is spelled there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from orthoner._annotators.name_words import TITLES
from orthoner._annotators.redaction.cuts import Finding, lies_within
from orthoner._annotators.redaction.skeleton import GAP, Skeleton, words_in
from orthoner._text.characters import HAN
from orthoner._text.tokens import UNSPACED_LETTER
from orthoner._text.words import word_set

PEOPLE = ("PER", "PERSON")
LIKELY = 0.2  # a chance that is far more than a doubt
_UNMISTAKABLE = 8  # letters. So long a form counts anywhere, and with any spacing.
_LONGEST_FORM = 320
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_FEW_FORMS = 500
_EAST_ASIAN_NAME = re.compile(f"[{HAN}\uac00-\ud7a3]{{3,4}}")
_TAKES_PREFIXES = re.compile("[\u0590-\u06ff]")
_WORD = re.compile(r"\S+")
_HEXADECIMAL = re.compile(r"[0-9a-f]*")
# In lower case these are no mention of a Will, a May or a Van.
_EVERYDAY_WORDS = word_set(
    """
    will may mark bill grant rose hope page price long young white black brown green day best good
    case chase drew frank rich rob sue pat ray art max love cook hill hall park wood king ward west
    can the van von der den del des les dos das bin ben son sun man mas per sin dan
    """
)


class _Form(NamedTuple):
    """One way to write `finding`. A `strict` one counts only as it was `written`."""

    written: str
    folded: str
    finding: Finding
    is_strict: bool


class Mentions:
    """Of one document's redacted entities."""

    def __init__(self) -> None:
        self._forms: dict[str, dict[str, _Form]] = defaultdict(dict)  # by letters, and spelling

    def add(self, name: Skeleton, finding: Finding, is_doubtful: bool = False) -> None:
        """A doubtful name may well be a common word, so its other spellings stay."""
        self._add_form(name, finding, is_doubtful)
        entity = finding.entity
        if entity["label"] in PEOPLE and (not is_doubtful or entity["score"] >= LIKELY):
            for part in (each for each in _parts(name) if each.lower() not in TITLES):
                self._add_form(Skeleton(part), finding, is_doubtful or len(part) == 2)

    def find(self, text: str, known: bytearray) -> Iterator[tuple[int, int, Finding]]:
        """The start, end and finding of each that is not `known`. They may overlap."""
        skeleton = Skeleton(text)
        for at, letters in self._occurrences(skeleton.letters):
            start, end = skeleton.span(at, at + len(letters))
            if lies_within(known, start, end):
                continue
            for form in self._forms[letters].values():
                if span := _as_mention(skeleton, start, end, form):
                    yield *span, form.finding
                    break

    def _occurrences(self, letters: str) -> Iterator[tuple[int, str]]:
        if len(self._forms) <= _FEW_FORMS:
            for key in self._forms:
                at = letters.find(key)
                while at >= 0:
                    yield at, key
                    at = letters.find(key, at + 1)
            return
        # Slower for a few, but the time of a huge document does not grow with its number of names.
        for at in range(len(letters)):
            for length in self._lengths.get(letters[at : at + 2], ()):
                if (key := letters[at : at + length]) in self._forms:
                    yield at, key

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """Of the forms, by their first two letters."""
        lengths = defaultdict(set)
        for key in self._forms:
            lengths[key[:2]].add(len(key))
        return lengths

    def _add_form(self, skeleton: Skeleton, finding: Finding, is_strict: bool) -> None:
        if 1 < len(skeleton.letters) <= _LONGEST_FORM:
            written, spellings = skeleton.text, self._forms[skeleton.letters]
            if written not in spellings or (spellings[written].is_strict and not is_strict):
                spellings[written] = _Form(written, skeleton.folded, finding, is_strict)


def _parts(skeleton: Skeleton) -> Iterator[str]:
    """Given names and surnames, without the `de` of Ana de Sá."""
    name = skeleton.text
    if _EAST_ASIAN_NAME.fullmatch(name):
        yield from (name[:2], name[-2:])
    elif not name.isalpha():
        words = (name[slice(*word.span())] for word in _WORD.finditer(skeleton.folded))
        yield from (w for w in words if not w.islower() or (name.islower() and len(w) > 2))


def _as_mention(skeleton: Skeleton, start: int, end: int, form: _Form) -> tuple[int, int] | None:
    """With what is attached to it, or None if the form's letters are there by chance."""
    found, words = skeleton.text[start:end], words_in(skeleton.folded[start:end])
    size, own_words = sum(map(len, words)), words_in(form.folded)
    if form.is_strict and form.written not in (found, f"@{found}"):
        return None
    if size < _UNMISTAKABLE and words != own_words and (len(words) > 1 or words[0].isdigit()):
        return None
    is_lowered = found.islower() and not form.written.islower()
    if is_lowered and (found in _EVERYDAY_WORDS or (size < 5 and found != form.written.lower())):
        return None
    before, after = _attached(skeleton, start, -1), _attached(skeleton, end - 1, 1)
    is_long = size >= _UNMISTAKABLE and len(words) <= max(len(own_words), size // 2)
    is_stem = (
        found[-1].isalpha() and not is_lowered and (size >= _SHORTEST_STEM or found >= "\uac00")
    )
    has_prefix = before <= 2 and size >= _SHORTEST_STEM and _TAKES_PREFIXES.match(found)
    has_ending = after <= _LONGEST_ENDING and (is_stem or skeleton.text[end : end + after] == "s")
    if (not before or has_prefix) and (not after or has_ending):
        return (start - before, end + after) if not _is_in_hash(skeleton, start, end) else None
    return (start, end) if is_long else None


def _attached(skeleton: Skeleton, edge: int, step: int) -> int:
    """How many more characters the word has, from the one at `edge` on. It counts only a few."""
    text, folded, count = skeleton.text, skeleton.folded, 0
    while count <= _LONGEST_ENDING and 0 <= (other := edge + step) < len(text):
        left, right = text[min(edge, other)], text[max(edge, other)]
        if folded[other] == GAP or left.isdigit() != right.isdigit():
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
