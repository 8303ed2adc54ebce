"""How alike two spellings of a name sound, in one alphabet or in two."""

import re
from functools import lru_cache
from itertools import product

from anyascii import anyascii

from orthoner._text.words import word_set

_CACHED_WORDS = 100_000

# Letters that anyascii gives otherwise than they sound in foreign names. Words are folded.
_DIGRAPHS = {
    "μπ": "mb",
    "ντ": "nd",
    "γκ": "ng",
    "γγ": "ng",
    "τζ": "j",
    "τσ": "ch",
    "γου": "w",
    "ου": "u",
    "αυ": "av",
    "ευ": "ev",
    "αι": "ai",
    "χ": "h",
    "υ": "i",
    "γι": "i",
    "х": "h",
    "дж": "j",
    "ł": "l",
    "ج": "j",
    "و": "u",
    "ي": "i",
    "ا": "a",
    "ו": "u",
    "י": "i",
    "ー": "",
}
_DIGRAPH = re.compile("|".join(_DIGRAPHS))
# In this order. Capitals stand for single sounds: S for sh, C for ch and J for j.
_RULES = [
    (re.compile(pattern), sound)
    for pattern, sound in {
        r"[^a-z]": "",
        r"^m(?=b)|^n(?=[dg])|(?<=[aeiou])gh(?![aeiou])|(?<=[tr])h|(?<=^w)h|(?<=[aeiou])h$": "",
        r"^ch(?=[rl])": "k",
        r"^mc": "mak",
        r"ph": "f",
        r"t?sch|tch|ch|cz": "C",
        r"sh|sz": "S",
        r"d?zh|dj|dz|dge$|j": "J",
        r"kh": "h",
        r"c(?=[eiy])": "s",
        r"ck|c|q": "k",
        r"x": "ks",
        r"ou|oo": "u",
        r"ee|ey$|y": "i",
        r"w": "v",
        r"(.)\1+": r"\1",
        r"(?<=...[^aeiou])e$": "",
    }.items()
]
_VOWELS = "aeiou"
_LOOSE, _CLOSE = 0.3, 0.4
# Sounds that transcriptions swap, and those that they add or drop.
_ALIKE = word_set("aeiou pb bv fv td kg gJ gh Ji Jh Jz JC CS Ck Ch sS sz vu mn")
_SWAPS = {
    pair: _LOOSE if own == _VOWELS else _CLOSE for own in _ALIKE for pair in product(own, own)
}
_GAPS = dict.fromkeys(_VOWELS, _LOOSE) | dict.fromkeys("hv", _CLOSE + 0.1)
_NASAL_BEFORE_STOP = re.compile("m(?=[bp])|n(?=[dtgkJ])")  # Greek spells b, d and g with one.
_DIPHTHONG_END = re.compile("(?<=[aeiou])[iu]")
_CLASSES = str.maketrans("bdm", "ptn", f"{_VOWELS}hvfgkszSCJ")
_REPEATS = re.compile(r"(.)\1+")


@lru_cache(_CACHED_WORDS)
def sound_of(word: str) -> str:
    """A folded word in a plain phonetic spelling."""
    letters = anyascii(_DIGRAPH.sub(lambda match: _DIGRAPHS[match[0]], word)).lower()
    for pattern, sound in _RULES:
        letters = pattern.sub(sound, letters)
    return letters


@lru_cache(_CACHED_WORDS)
def skeleton_of(sound: str) -> str:
    """The classes of its firm consonants, which all transcriptions of a name share."""
    return _REPEATS.sub(r"\1", _NASAL_BEFORE_STOP.sub("", sound).translate(_CLASSES))


def distance(one: str, other: str, limit: float) -> float:
    """The edit distance of two sounds, or any figure above `limit`. An unlike consonant costs 1."""
    if one == other:
        return 0
    gaps, other_gaps = _gap_costs(one), _gap_costs(other)
    row = [0.0]
    for cost in other_gaps:
        row.append(row[-1] + cost)
    for letter, gap in zip(one, gaps, strict=True):
        above, row = row, [row[0] + gap]
        for at, own in enumerate(other):
            swap = 0 if letter == own else _SWAPS.get((letter, own), 1)
            row.append(min(above[at] + swap, above[at + 1] + gap, row[at] + other_gaps[at]))
        if min(row) > limit:
            break
    return row[-1]


@lru_cache(_CACHED_WORDS)
def _gap_costs(sound: str) -> list[float]:
    costs = [_GAPS.get(letter, 1) for letter in sound]
    for pattern, cost in ((_NASAL_BEFORE_STOP, _LOOSE), (_DIPHTHONG_END, _LOOSE / 2)):
        for match in pattern.finditer(sound):
            costs[match.start()] = cost
    return costs
