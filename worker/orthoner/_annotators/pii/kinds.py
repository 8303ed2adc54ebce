"""The kinds of personal data. A row says where candidates are, and a validator judges each.

Each row looks only at what the rows before it have left. Every repeat in an expression for `re` is
bounded or never gives back, and RE2 does not backtrack, so time grows in step with the text.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache
from typing import Any, NamedTuple

import re2

from orthoner._annotators.pii import (
    accounts,
    credentials,
    dates,
    identifiers,
    internet,
    phones,
    streets,
    unspaced_streets,
)
from orthoner._annotators.pii.scan_text import REACH, TAKEN, ScanText, Span
from orthoner._annotators.rule_finder import Match

Candidates = Callable[[ScanText], Iterable[re.Match[str]]]


class Kind(NamedTuple):
    label: str
    candidates: Candidates
    validator: Callable[[ScanText, re.Match[str]], Iterable[Span]]
    # Its form alone proves it, so it may be put together from the two sides of any line break.
    is_evident: bool = False

    def matches(self, scan: ScanText) -> Iterator[Match]:
        done = 0
        for candidate in self.candidates(scan):
            if candidate.start() < done:
                continue
            for start, end in self.validator(scan, candidate):
                if start < end and scan.text.find(TAKEN, start, end) < 0:
                    yield start, (done := end), self.label


def _anywhere(pattern: re.Pattern[str] | str) -> Candidates:
    """A string is for RE2, which is the quicker where no rare character opens a match."""
    if isinstance(pattern, str):
        return lambda scan: _compiled(pattern).finditer(scan.text)
    return lambda scan: pattern.finditer(scan.text)


def _outside_ascii(pattern: str) -> Candidates:
    return lambda scan: () if scan.text.isascii() else _compiled(pattern).finditer(scan.text)


def _after(kinds: Set[str], pattern: re.Pattern[str]) -> Candidates:
    """At the end of each cue of these kinds."""
    return lambda scan: filter(
        None, (pattern.match(scan.text, cue.end) for cue in scan.cues_of(kinds))
    )


def _near(kinds: Set[str], pattern: re.Pattern[str], before: int, after: int) -> Candidates:
    """Those that start within so many characters of a cue."""

    def candidates(scan: ScanText) -> Iterator[re.Match[str]]:
        done = 0
        for cue in scan.cues_of(kinds):
            start, end = max(cue.start - before, done), cue.end + after
            for match in pattern.finditer(scan.text, start, end + REACH) if start < end else ():
                if match.start() >= end:
                    break
                done = match.end()
                yield match
            done = max(done, end)

    return candidates


def _whole(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    yield match.span()


def _value(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    yield match.span("value")


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)


_LINE, _PEOPLE = credentials.REST_OF_LINE, identifiers.DOCUMENTS | {"holder"}
KINDS = (
    Kind("SECRET", _anywhere(credentials.PRIVATE_KEY), _whole),
    Kind("SECRET", _anywhere(credentials.IN_URL), _value, is_evident=True),
    Kind("SECRET", _anywhere(credentials.KEY), credentials.key, is_evident=True),
    Kind("SECRET", _anywhere(credentials.IN_COMMAND), _value),
    Kind("SECRET", _after({"password"}, _LINE), credentials.password),
    Kind("EMAIL", _anywhere(internet.AT_SIGN), internet.email, is_evident=True),
    Kind("EMAIL", _anywhere(internet.DISGUISED_EMAIL), _whole),
    Kind("IBAN", _anywhere(accounts.IBAN), accounts.iban, is_evident=True),
    Kind("IBAN", _anywhere(accounts.POLISH_ACCOUNT), accounts.polish_account, is_evident=True),
    Kind("ID", _anywhere(identifiers.MAC_ADDRESS), identifiers.mac_address, is_evident=True),
    Kind("IP", _anywhere(internet.IPV6), internet.ipv6, is_evident=True),
    Kind("IP", _anywhere(internet.IPV4), internet.ipv4, is_evident=True),
    Kind("CARD", _anywhere(accounts.CARD), accounts.card, is_evident=True),
    Kind("SECRET", _after({"key"}, _LINE), credentials.token),
    Kind("SECRET", _after({"passcode"}, credentials.PASSCODE), credentials.passcode),
    Kind("BIRTH_DATE", _near(dates.BIRTH, dates.DATE, REACH, REACH), dates.birth_date),
    Kind("BIRTH_DATE", _anywhere(dates.AFTER_STAR), _value),
    Kind(
        "ID",
        _after(identifiers.DOCUMENTS, identifiers.CODE_AFTER_CUE),
        identifiers.document_number,
    ),
    Kind(
        "ID", _anywhere(identifiers.NATIONAL_NUMBER), identifiers.national_number, is_evident=True
    ),
    Kind("PHONE", _anywhere(phones.RUN), phones.phones),
    Kind("ADDRESS", streets.stretches, streets.addresses),
    Kind("ADDRESS", _outside_ascii(unspaced_streets.ADDRESS), unspaced_streets.address),
    Kind("ADDRESS", _anywhere(streets.LONE_POSTCODE), _whole),
    Kind("ADDRESS", _after({"postcode"}, streets.POSTCODE_AFTER_CUE), streets.postcode),
    Kind("ADDRESS", _after({"street_field"}, streets.FIELD_AFTER_CUE), streets.street_field),
    Kind("ID", _after(identifiers.HOLDERS, identifiers.CODE_AFTER_CUE), identifiers.holder_number),
    Kind(
        "ID",
        _after(_PEOPLE | {"user"}, identifiers.LETTERS_AFTER_CUE),
        identifiers.letters_as_number,
    ),
    Kind("ID", _near(_PEOPLE, identifiers.CODE, REACH, 0), identifiers.number_before_cue),
    Kind("ID", _anywhere(identifiers.OTHER_FORMS), identifiers.other_form),
    Kind("USERNAME", _anywhere(credentials.LOGIN_IN_PLACE), credentials.login_in_place),
    Kind("USERNAME", _anywhere(credentials.HANDLE), credentials.handle),
    Kind("USERNAME", _anywhere(credentials.LOGIN_IN_LOG), credentials.login_in_log),
    Kind("USERNAME", _after({"login"}, _LINE), credentials.login),
    Kind("USERNAME", _after({"user"}, _LINE), credentials.user),
)
