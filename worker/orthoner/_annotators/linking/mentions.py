"""One way in which a document writes a name, and how such ways relate."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat

import regex

from orthoner._annotators.linking.spelling import (
    CACHED_NAMES,
    bases_in_name,
    bases_of,
    stable_part,
    without_possessive,
    words_of,
)
from orthoner._annotators.name_words import TITLES
from orthoner._text.words import word_set

_LEGAL_FORMS = word_set(
    """the inc incorporated corp corporation co company ltd limited llc llp lp plc group holding
    holdings ag se gmbh kg kgaa sa sas sarl spa srl nv bv ab asa as oy oyj pty ооо оао пао ао зао"""
)
GENERATIONS = word_set("jr junior sr senior ii iii iv младший")
_TITLES = frozenset(words_of(" ".join(TITLES)))
_SHORT_TITLE = regex.compile(
    r"^(?:(?i:г-(?:н|ж)\w{0,2}|д-р\w{0,2}|мистер|миссис|мисс)|Δρ\.?|κ\.) (?=\w)"
)
_ACRONYM_LETTERS = range(2, 9)
_UNSPACED = {
    "PER": regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}]{1,6}"),
    "ORG": regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]{2,20}"),
}
_UNSPACED_LEGAL_FORM = regex.compile(
    r"^(?:株式会社|주식회사)(?=..)|(?<=..)(?:(?:集[团團])?(?:股份)?(?:有限)?公司|集[团團]|株式会社|그룹)$"
)
# Korean spans take in the particle. These are seldom the last syllable of a name.
_PARTICLE = regex.compile(r"(?<=\w\p{Hangul})(?:(?:에서|에게|으로)는?|는|를)$")


Link = Mapping[str, str | float]  # fields for an entity


@lru_cache(CACHED_NAMES)
def identity(text: str, label: str) -> tuple[str, ...]:
    """The words that tell a name from others, so not `Inc` or `Mrs`."""
    if label == "ORG" and text > "\u3000":
        text = _UNSPACED_LEGAL_FORM.sub("", text)
    if label == "PER" and not text.isascii():
        text = _SHORT_TITLE.sub("", text)
    words = words_of(without_possessive(text))
    if label == "ORG" and not _LEGAL_FORMS.isdisjoint(words):
        words = tuple(word for word in words if word not in _LEGAL_FORMS) or words
    while label == "PER" and words[1:] and words[0] in _TITLES:
        words = words[1:]
    return words


def without_particle(name: str) -> str:
    return _PARTICLE.sub("", name) if "\uac00" <= name[-1:] <= "\ud7a3" else name


class Mention:
    """All entities of a document with this text and label. `order` counts up through it."""

    is_used_as_place = False  # whatever its label: in Henderson
    score = 0.0  # the best of its entities'

    def __init__(self, text: str, label: str, order: int, link: Link | None) -> None:
        self.text, self.label, self.order, self.link = text, label, order, link
        self.words = identity(text, label)
        self.acronym = _acronym(text) if text[-1].isupper() or text[-1] == "." else ""
        self.place_name = text  # with a word beside the span that belongs to it: Washington state
        self.is_settled = link is not None  # by a list, or by an acronym's full name

    @property
    def is_unspaced(self) -> bool:
        """Whether its script writes the parts of such a name as one word."""
        pattern = _UNSPACED.get(self.label) if self.text > "\u3000" else None
        return bool(pattern and pattern.fullmatch(self.text))

    def initials(self) -> set[str]:
        """Of all words, and of those with a capital: Bank of England is BoE and BE."""
        words = self.text.replace("-", " ").split()
        main = [word for word in words if not word[0].islower()]
        long = [word for word in words if len(word) > 3 or not word[0].islower()]
        choices = {"".join([word[0] for word in each]) for each in (words, main, long, self.words)}
        return {"".join(words_of(each)) for each in choices}


def _acronym(text: str) -> str:
    """Its letters, if it is written as one: WHO, U.N., BoE."""
    letters = text.replace(".", "")
    is_one = len(letters) in _ACRONYM_LETTERS and letters[-1].isupper() and letters[0].isupper()
    return "".join(words_of(letters)) if is_one and " " not in letters else ""


def is_same(one: Mention, other: Mention, lang: str) -> bool:
    """But for case endings and legal forms."""
    if len(one.words) != len(other.words):
        return False
    if one.label == "PER" or lang != "de":
        return _all_agree(one.words, other.words, lang)
    pairs = zip(bases_in_name(one.words, lang), bases_in_name(other.words, lang), strict=True)
    return not any(set(own).isdisjoint(others) for own, others in pairs)


def is_short_for(short: Mention, full: Mention, lang: str) -> bool:
    if short.label == "PER":
        if short.is_unspaced and full.is_unspaced:
            return full.words[0].startswith(short.words[0])
        words = short.words[1:] if lang == "fr" and short.text.startswith("M. ") else short.words
        return _is_part_of_person(words, full.words, lang)
    if short.label == "ORG" and short.is_unspaced and full.is_unspaced:
        return short.order > full.order and full.words[0].startswith(short.words[0])
    if short.label != "ORG" or len(short.words) >= len(full.words):
        return False
    # "Siemens" before any "Siemens Energy" is rather the parent, as UN is of "UN Security Council".
    if short.order < full.order or short.acronym:
        return False
    is_last_of_two = len(full.words) == 2 and _agree(short.words[0], full.words[1], lang)
    return is_last_of_two or _all_agree(short.words, full.words, lang)


def _is_part_of_person(short: Sequence[str], full: Sequence[str], lang: str) -> bool:
    """Only the last word may come after a gap: George W. Bush is not George H. W. Bush."""
    if len(short) == 1 and short[0] in full:  # by far the commonest case
        return True
    *first, last = short
    if first and full[-1] in GENERATIONS and last != full[-1]:
        return False

    def fits(word: str, other: str) -> bool:
        return word == other[0] or _agree(word, other, lang)

    return any(
        all(map(fits, first, full[start:])) and any(fits(last, each) for each in rest)
        for start in range(len(full) - len(first))
        if (rest := full[start + len(first) :])
    )


def could_spell(acronym: str, full: Mention) -> bool:
    """Loosely, as EZB does Europäische Zentralbank."""
    letters = iter("".join(full.words))
    return acronym[:1] == next(letters, None) and all(each in letters for each in acronym[1:])


def _all_agree(words: Sequence[str], others: Sequence[str], lang: str) -> bool:
    return all(map(_agree, words, others, repeat(lang)))


def _agree(word: str, other: str, lang: str) -> bool:
    return word == other or (
        stable_part(word) == stable_part(other)
        and not set(bases_of(word, lang)).isdisjoint(bases_of(other, lang))
    )
