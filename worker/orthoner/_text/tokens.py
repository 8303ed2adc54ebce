"""Text to tokens with exact offsets, by one rule for all languages.

A token is a run of letters, digits and marks; a number with separators; a URL; one Han character;
or one other visible character. So an apostrophe or a hyphen always splits a word, and a particle
written without one stays attached. Kana, Thai, Lao, Khmer and Burmese are split by ICU's
dictionaries.
"""

import re
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0eff\u1000-\u1049\u1050-\u109f\u1780-\u17d3"

UNSPACED_LETTER = re.compile(f"[{_HAN}{_KANA}{_SOUTHEAST_ASIAN}]")

# Every repeat is bounded, so that no input makes a giant token or quadratic work.
_DICTIONARY_RUN = re.compile(f"([{_KANA}{_SOUTHEAST_ASIAN}]{{1,512}})")
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{Nd}}\p{{Nl}}]--[{_HAN}]]{{1,64}}"
_TOKEN = regex.compile(
    rf"""(
        https?://[!#-&*-;=?-~]{{0,500}}[0-9A-Za-z/=]
      | \d{{1,20}}(?:[.,:]\d{{1,20}}){{1,5}}
      | {_LETTERS}(?:[\p{{Cf}}--\u200b]{{1,4}}{_LETTERS}){{0,8}}
      | [^\s\p{{Cc}}\p{{Cf}}]\p{{M}}{{0,8}}
    )""",
    regex.VERBOSE | regex.VERSION1,
)


@dataclass(frozen=True, slots=True)
class Tokens:
    """`text[starts[i]:ends[i]] == words[i]`, in code points."""

    words: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


def tokenize(text: str) -> Tokens:
    parts = _gaps_and_tokens(text)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    return Tokens(parts[1::2], edges[:-1:2], edges[1::2])


def _gaps_and_tokens(text: str) -> list[str]:
    """Gap, token, gap, ..., gap: parts that join to `text` again."""
    if text.isascii():
        return _TOKEN.split(text)
    first, *rest = _DICTIONARY_RUN.split(text)
    parts = _TOKEN.split(first)
    for run, following in zip(rest[::2], rest[1::2], strict=True):
        for word in _dictionary_words(run):
            parts += (word, "")
        parts[-1:] = _TOKEN.split(following)
    return parts


def _dictionary_words(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker  # Most streams never need ICU's 30 MB.

    return list(WordBreaker(run, "und"))
