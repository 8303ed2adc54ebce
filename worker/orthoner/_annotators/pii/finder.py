"""The five kinds, each looked for where the ones before it left the text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import regex

from orthoner._annotators.pii import PII
from orthoner._annotators.pii.accounts import cards, ibans, without_accounts
from orthoner._annotators.pii.addresses import emails, ip_addresses
from orthoner._annotators.pii.phones import checked_regions, phones, regions_of
from orthoner._annotators.rule_finder import Match, RuleFinder

# It opens with one set of characters, which `re` skips to quickly. Most prose has no match.
_SIGN = re.compile(
    r"[\d@＠:\[({](?:(?<=\d)(?:(?:[\W_ーｰ]{0,4}\d){6}|(?:\.\d+){3}|\d[\W_]?[A-Za-z\d]{4}\W?\w*\d)"
    r"|(?<=[@＠])|(?<=:)[\da-fA-F]{0,4}:|(?<=[\[({])(?i:at|@)[\])}])"
)
# Japanese keyboards give the long vowel mark for a dash.
_UNUSUAL = regex.compile(
    r"[[\d\p{Zs}\p{Pd}\p{Cf}\u2212\uff01-\uff5e]--\p{ASCII}]|(?<=\d)[ーｰ](?=\d)", regex.V1
)
_TAKEN = "\0"


class PersonalData(RuleFinder):
    labels = PII

    def __init__(self, regions: Sequence[str] = ()) -> None:
        """National phone numbers are those of `regions`, or else of the language's countries."""
        self._regions = checked_regions(regions)

    def matches(self, text: str, lang: str) -> Iterator[Match]:
        if not _SIGN.search(text):
            return
        text = text if text.isascii() else _UNUSUAL.sub(_in_ascii, text)
        finders: dict[str, Callable[[str], Iterable[tuple[int, int]]]] = {
            "EMAIL": emails,
            "IBAN": ibans,
            "IP": ip_addresses,
            "CARD": cards,
            "PHONE": partial(phones, regions=self._regions or regions_of(lang)),
        }
        for label, find in finders.items():
            # An account with a wrong checksum must not pass for a phone number.
            spans = list(find(without_accounts(text, _TAKEN) if label == "PHONE" else text))
            if spans:
                yield from ((start, end, label) for start, end in spans)
                text = _without(text, spans)


def _in_ascii(match: "regex.Match[str]") -> str:
    """One character for each, so that offsets hold."""
    character = match[0]
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) in ("Zs", "Cf"):
        return " "
    plain = unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() and len(plain) == 1 else "-"


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += (text[done:start], _TAKEN * (end - start))
        done = end
    return "".join(parts) + text[done:]
