"""E-mail and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

import regex

from orthoner._annotators.pii.cues import UNSPACED
from orthoner._annotators.pii.scan_text import ScanText, Span
from orthoner._text.opaque import SPACED_LETTER
from orthoner._text.words import word_set

_LETTER = rf"[{SPACED_LETTER}--\p{{Hangul}}]"  # Korean glues particles to an address.
# Arabic and Hebrew glue "and" or "to" to the front of a Latin word.
_UNGLUED = rf"[{_LETTER}--[\p{{Arabic}}\p{{Hebrew}}]]"
# No space marks where a Chinese or Japanese mailbox starts, but these words often do.
_IN_NAME = rf"[[{UNSPACED}]--[是给給到为為至箱件和或はにをでと]]"
_MAILBOX = regex.compile(
    rf"(?r)(?:[{_UNGLUED}_][{_UNGLUED}._%+'’\-]{{0,63}}|{_LETTER}[{_LETTER}._+\-]{{0,63}}"
    rf"|{_IN_NAME}{{1,8}}|\"[\w .+\-]{{1,64}}\")",
    regex.V1,
)
_DOMAIN = regex.compile(
    rf"(?:(?:{_LETTER}[{_LETTER}\-]{{0,62}}+|[{UNSPACED}]{{1,12}}+)"
    r"(?:\.|。(?=(?:com|net|org|edu|cn|jp|co|ne)(?![a-z])))){1,8}"
    r"(?P<ending>xn--[a-z\d]{2,24}|[A-Za-z]{2,24}+|中[国國]|公司|网络|香港|台[湾灣]|日本|한국|ไทย"
    r"|[\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Devanagari}]{2,10}+)",
    regex.V1,
)
_FILE_ENDINGS = word_set("png jpg jpeg gif svg webp pdf js css json txt html service")  # a@2x.png
_NEXT_SENTENCE = re.compile(r"(?:(?<=\.[a-z]{2})|(?<=\.[a-z]{3}))\.(?!Com$|Org$|Net$)[A-Z][a-z]+$")
_DOT = r"(?: ?[\[({](?:dot|punkt|point|punto|\.)[\])}] ?| (?:dot|punkt|punto|ponto) )"
_PART = r"[\w+-]{1,64}"
_USUAL_ENDING = r"(?:com|org|net|edu|gov|de|fr|es|it|nl|pl|ru|co\.uk)\b"

AT_SIGN = re.compile("@")
# For RE2: bob [at] example [dot] com, bob at example dot com, and bob @ example.com.
DISGUISED_EMAIL = (
    rf"(?i)(?:{_PART}(?:\.|{_DOT}))*{_PART}(?:"
    rf"(?: ?[\[({{](?:at|@)[\])}}] ?| arroba )(?:{_PART}(?:\.|{_DOT}))+[a-z]{{2,24}}"
    rf"| at (?:{_PART}{_DOT})+[a-z]{{2,6}}\b|(?: @ |@ )(?:{_PART}\.)+{_USUAL_ENDING})"
).replace("{1,64}", "+")

IPV4 = re.compile(
    r"[0-9](?<![\dA-Za-z].)(?<!\d\..)\d{0,2}(?:\.\d{1,3}){3}"
    r"(?![\dA-Za-z])(?:(?=(?P<port>\.\d{2,5})(?![\dA-Za-z]|\.\d))|(?!\.\d))"
)
# For RE2.
IPV6 = r"(?i)(?:\b[\da-f]{1,4})?(?::[\da-f]{0,4}){2,8}\d?(?:\.\d{1,3}){0,3}"
_AFTER_PRODUCT = re.compile(r"(?<=[A-Z][a-z]{2}/|[a-z]{3}/)\d+\.\d+\.")  # Chrome/120.0.1.2
_PADDED = re.compile(r"^0|\.0\d")
_IN_A_LOG = re.compile(r"(?:(?<=from )|(?<=//)|(?<=@))[\d.]++(?! to)|[\d.]+(?::\d| port | - - )")
_RESOLVERS = word_set("1.1.1.1 1.0.0.1 8.8.8.8 8.8.4.4 9.9.9.9 1.2.3.4")
_LARGEST_VERSION = 31


def email(scan: ScanText, sign: re.Match[str]) -> Iterator[Span]:
    domain = _DOMAIN.match(scan.text, sign.end())
    mailbox = domain and _MAILBOX.match(scan.text, 0, sign.start())
    if not (domain and mailbox) or domain["ending"].lower() in _FILE_ENDINGS:
        return
    if mailbox[0] != "git" or not scan.text.startswith(":", domain.end()):
        own = mailbox[0].rpartition("...")[2] or mailbox[0]  # after an ellipsis
        yield sign.start() - len(own), domain.start() + len(_NEXT_SENTENCE.sub("", domain[0]))


def ipv4(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """A version can look just the same, so small numbers need a word that calls them an address."""
    parts = list(map(int, match[0].split(".")))
    if max(parts) > 255:
        return
    link = scan.before(match.start())
    is_small = max(parts[:3]) <= _LARGEST_VERSION and parts[3] < 100
    if link.has({"ip"}) or link.has({"address"}, 1):
        is_address = True
    elif _PADDED.search(match[0]):  # a phone number, or an amount
        is_address = False
    elif link.has({"version"}, 2):
        is_address = parts[0] > _LARGEST_VERSION and parts[1] > 0
    elif parts[1] == 0 and parts[0] > 10 and _AFTER_PRODUCT.match(scan.text, match.start()):
        is_address = False
    elif match["port"]:
        is_address = not is_small
    else:
        is_known = parts[0] == 10 or match[0] in _RESOLVERS
        is_address = not is_small or is_known or bool(_IN_A_LOG.match(scan.text, match.start()))
    if is_address:
        yield match.span()


def ipv6(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    (start, end), written = match.span(), match[0]
    if written.startswith(":") and not written.startswith("::"):  # after "addr:"
        start, written = start + 1, written[1:]
    # Not `a[::2]`, `Face::add`, a time or eight bytes of a fingerprint.
    has_long_group = max(map(len, written.split(":"))) > 2
    is_likely = (has_long_group and any(map(str.isdigit, written))) or written == "::1"
    following = scan.text[end : end + 1]
    if not is_likely or (following.isascii() and following.isalnum()):
        return
    for address in (written, written.rpartition(":")[0], written.partition(".")[0]):  # or a port
        try:
            ipaddress.IPv6Address(address)
        except ValueError:
            continue
        yield start, start + len(address)
        return
