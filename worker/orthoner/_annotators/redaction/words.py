"""The lists of words.toml, and the table of common words."""

import tomllib
import zlib
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from orthoner._annotators import name_words
from orthoner._base.settings import listed

# Sorted checksums, of words in about ninety languages. scripts/build_common_words.py writes it.
COMMON_WORDS = Path(__file__).with_name("common_words.npy")
_CACHED_WORDS = 20_000
_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


def words(table: str, *keys: str) -> frozenset[str]:
    return frozenset(word for key in keys for word in listed(_LISTS[table][key]))


TITLES = words("titles", "men", "women", "any")
WEAK_TITLES = words("titles", "weak")
OFFICES_AND_TITLES = name_words.TITLES | TITLES
SUFFIXES = words("names", "suffixes")
PARTICLES = words("names", "particles")
EVERYDAY_NAMES = words("names", "everyday")
LEGAL_FORMS = words("names", "legal_forms")
NO_NAMES = (
    name_words.NO_NAMES | words("names", "others") | words("phrases", "greetings", "farewells")
)


@lru_cache(_CACHED_WORDS)
def is_common(word: str, lang: str) -> bool:
    """Whether it is seldom a name as it is written: `mark` and `Court`, but not `Mark`.

    Code and headers are English in any language, so an English word counts in all.
    """
    lower = word.lower()
    if lower in NO_NAMES:
        return True
    return _is_listed(lower, lang) and (word == lower or not _is_listed(word.capitalize(), lang))


def may_be_name(word: str, lang: str) -> bool:
    return word.lower() in EVERYDAY_NAMES or not is_common(word, lang)


def checksum(word: str, lang: str) -> int:
    return zlib.crc32(f"{lang} {word}".encode())


def _is_listed(word: str, lang: str) -> bool:
    table, key = _table(), checksum(word, lang)
    at = bisect_left(table, key, hi=len(table) - 1)
    return table[at] == key or (lang != "en" and _is_listed(word, "en"))


@cache
def _table() -> memoryview:
    return memoryview(np.load(COMMON_WORDS).astype(np.uint32))
