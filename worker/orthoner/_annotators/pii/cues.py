"""What the words around a number say that it is."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import regex

from orthoner._text.characters import HAN, NEEDS_DICTIONARY

_REACH = 40  # characters
DISMISSING = ("reference", "account", "version")
_DISMISSING_REACH = 16  # A miss costs more than a false alarm, so these must stand close.
_CLAUSE_START = re.compile(r"(?s).*(?:[\d\0!?。।؟]|\.(?<=\w{5}\.)(?<!nr\.)\s|\n\s*\n)")
_REST_OF_CLAUSE = re.compile(r"[^\d\0!?。।؟.,，、;:(|\n]{0,24}")
_NEXT_NUMBER = re.compile(r"[\s.:(+]{0,4}[\d\0]")
_WORD = regex.compile(r"(?r)\w+(?:/\w)?")
_GLUES = re.compile(f"[{HAN}{NEEDS_DICTIONARY}\u0590-\u06ff\uac00-\ud7a3]")


def cue_before(text: str, start: int) -> str:
    """The kind in cues.toml of the nearest cue since the last number or sentence, if any."""
    window = text[max(start - _REACH, 0) : start].lower()
    if earlier := _CLAUSE_START.match(window):
        window = window[earlier.end() :]
    following = ""
    for word in _WORD.finditer(window):
        if kind := _cue_pairs().get((word[0], following)) or _kind_of(word[0]):
            between = window[word.end() :]
            is_far = len(between) > _DISMISSING_REACH or "," in between or "，" in between
            return "" if is_far and kind in DISMISSING else kind
        following = word[0]
    return ""


def cue_after(text: str, end: int) -> str:
    """That of the first cue, unless it opens the next number. Many languages put it here."""
    clause = _REST_OF_CLAUSE.match(text, end)
    if not clause or _NEXT_NUMBER.match(text, clause.end()):
        return ""
    words = _WORD.findall(clause[0].lower())[::-1]
    kinds = (_cue_pairs().get(pair) or _kind_of(pair[0]) for pair in pairwise([*words, ""]))
    return next(filter(None, kinds), "")


@lru_cache(maxsize=20_000)
def _kind_of(word: str) -> str:
    """Of its last cue, as a word may be a whole phrase in Chinese."""
    found = [match.lastgroup for match in _cues().finditer(word)]
    return str(found[-1]) if found else ""


@cache
def _listed() -> dict[str, list[str]]:
    kinds = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
    return {kind: cues.split() for kind, cues in kinds.items()}


@cache
def _cue_pairs() -> dict[tuple[str, ...], str]:
    return {tuple(cue.split("_")): kind for kind, cues in _listed().items() for cue in cues}


@cache
def _cues() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{kind}>{_any_of(cues)})" for kind, cues in _listed().items()))


def _any_of(cues: list[str]) -> str:
    anywhere: list[str] = []
    opening: list[str] = []
    for cue in cues:
        glues = _GLUES.match(cue)
        word = re.escape(cue.strip("*")) + "$" * (cue[-1] != "*" and not glues)
        (anywhere if glues or cue[0] == "*" else opening).append(word)
    # A Latin cue may also close a Chinese phrase.
    return "|".join([rf"(?<![a-z\u00c0-\u2fff])(?:{'|'.join(opening)})", *anywhere])
