"""DATE, TIME, MONEY and PERCENT, by patterns that are built from each language's locale data.

Every repeat is bounded, so time grows in step with the text.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex
from babel.dates import tokenize_pattern

from orthoner._annotators.annotator import place_in_original
from orthoner._annotators.rules.locale_words import LocaleWords, locale_words
from orthoner._annotators.rules.number_forms import (
    ISO_TIME,
    ISO_TIMESTAMP,
    phone_numbers,
    with_plain_digits,
)
from orthoner._messages.results import Entity, Result
from orthoner._text.batch import TextBatch
from orthoner._text.characters import HAN, NEEDS_DICTIONARY
from orthoner._text.opaque import SPACED_LETTER, opaque_spans

_SPACE = r"[^\S\t\u2029]{0,2}"  # Cells and blocks stay apart.
_OPENS = rf"(?<!{SPACED_LETTER}|\d|\d[.,:/])"
_CLOSES = rf"(?!(?<![{HAN}{NEEDS_DICTIONARY}%])(?:{SPACED_LETTER}|\d)|(?<=\d)[.,:/]\d)"
_NUMBER = r"\d{1,15}(?:[.,'\u066b\u066c\u00a0\u202f]\d{1,15}|\ \d{3}(?!\d)){0,6}"
_DAY = r"(?:[0-3\u0660-\u0663]?\d)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"[12\u0661\u0662]\d{3}"
_LONE_YEAR = r"(?:1[5-9]|20)\d\ds?"
_HOUR, _MINUTE = r"(?:2[0-4]|[01\u0660-\u0662]?\d)", r"[0-5\u0660-\u0665]\d"
_CODES = r"(?-i:USD|EUR|GBP|JPY|CNY|RMB|RUB|INR|CHF|CAD|AUD|BRL|MXN|SAR|AED|TRY|PLN|SEK|KRW)"
_SYMBOL = rf"(?:(?-i:[A-Z]{{0,2}})\p{{Sc}}|{_CODES})"
_ANY_LANGUAGE_DATES = (
    *("EEEE, d MMMM y", "EEEE, MMMM d, y", "EEEE, d MMMM", "EEEE, MMMM d", "d MMMM y"),
    *("d 'of' MMMM y", "d 'of' MMMM", "MMMM d, y", "d MMMM", "MMMM y", "MMMM d", "EEEE"),
    *("y-M-d", "y/M/d", "d/M/y", "M/d/y", "d.M.y", "d-M-y", "M-d-y"),
)
_ANY_LANGUAGE_TIMES = ("H:mm:ss a", "H:mm:ss", "H:mm a", "H:mm", "H a")


class Rules:
    labels = ("DATE", "TIME", "MONEY", "PERCENT")

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        for index, (text, result) in enumerate(zip(batch.plain_texts, results, strict=True)):
            found = self.find(text, result["lang"])
            place_in_original(batch, index, found)
            result["entities"] += found

    def find(self, text: str, lang: str) -> list[Entity]:
        """Sorted, and not overlapping. Offsets are code points."""
        plain = with_plain_digits(text)
        found = [
            Entity(
                text=text[match.start() : match.end()],
                label=str(match.lastgroup).removesuffix("_"),
                start=match.start(),
                end=match.end(),
                score=1.0,
                origin="rule",
            )
            for match in _pattern(lang).finditer(plain)
        ]
        if not found:
            return found
        addresses, phones = (
            _covered(find(plain), len(text)) for find in (opaque_spans, phone_numbers)
        )
        return [each for each in found if not _is_part_of_other(each, addresses, phones)]


def _covered(spans: Iterable[tuple[int, int]], size: int) -> bytearray:
    marks = bytearray(size)
    for start, end in spans:
        marks[start:end] = b"\1" * (end - start)
    return marks


def _is_part_of_other(entity: Entity, addresses: bytearray, phones: bytearray) -> bool:
    start, end = entity["start"], entity["end"]
    is_in_phone = b"\1\1" in (phones[max(start - 1, 0) : start + 1], phones[end - 1 : end + 1])
    return 1 in addresses[start:end] or (is_in_phone and entity["label"] in ("DATE", "TIME"))


@lru_cache(maxsize=256)
def _pattern(lang: str) -> "regex.Pattern[str]":
    words = locale_words(lang)
    scales = _any_word({*words.scales, "bn", "m", "k"})
    amount = rf"{_NUMBER}(?:{_SPACE}{scales}{_CLOSES}){{0,2}}"
    of = r"(?:de\ |d['’])?" if lang in ("es", "fr", "pt", "ca") else ""
    currency = rf"(?:{_SYMBOL}|{of}{_any_word(words.currencies)})"
    percents = {*words.percents, *(f"{{0}} {sign}" for sign in "%％٪"), "% {0}"}
    dates = _calendar({*words.dates, *_ANY_LANGUAGE_DATES} - {"y"}, words)
    # A bare "H" or "H.mm" would take any small number for a time.
    marked = {each for each in words.times if regex.search(r"[^Hhms.\s]", each)}
    kinds = {
        "MONEY": rf"{_SYMBOL}{_SPACE}{amount}|{amount}{_SPACE}{currency}",
        "PERCENT": _around_number(percents),
        "DATE": f"{ISO_TIMESTAMP}|{dates}|{_around_number(words.distances)}",
        "TIME": f"{ISO_TIME}|{_calendar({*marked, *_ANY_LANGUAGE_TIMES}, words)}",
        "DATE_": _LONE_YEAR,
    }
    choices = "|".join(f"(?P<{label}>{pattern})" for label, pattern in kinds.items())
    return regex.compile(f"{_OPENS}(?=\\S)(?:{choices}){_CLOSES}", regex.V1 | regex.IGNORECASE)


def _calendar(patterns: Iterable[str], words: LocaleWords) -> str:
    """CLDR date or time patterns as one expression. Those with more fields are tried first."""
    month_names = {name for name in words.months if not any(map(str.isdigit, name))}
    # Where months have capitals, "may 5" and "5 march" are more often no dates.
    has_capitals = bool(month_names) and all(name[0].isupper() for name in month_names)
    months = (r"(?-i:(?=\p{Lu}))" if has_capitals else "") + _any_word(month_names)
    fields = {
        **dict.fromkeys("Ec", _any_word(words.weekdays)),
        **dict.fromkeys("aB", _any_word(words.periods)),
        **dict.fromkeys("HhKk", _HOUR),
        **dict.fromkeys("ms", _MINUTE),
        "d": _DAY,
        "y": _YEAR,
        "G": "",
    }

    def expression(pattern: str) -> str:
        parts = []
        for kind, value in tokenize_pattern(pattern):
            if kind == "chars":
                parts.append(_literal(str(value)))
            elif value[0] in "ML":
                parts.append(months if int(value[1]) > 2 else r"[01]?\d")
            else:
                parts.append(fields.get(value[0], "(?!)"))
        return "".join(parts).removeprefix(_SPACE).removesuffix(_SPACE)

    ordered = sorted(patterns, key=lambda p: (-len(tokenize_pattern(p)), -len(p), p))
    return "|".join(dict.fromkeys(map(expression, ordered)))


def _around_number(templates: Iterable[str]) -> str:
    sides = sorted(
        (t.split("{0}") for t in templates if "{0}" in t), key=lambda s: (-len("".join(s)), s)
    )
    return "|".join(_NUMBER.join(map(_literal, each)) for each in sides) or "(?!)"


def _any_word(words: Iterable[str]) -> str:
    ordered = sorted(filter(None, words), key=lambda word: (-len(word), word))
    choices = (_literal(w[:-1]) + r"\.?" if w.endswith(".") else _literal(w) for w in ordered)
    return f"(?:{'|'.join(choices) or '(?!)'})"


def _literal(text: str) -> str:
    """Real text has or lacks spaces and commas as it pleases, and has no marks of direction."""
    parts = regex.split(r"\s+", regex.sub(r"\p{Cf}", "", text))
    return _SPACE.join(regex.escape(part).replace(",", ",?") for part in parts)
