"""Language tags in any usual spelling, to BCP 47 primary subtags."""

import re
import unicodedata
from functools import lru_cache

from orthoner._language.names import LONGEST_NAME, tag_named

UNDETERMINED = "und"
# Also as POSIX, Java and ICU print a locale: de_DE.UTF-8, zh_CN_#Hans, de@collation=phonebook.
_TAG = re.compile(r"([a-z]{2,3})(?:[-_.@=]{1,2}#?[a-z0-9]{1,12}){0,12}")
_NO_SINGLE_LANGUAGE = {"und", "mul", "mis", "zxx"}
_NOT_KNOWN = {"", "auto", "detect", "unknown", "undetermined", "undefined", "none", "null", "n/a"}
_WITHDRAWN = {"iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro"}


def primary_subtag(tag: str) -> str | None:
    """`pt-BR`, `PT_br`, `por` and `Portuguese` give `pt`. None for `und`, `auto` and their like.

    Raises ValueError if it is neither a tag nor a name.
    """
    tag = tag.strip().lower().removesuffix(".")
    if not tag.isascii() and len(tag) <= LONGEST_NAME:
        tag = unicodedata.normalize("NFKC", tag)
    if tag in _NOT_KNOWN:
        return None
    match = _TAG.fullmatch(tag) or _TAG.fullmatch((tag_named(tag) or "").lower())
    if match is None:
        raise ValueError("not a language tag")
    code = match[1]
    if code in _NO_SINGLE_LANGUAGE:
        return None
    return _WITHDRAWN.get(code, code) if len(code) == 2 else _shortest_code(code)


@lru_cache(maxsize=1024)
def _shortest_code(code: str) -> str:
    from langcodes import Language  # Slow to import, and two-letter codes don't need it.

    return Language.get(code).prefer_macrolanguage().language or code


@lru_cache(maxsize=1024)
def likely_script(code: str) -> str | None:
    """The ISO 15924 code of a language's usual script, or None for an unregistered language."""
    from langcodes import Language

    language = Language.get(code)
    return language.maximize().script if language.is_valid() else None


def likely_territory(code: str) -> str | None:
    from langcodes import Language

    return Language.get(code).maximize().territory
