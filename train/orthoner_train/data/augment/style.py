"""What real streams have and Wikipedia lacks. Each edit may return its example unchanged."""

import re
import string
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from random import Random

from orthoner._language.codes import UNDETERMINED
from orthoner._text.tokens import tokenize
from orthoner_train.data.augment.edits import chained, named, regrouped, word_labels
from orthoner_train.data.augment.names import NamePool
from orthoner_train.data.examples import Example
from orthoner_train.data.tags import UNKNOWN

_STOPS = (".", "。", "।")
_VOWELS, _CONSONANTS = "aeiou", "bdfghjklmnprstwy"
_PARTICLES = "ووبل"  # and, in, for
# The bare prefix of a noun's class, and its forms for "and", "by", "to", "in" and "of".
_CLASS_PREFIXES = {
    "PER": [*["u"] * 7, "no", "ngu", "ku", "ka", "lika", "sika", "zika"],
    "LOC": [*["e"] * 5, "i", "u", "ne", "kwi", "nase", "yase", "wase", "base", "zase", "lase"],
    "ORG": [*["i"] * 6, "ne", "yi", "kwi", "ye", "we", "be", "ze", "le", "se"],
}
_PREFIXED = re.compile(r"([A-Za-z][a-z]*)(-?)[A-Z]")
_PLANTED_SHARE = 0.8


def joined(first: Example, second: Example) -> Example:
    """Two sentences as one, as when the splitter was in doubt."""
    if (first.lang, first.unmarked) != (second.lang, second.unmarked):
        return first
    return chained(first, first, second)


def recased(example: Example, chance: Random) -> Example:
    """Chat and headlines: in one case throughout, and often with no full stop."""
    styles: list[Callable[[str], str]] = [*[str.lower] * 4, *[str.upper] * 2, _headline_case, str]
    styles += [_title_case] * 2
    words = list(map(chance.choice(styles), example.words))
    is_free = len(words) > max([1, *(span.end for span in example.spans)])
    if is_free and words[-1] in _STOPS and chance.random() < 0.5:
        words.pop()
    return replace(example, words=words)


def decorated(example: Example, names: NamePool, chance: Random) -> Example:
    edits = [_with_dateline, _as_list, _as_list, _as_post, _as_post]
    return chance.choice(edits)(example, names, chance)


def with_particles(example: Example, chance: Random, on_any_word: bool = False) -> Example:
    """Arabic writes some words as one with the next, names too.

    A translation has none yet, so on its names alone a particle would come to mean a name.
    """
    groups = [[word] for word in example.words]
    starts, share = [span.start for span in example.spans], 0.5
    if on_any_word:
        inner = {index for start, end, _ in example.spans for index in range(start + 1, end)}
        starts, share = [index for index in range(len(groups)) if index not in inner], 0.3
    for start in starts:
        word = example.words[start]
        is_bare = "\u0621" <= word[0] <= "\u064a" and word[0] not in _PARTICLES
        if is_bare and chance.random() < share:
            particle = chance.choice(_PARTICLES)
            groups[start] = [particle + (word[1:] if (particle + word).startswith("لال") else word)]
    return regrouped(example, groups)


def as_xhosa(example: Example, chance: Random) -> Example:
    """Xhosa joins a prefix to every name, as in uMandela and i-ANC, and no open corpus shows it."""
    groups = [[word] for word in example.words]
    for start, _, label in example.spans:
        word = example.words[start]
        if word.isascii() and word[0].isupper():
            prefix = chance.choice(_CLASS_PREFIXES.get(label, _CLASS_PREFIXES["ORG"]))
            hyphen = "-" * (word.isupper() or word[0] in "AEIOU" or chance.random() < 0.1)
            groups[start] = tokenize((prefix if start else prefix.title()) + hyphen + word).words
    prefixed = regrouped(example, groups)
    return example if prefixed.words == example.words else replace(prefixed, lang="xh")


def with_planted_names(example: Example, names: NamePool, chance: Random) -> Example:
    """Known names in place of capitalised words that nobody could label.

    Without them, all that a model learns of such a language is that its words are no names.
    """
    labels, known = word_labels(example), {span.start: span for span in example.spans}
    parts: list[Example | list[str]] = []
    for is_unknown, run in groupby(range(len(labels)), lambda at: labels[at] == UNKNOWN):
        places = list(run)
        first, words = places[0], example.words[places[0] : places[-1] + 1]
        spans = [known[at] for at in places if at in known]
        moved = [span._replace(start=span.start - first, end=span.end - first) for span in spans]
        is_chosen = is_unknown and chance.random() < _PLANTED_SHARE
        planted = _name_for(words, example.lang, not first, names, chance) if is_chosen else None
        parts.append(planted or replace(example, words=words, spans=moved))
    return chained(example, *parts)


def _name_for(
    words: list[str], lang: str, opens: bool, names: NamePool, chance: Random
) -> Example | None:
    """It keeps the words' prefix, and is of a kind that may have it."""
    prefix, kinds = "", list(_CLASS_PREFIXES) * (not opens and words[0][0].isupper())
    if lang == "xh":
        found = _PREFIXED.match("".join(words[:3]) if words[1:2] == ["-"] else words[0])
        prefix, bare = (found[1] + found[2], found[1].lower()) if found else ("", "")
        kinds = [kind for kind, own in _CLASS_PREFIXES.items() for each in own if each == bare]
    label = chance.choice(kinds) if kinds else ""
    if not (name := label and names.in_latin(label, chance)):
        return None
    return named(lang, [*tokenize(prefix + name[0]).words, *name[1:]], label)


def ciphered(example: Example, chance: Random) -> Example:
    """The names amid a language that the encoder has never read, which it would take for a title.

    All other words get other letters, and some names do too.
    """
    letters = "".join(example.words)
    if sum(map(str.isascii, letters)) < 0.9 * len(letters) or letters.islower():
        return example
    marks = chance.choice([[""], ["", "", "\u0301", "\u0300", "\u0323", "\u0323\u0301"]])
    vowels = dict(zip(_VOWELS, chance.sample(_VOWELS, len(_VOWELS)), strict=True))
    consonants = dict(zip(_CONSONANTS, chance.sample(_CONSONANTS, len(_CONSONANTS)), strict=True))

    def letter(old: str) -> str:
        low = old.lower()
        new = vowels[low] + chance.choice(marks) if low in vowels else consonants.get(low, low)
        return new.upper() if old.isupper() else new

    kept = {at for a, b, _ in example.spans if chance.random() < 0.75 for at in range(a, b)}
    words = [
        word if at in kept else unicodedata.normalize("NFC", "".join(map(letter, word)))
        for at, word in enumerate(example.words)
    ]
    return replace(example, words=words, lang=UNDETERMINED)


def _title_case(word: str) -> str:
    return word.capitalize() if word.islower() or len(word) > 2 else word


def _headline_case(word: str) -> str:
    return word.capitalize() if len(word) > 3 and word.islower() else word


def _with_dateline(example: Example, names: NamePool, chance: Random) -> Example:
    lang = example.lang
    place, source = names.choose(lang, "LOC", chance), names.choose(lang, "ORG", chance)
    if not (place and source):
        return example
    opening = named(lang, chance.choice([place, tuple(map(str.upper, place))]), "LOC")
    credit = chained(example, ["("], named(lang, source, "ORG"), [")"])
    day = [",", f"{chance.randint(1, 28)}.{chance.randint(1, 12)}.{chance.randint(1990, 2030)}"]
    middle = chance.choice([credit, credit, chained(example, day), chained(example)])
    return chained(example, opening, middle, [chance.choice("--:.")], example)


def _as_list(example: Example, names: NamePool, chance: Random) -> Example:
    """A name alone, as in a signature or a cell, or several with a separator."""
    if not example.spans:
        return example
    label = chance.choice(example.spans).label
    separator, is_numbered = chance.choice(",,;|/•*"), chance.random() < 0.2
    parts: list[Example | list[str]] = []
    for number in range(1, chance.choice([1, 1, 1, 2, 3, 5]) + 1):
        if name := names.choose(example.lang, label, chance):
            parts += [
                [str(number), ")"] if is_numbered else [separator],
                named(example.lang, name, label),
            ]
    return chained(example, *parts[not is_numbered :]) if parts else example


def _as_post(example: Example, names: NamePool, chance: Random) -> Example:
    """A hashtag leaves a name a name and a word a word. A handle and a link are not entities."""
    inside = {index for start, end, _ in example.spans for index in range(start, end)}
    plain = [w for i, w in enumerate(example.words) if i not in inside and w.isalpha()] or ["news"]
    noise = "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(5, 12)))
    handle = ["@", *tokenize(f"{chance.choice(plain).lower()}{chance.randint(1, 999)}").words]
    topics: list[Example | list[str]] = [["#"], [chance.choice(plain)]]
    if example.spans:
        start, end, label = chance.choice(example.spans)
        if end - start == 1:
            topics += [["#"], named(example.lang, example.words[start:end], label)]
    link = [f"https://{noise[:4].lower()}.{chance.choice(['com', 'org', 'co'])}/{noise}"]
    before = chance.choice([[], handle, ["RT", *handle, ":"]])
    endings: list[list[Example | list[str]]] = [topics, [link], [*topics, link]]
    return chained(example, before, example, *chance.choice(endings))
