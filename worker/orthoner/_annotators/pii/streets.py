"""Street addresses. Each token near a cue gets a class, and `street_grammar` reads those."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice

from orthoner._annotators.name_words import NO_NAMES
from orthoner._annotators.pii.cues import UNSPACED, Cue, folded, words
from orthoner._annotators.pii.scan_text import ScanText, Span
from orthoner._annotators.pii.street_grammar import ADDRESS, LAST_PLACES, TOWN_OF_POSTCODE

_BY_CUE = {
    "lower_after": "e",
    "box": "X",
    "postcode": "Q",
    "address": "K",
    "either": "D",
    "before": "B",
    "after": "A",
    "compound": "S",
    "flat": "W",
}
# With a capital, and without.
_BY_WEAK_CUE = {"weak_either": "dv", "weak_before": "bw", "weak_after": "av", "weak_compound": "sl"}
_BY_LIST = {
    "house": "##",
    "unit": "UU",
    "side": "VV",
    "measures": "Mm",
    "particle": "Cp",
    "copula": "x=",
    "stop": "xx",
}
_SIGNS = {**{each: each for each in ",.-/#(="}, ":": "=", "،": ",", "№": "#", "%": "m"}
_ANCHORS = frozenset({*_BY_CUE, *_BY_WEAK_CUE})
_LAST_PARTS = frozenset({"after", "weak_after", "either", "compound", "weak_compound"})
_OF_OTHER_NUMBERS = frozenset({"reference", "phone", "holder", "document", "version"})
_MOST_LINES = 4  # after a street, for the town and the country
_SHORTEST_COMPOUND = 7
_LONGEST_ABBREVIATION = 5
_NUMBER_REACH = 40  # characters
_BEFORE, _AFTER = 64, 160  # characters around a cue that are read

_BRITISH = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}"
_CANADIAN = r"[ABCEGHJ-NPRSTVXY]\d[A-Z] ?\d[A-Z]\d"
# For RE2. Each stands for a few houses.
LONE_POSTCODE = rf"\b(?:{_BRITISH}|{_CANADIAN})\b".replace(" ?", " ")
_POSTCODE = (
    r"\d{5}-\d{3,4}|\d{4}-\d{3}|\d\d-\d{3}|\d{3} \d\d(?= [^\W\da-z])|[A-Z]{1,2}-\d{4,5}"
    rf"|\d{{4}} ?[A-Z]{{2}}(?= [A-Z']|[,.\n\0]|$)|(?i:{_BRITISH}|{_CANADIAN})"
)
POSTCODE_AFTER_CUE = re.compile(
    rf"[^\d\0\n]{{0,12}}?(?P<value>{_POSTCODE}|\d{{3}}[ -]\d{{2,4}}|\d{{3,7}})"
    r"(?![0-9A-Za-z]|[.,]\d)"
)
FIELD_AFTER_CUE = re.compile(
    r"""["'*]{0,2} ?[:=]\*{0,2} ?["']?(?P<value>\w(?:[^\0\n"<|;&:]{0,60}\w)?)(?![\w:])"""
)
_OPENS_FIELD = re.compile(r"(?<!\w )(?<!\w-)")
_LETTER = rf"[^\s!-@\[-`{{-~«»“”„’،№°\0{UNSPACED}]"
# A group that is named by one letter gives the class.
_TOKEN = re.compile(
    rf"(?P<word>(?![Cc]/(?!o\b)|[sS]/[nN]|[A-Z]{{2,4}}v?\d|(?:{_POSTCODE})\b){_LETTER}++°?"
    r"(?:[-'’][^\W\d]++)*+(?P<dot>\.?))"
    rf"|(?P<P>(?:{_POSTCODE})(?!\w|-\d))"
    r"|(?P<O>\d{1,3}+(?:(?i:st|nd|rd|th|er|ème|-?[яй])\b|\.? ?[ºª°]|\.[oa]\b|o(?= [A-Z]\b)))"
    r"|(?P<f>\d++[.,]\d{3}(?!\d))"
    r"|(?P<x>\d++(?::\d\d|[./-]\d\d?[./-](?:19|20)\d\d)(?!\d)|\d{7,}+\w*)"
    r"|(?P<number>\d++(?: [a-h](?=[,.\n]| \d|$)|[^\W\d]?(?!\w)))"
    r"|(?P<n>(?i:s/n(?:\.?[º°]|o)?)(?!\w))|(?P<B>[Cc]/\.?)|(?P<j>\w+)|[\0\n]+|[^\s\"]"
)
# "C/" and "s/n" are too short for cues.
_WITH_SLASH = re.compile(r"/(?:(?<=\b[Cc]/)(?=\D{3,40}[\d/])|(?<=\b[Ss]/)[nN]\b)")
_ALL = re.compile(r"\w.*", re.DOTALL)
_DIGIT = re.compile(r"[0-9]")
# A number, and soon after it what may be a postcode.
_BEFORE_POSTCODE = re.compile(
    r"[0-9](?:[^\d\0\n]{1,14}?(?:\d{5}|\d\d-\d{3}|\d{3} \d\d|(?!19|20)\d{4}(?: ?[A-Z]{2})?)"
    r"[ ,-]{1,3}(?P<town>\w)"
    rf"|[^\d\0\n,]{{0,30}}+,[^\d\0\n]{{4,60}}?"
    rf"(?:\d{{5}}|[A-Z]{{2}},? \d{{4}}|{_BRITISH}|{_CANADIAN}))"
)


def stretches(scan: ScanText) -> Iterator[re.Match[str]]:
    """The parts of the text that may hold an address, in order and apart."""
    text = scan.text
    places = [cue.start for cue in scan.cues_of(_ANCHORS) if _is_near_number(scan, cue)]
    for match in _BEFORE_POSTCODE.finditer(text):
        if not match["town"] or match["town"].isupper():
            places.append(match.start())
    places += (match.start() for match in _WITH_SLASH.finditer(text))
    start = end = 0
    for at in sorted(places):
        first, last = scan.span_at(at)
        first = _word_edge(text, at - _BEFORE) if at - _BEFORE > first else first
        if first > end:
            yield from _ALL.finditer(text, start, end)
            start = first
        end = min(_word_edge(text, at + _AFTER), last)
    yield from _ALL.finditer(text, start, end)


def addresses(scan: ScanText, stretch: re.Match[str]) -> Iterator[Span]:
    starts, ends, letters = zip(*_tokens(scan, *stretch.span()), strict=True)
    classes = "".join(letters)
    for match in ADDRESS.finditer(classes):
        first, last = max(match.start(), match.start("line"), match.start("cued")), match.end()
        line_ends = (bisect_left(starts, wrap) for wrap in scan.wraps_from(ends[last - 1]))
        last = _end_of_places(classes, last, [*islice(line_ends, _MOST_LINES), len(classes)])
        end = ends[last - 1]
        yield starts[first], end - (scan.text[end - 1] == ".")


def street_field(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """A form's "Street:", but not a headline's "Wall Street:"."""
    [*_, cue] = scan.cues_between(match.start() - _BEFORE, match.start())
    if _OPENS_FIELD.match(scan.text, cue.start) and folded(match["value"]) not in words("states"):
        yield match.span("value")


def postcode(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    if scan.before(match.start("value")).has({"postcode"}, 0) and not scan.is_measured(match.end()):
        yield match.span("value")


def _end_of_places(classes: str, start: int, line_ends: Sequence[int]) -> int:
    """Past the town and the country, if they end a line or a sentence, or follow a postcode."""
    for end in reversed(line_ends):
        if places := LAST_PLACES.match(classes, start, end):
            return places.end()
    town = TOWN_OF_POSTCODE.match(classes, start)
    return town.end() if town else start


def _is_near_number(scan: ScanText, cue: Cue) -> bool:
    first, last = scan.span_at(cue.start)
    start, end = max(cue.start - _NUMBER_REACH, first), min(cue.end + _NUMBER_REACH, last)
    return bool(_DIGIT.search(scan.text, start, end))


def _word_edge(text: str, at: int) -> int:
    return max(text.find(" ", at, at + _BEFORE // 4), at)


def _tokens(scan: ScanText, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Each with its span and its class. A cue of several words is one token."""
    cues = {cue.start: cue for cue in scan.cues_between(start, end)}
    done = start
    for token in _TOKEN.finditer(scan.text, start, end):
        first, last = token.span()
        if first < done:
            continue
        if token.lastgroup != "word":
            yield first, last, _class_of_other(token)
            continue
        cue, word_end = cues.get(first), token.start("dot")
        # Of "Karl-Marx-Straße", the last part tells.
        part = "-" in token[0] and cues.get(first + token[0].rfind("-") + 1)
        if part and part.kinds & _LAST_PARTS:
            yield first, last, "S"
            continue
        kinds = cue.kinds if cue and cue.end >= word_end - 1 else frozenset()
        own, keeps_dot = _class_of_word(token[0], kinds)
        if cue and cue.end > last and kinds & _ANCHORS:
            done = cue.end + scan.text.startswith(".", cue.end)
            yield first, done, own
        elif keeps_dot or word_end == last:
            yield first, last, own
        else:
            yield from ((first, word_end, own), (word_end, last, "."))


@lru_cache(maxsize=20_000)
def _class_of_word(written: str, kinds: Set[str]) -> tuple[str, bool]:
    """And whether a full stop after it is part of it."""
    word = written.removesuffix(".")
    key, is_lower, has_dot = folded(word), not word[0].isupper(), word != written
    is_short = has_dot and len(word) <= _LONGEST_ABBREVIATION
    if len(word) == 1 and not is_lower and not kinds & {"box", "postcode", "weak_before"}:
        return "L", has_dot
    if own := _class_of_cue(key, is_lower, has_dot, kinds):
        return own
    if len(word) <= 3 and word.isupper() and key not in words("side") | words("unit"):
        return "T", False
    for name, classes in _BY_LIST.items():
        if key in words(name):
            return classes[is_lower], is_short and name in ("house", "unit", "particle")
    if kinds & _OF_OTHER_NUMBERS or key in NO_NAMES:
        return "r" if is_lower or key in NO_NAMES else "R", False
    is_capital = not is_lower or word[2:3].isupper()  # d'Ouchy
    return "C" if is_capital else "l", has_dot and len(word) <= 3 and not is_lower


def _class_of_cue(
    key: str, is_lower: bool, has_dot: bool, kinds: Set[str]
) -> tuple[str, bool] | None:
    if len(key) < _SHORTEST_COMPOUND:
        kinds = kinds - {"compound", "weak_compound"}
    if has_dot and key.endswith("str") and "weak_compound" in kinds:
        return "S", True
    for kind in filter(kinds.__contains__, _BY_CUE):
        if is_lower or kind != "lower_after":
            return _BY_CUE[kind], has_dot and len(key) <= _LONGEST_ABBREVIATION
    for kind in filter(kinds.__contains__, _BY_WEAK_CUE):
        is_abbreviated = has_dot and len(key) <= 3 and key not in ("way", "weg", "row", "run")
        return _BY_WEAK_CUE[kind][is_lower and not is_abbreviated], is_abbreviated
    return None


def _class_of_other(token: re.Match[str]) -> str:
    if token.lastgroup != "number":
        return token.lastgroup or _SIGNS.get(token[0], "|")
    written = token[0]
    digits = sum(map(str.isdigit, written))
    if digits == len(written) == 4 and written.startswith(("19", "20")):
        return "Y"
    return "N" if digits < 4 else "F" if digits == 4 else "Z"
