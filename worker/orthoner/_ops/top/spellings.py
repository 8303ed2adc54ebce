"""Groups the spellings of a name: with and without accents, inflected, and transliterated."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product

from orthoner._annotators.linking.spelling import bases_in_name, without_accents
from orthoner._ops.top.sounds import distance, skeleton_of, sound_of

Words = tuple[str, ...]

_MOST_BASES, _MOST_WORDS = 200, 6
# Comparing sounds is slow. Of each script the commonest names are compared, with fewer still.
_MOST_COMPARED, _MOST_SOUNDED, _MOST_ALIKE = 20_000, 10_000, 24
# The distance for each letter. One word is easily another's namesake.
_FARTHEST, _FARTHEST_ALONE, _FARTHEST_WORD = 0.15, 0.16, 0.3
_DIGIT = re.compile(r"\d")
_VAGUE_SCRIPTS = (
    "ARABIC",
    "HEBREW",
    "CJK",
    "KATAKANA",
)  # They leave out vowels, or tell no l from r.
_LEAST_LETTERS, _LEAST_IN_ONE_ALPHABET = 3, 9


@dataclass(eq=False)
class Spelling:
    """`head` is the first spelling of its group."""

    words: Words
    languages: set[str] = field(default_factory=set)
    documents: int = 0
    is_acronym: bool = False
    is_inflected: bool = False

    def __post_init__(self) -> None:
        self.head = self

    @cached_property
    def script(self) -> str:
        return unicodedata.name(self.words[0][0], "").partition(" ")[0]

    @cached_property
    def word_bases(self) -> list[Words]:
        """For each word, itself and then what it may be a form of."""
        if "en" in self.languages or self.is_acronym or len(self.words) > _MOST_WORDS:
            return [(word,) for word in self.words]
        each_language = (bases_in_name(self.words, lang) for lang in sorted(self.languages))
        bases = [tuple(dict.fromkeys(sum(own, ()))) for own in zip(*each_language, strict=True)]
        if self.script == "GREEK":  # Its base forms have endings too: Τόμας is no form of Τομ.
            stems = [own[0].removesuffix("σ")[:-1] for own in bases]
            return [
                tuple(b for b in own if not s.startswith(b))
                for s, own in zip(stems, bases, strict=True)
            ]
        return bases


def group_spellings(spellings: Collection[Spelling]) -> None:
    """Sets the `head` of each. All have one label."""
    groups = _Groups(spellings)
    # English does not inflect, and a base form is seldom longer than its inflected forms.
    for each in sorted(spellings, key=lambda s: ("en" not in s.languages, len("".join(s.words)))):
        groups.join_inflected(each)
    heads = [each for each in spellings if each.head is each and not each.is_acronym]
    heads.sort(key=lambda each: (each.script != "LATIN", -groups.documents[each], each.words))
    compared: Counter[str] = Counter()
    for each in heads:
        compared[each.script] += 1
        if compared[each.script] <= _MOST_COMPARED:
            groups.join_transliterated(each)
    for each in spellings:
        each.head = each.head.head


class _Groups:
    def __init__(self, spellings: Collection[Spelling]) -> None:
        self.documents: dict[Spelling, int] = defaultdict(int)  # of a head and its inflected forms
        self._members: dict[Spelling, list[Spelling]] = defaultdict(list)
        self._by_words: dict[Words, Spelling] = {}
        self._by_base: dict[Words, Spelling] = {}
        self._by_skeleton: dict[Words, list[Spelling]] = defaultdict(list)
        self._sounded = 0
        # A base counts if it is in use, or if two words may be forms of it.
        seen: dict[str, str] = {}
        self._useful = {without_accents(word) for each in spellings for word in each.words}
        for own in {own for each in spellings for own in each.word_bases if own[1:]}:
            self._useful.update(b for b in own[1:] if seen.setdefault(b, own[0]) != own[0])

    def join_inflected(self, spelling: Spelling) -> None:
        own, *bases = self._bases(spelling)
        found = self._by_words.get(own)
        if not found and (found := next(filter(None, map(self._by_words.get, bases)), None)):
            spelling.is_inflected = True
        if not found:  # Both may be inflected: Трампа and Трампом.
            others = filter(None, map(self._by_base.get, (own, *bases)))
            found = next((each for each in others if each.languages & spelling.languages), None)
        head = spelling.head = found.head if found else spelling
        self._by_words.setdefault(own, spelling)
        if head is spelling and (spelling.script != "LATIN" or len(own) > 1):
            for base in bases:
                self._by_base.setdefault(base, spelling)
        self.documents[head] += spelling.documents
        self._members[head].append(spelling)

    def join_transliterated(self, spelling: Spelling) -> None:
        letters = "".join(spelling.words)
        if (
            len(spelling.words) > _MOST_WORDS
            or len(letters) < _LEAST_LETTERS
            or _DIGIT.search(letters)
        ):
            return
        skeletons = list(_skeletons(spelling))
        alike = {other: None for each in skeletons for other in self._by_skeleton.get(each, ())}
        languages = set().union(*(each.languages for each in self._members[spelling]))
        found = [
            (apart, number, other)
            for number, other in enumerate(alike)
            if (apart := _distance_of(spelling, languages, other)) is not None
        ]
        if found:
            spelling.head = min(found)[2]
        elif self._sounded < _MOST_SOUNDED and len(self._by_skeleton[skeletons[0]]) < _MOST_ALIKE:
            self._by_skeleton[skeletons[0]].append(spelling)
            self._sounded += 1

    def _bases(self, spelling: Spelling) -> list[Words]:
        """Its own words first. All are without accents."""
        choices = (
            [base for base in map(without_accents, own) if base in self._useful]
            for own in spelling.word_bases
        )
        return list(islice(product(*choices), _MOST_BASES))


def _skeletons(spelling: Spelling) -> Iterator[Words]:
    """Its own first."""
    choices = (dict.fromkeys(skeleton_of(sound_of(b)) for b in own) for own in _sounded(spelling))
    return islice(product(*choices), _MOST_BASES)


def _sounded(spelling: Spelling) -> list[Words]:
    """Each word, and those of its bases that only lack an ending."""
    return [tuple(b for b in own if own[0].startswith(b)) for own in spelling.word_bases]


def _distance_of(spelling: Spelling, languages: set[str], other: Spelling) -> float | None:
    """None if they are too far apart to be one name."""
    sounds = [sound_of(word) for word in other.words]
    letters = sum(map(len, sounds))
    if spelling.script == other.script:  # Wladimir Putin and Vladimir Poutine
        is_same = sounds == [sound_of(word) for word in spelling.words]
        is_long = letters >= _LEAST_IN_ONE_ALPHABET and len(sounds) > 1
        return 0 if is_same and is_long and languages.isdisjoint(other.languages) else None
    total = 0.0
    for sound, bases in zip(sounds, _sounded(spelling), strict=True):
        limit = _FARTHEST_WORD * max(len(sound), _LEAST_LETTERS)
        if (apart := min(distance(sound, sound_of(base), limit) for base in bases)) > limit:
            return None
        total += apart
    if len(sounds) > 1:
        return total if total <= _FARTHEST * letters else None
    is_vague = spelling.script in _VAGUE_SCRIPTS
    return total if total <= _FARTHEST_ALONE * (letters - 2) / (1 + is_vague) else None
