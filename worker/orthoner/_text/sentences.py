"""Where sentences end. In doubt they don't: a missed break is harmless, a false one cuts a name."""

import re

import numpy as np

from orthoner._text.tokens import Tokens

_POSSIBLE_END = re.compile(
    r"""[.!?\u2026\u061f\u06d4\u0964\u0965\u0589\u1362\u104b]["'\u201c\u201d\u2019\u00bb)\]]{0,3}(?=\s)
      | [\u3002\uff01\uff1f][\u300d\u300f\u201d\uff09]{0,3}
      | \n[ \t\r]{0,80}\n | \r\r | \u2029     # a single line break may be hard wrapping
    """,
    re.VERBOSE,
)
# Longer abbreviations that stand before or inside names. Short ones need no list.
_ABBREVIATIONS = frozenset(
    {"prof", "profa", "corp", "bros", "capt", "dept", "univ", "assn", "gral", "dott", "mlle"}
    | {"srta", "avda", "dipl", "проф", "акад"}
)


def sentence_bounds(text: str, tokens: Tokens) -> list[int]:
    """Token indices, from 0 to the number of tokens: each neighbouring pair is a sentence."""
    matches = list(_POSSIBLE_END.finditer(text))
    followers = np.searchsorted(tokens.starts, [match.end() for match in matches]).tolist()
    words = tokens.words
    bounds = [0]
    for match, index in zip(matches, followers, strict=True):
        if not bounds[-1] < index < len(words):
            continue
        if match[0] == "." and (words[index][0].islower() or _may_be_abbreviated(words[index - 2])):
            continue
        bounds.append(index)
    return [*bounds, len(words)] if words else bounds


def _may_be_abbreviated(word: str) -> bool:
    if len(word) <= 2:
        return word.isalnum()
    return (len(word) == 3 and word.istitle()) or word.lower() in _ABBREVIATIONS
