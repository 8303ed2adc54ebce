"""E-mail and IP addresses. Every repeat is bounded, so time grows in step with the text."""

import ipaddress
import re
from collections.abc import Iterator

import regex

from orthoner._annotators.pii.cues import cue_before
from orthoner._text.opaque import SPACED_LETTER
from orthoner._text.words import word_set

_LETTER = rf"[{SPACED_LETTER}--\p{{Hangul}}]"  # Korean glues particles to an address.
# Arabic and Hebrew glue "and" or "to" to the front of a Latin word.
_UNGLUED = rf"[{_LETTER}--[\p{{Arabic}}\p{{Hebrew}}]]"
_MAILBOX = regex.compile(
    rf"(?r)(?:[{_UNGLUED}_][{_UNGLUED}._%+'\-]{{0,63}}|{_LETTER}[{_LETTER}._+\-]{{0,63}})", regex.V1
)
_DOMAIN = regex.compile(
    rf"(?:{_LETTER}[{_LETTER}\-]{{0,62}}+\.){{1,8}}"
    r"(?P<ending>xn--[a-z\d]{2,24}|[A-Za-z]{2,24}+|[\p{Cyrillic}\p{Greek}\p{Arabic}]{2,10}+)",
    regex.V1,
)
_FILE_ENDINGS = word_set("png jpg jpeg gif svg webp pdf js css json txt html service")  # a@2x.png
_NEXT_SENTENCE = re.compile(r"(?:(?<=\.[a-z]{2})|(?<=\.[a-z]{3}))\.(?!Com$|Org$|Net$)[A-Z][a-z]+$")
_DISGUISED_SIGN = re.compile(r"[\[({](?i:at|@)[\])}]")
_DOT = r"(?:\.| ?[\[({](?:dot|punkt|point|punto|\.)[\])}] ?| dot )"
_DISGUISED = re.compile(  # bob [at] example [dot] com
    rf"(?ai)(?<![\w+-])(?:[\w+-]{{1,64}}+{_DOT}){{0,4}}[\w+-]{{1,64}}+ ?{_DISGUISED_SIGN.pattern} ?"
    rf"(?:[\w-]{{1,63}}+{_DOT}){{1,4}}[a-z]{{2,24}}+"
)

_IPV4 = re.compile(r"\d(?<![\dA-Za-z]\d)(?<!\d\.\d)\d{0,2}(?:\.\d{1,3}){3}(?![\dA-Za-z]|\.\d)")
_IPV6 = re.compile(
    r"(?<![\dA-Za-z])(?:[\da-fA-F]{1,4}|(?=::))(?::[\da-fA-F]{0,4}){2,8}(?:\.\d{1,3}){0,3}"
    r"(?![\dA-Za-z])"
)
_TWO_COLONS = re.compile(r":[\da-fA-F]{0,4}:")
_AFTER_PRODUCT = re.compile(r"(?<=[A-Z][a-z]{2}/|[a-z]{3}/)\d+\.\d+\.")  # Chrome/120.0.1.2
_PADDED = re.compile(r"^0|\.0\d")
_RESOLVERS = word_set("1.1.1.1 1.0.0.1 8.8.8.8 8.8.4.4 9.9.9.9 1.2.3.4")
_LARGEST_VERSION = 31


def emails(text: str) -> Iterator[tuple[int, int]]:
    """In order and apart."""
    disguised = _DISGUISED.finditer(text) if _DISGUISED_SIGN.search(text) else ()
    return _apart([*_plain_emails(text), *(match.span() for match in disguised)])


def _plain_emails(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for sign in re.finditer("@", text):
        domain = _DOMAIN.match(text, sign.end())
        mailbox = domain and _MAILBOX.match(text, done, sign.start())
        if not (domain and mailbox) or domain["ending"].lower() in _FILE_ENDINGS:
            continue
        if mailbox[0] != "git" or not text.startswith(":", domain.end()):
            done = domain.start() + len(_NEXT_SENTENCE.sub("", domain[0]))
            own = mailbox[0].rpartition("..")[2] or mailbox[0]  # after an ellipsis
            yield sign.start() - len(own), done


def ip_addresses(text: str) -> Iterator[tuple[int, int]]:
    """In order and apart."""
    fours = (match.span() for match in _IPV4.finditer(text) if _is_ipv4(match))
    return _apart([*fours, *_ipv6_addresses(text)])  # The older kind may end the newer.


def _apart(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            yield start, (done := end)


def _is_ipv4(match: re.Match[str]) -> bool:
    """A version can look just the same, so small numbers need a word that calls them an address."""
    parts = list(map(int, match[0].split(".")))
    if max(parts) > 255:
        return False
    cue = cue_before(match.string, match.start())
    if cue == "ip":
        return True
    if _PADDED.search(match[0]):  # a phone number, or an amount
        return False
    if parts[1] == 0 and parts[0] > 10 and _AFTER_PRODUCT.match(match.string, match.start()):
        return False
    if cue == "version":
        return parts[0] > _LARGEST_VERSION and parts[1] > 0
    is_small = max(parts[:3]) <= _LARGEST_VERSION and parts[3] < 100
    return not is_small or parts[0] == 10 or match[0] in _RESOLVERS


def _ipv6_addresses(text: str) -> Iterator[tuple[int, int]]:
    for match in _IPV6.finditer(text) if _TWO_COLONS.search(text) else ():
        written = match[0] if match[0].endswith("::") else match[0].removesuffix(":")
        try:
            ipaddress.IPv6Address(written)
        except ValueError:
            continue
        # Not `a[::2]`, `Face::add` or eight bytes of a fingerprint.
        has_long_group = max(map(len, written.split(":"))) > 2
        if (has_long_group and any(map(str.isdigit, written))) or written == "::1":
            yield match.start(), match.start() + len(written)
