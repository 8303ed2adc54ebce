"""Street addresses. Each token near a cue becomes a letter for its class, and a grammar reads those.

N  a small number        F  one of four digits    Y  a year       Z  one of five or six digits
P  a postcode            O  an ordinal            f  a fraction   j  any other code
C  a capitalised word    T  a few capitals        L  one capital  l  a word in lower case
p  a particle            x  a stop word           n  "no number"  #  a word for "number"
K  "address"             Q  "postcode"            X  a post box   =  "is" or a colon
U  a part of a building  V  one without a number  W  a flat
B  a street word before the name, A one after it, D one on either side, S a whole name
b, a, d, s  the same, of words with other meanings too, and w, v, e such words in lower case
M, m  a unit of measure  R, r  a word for another number, such as "order"
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice

from orthoner._annotators.name_words import NO_NAMES
from orthoner._annotators.pii.cues import UNSPACED, folded, words
from orthoner._annotators.pii.scan_text import ScanText, Span

_BY_CUE = {
    "box": "X",
    "postcode": "Q",
    "address": "K",
    "either": "D",
    "before": "B",
    "after": "A",
    "compound": "S",
    "flat": "W",
    "lower_after": "e",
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
_MOST_LINES = 4  # after a street, for the town and the country
_SHORTEST_COMPOUND = 7
_LONGEST_ABBREVIATION = 5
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
    rf"[^\d\0\n]{{0,12}}?(?P<value>{_POSTCODE}|\d{{3}}[ -]\d{{2,4}}|\d{{3,7}})(?![0-9A-Za-z]|[.,]\d)"
)
_TOKEN = re.compile(
    rf"(?P<P>(?:{_POSTCODE})(?!\w|-\d))"
    rf"|(?P<word>(?![Cc]/(?!o\b)|[sS]/[nN]|[A-Z]{{2,4}}\d)[^\s!-@\[-`{{-~«»“”„’،№°\0{UNSPACED}]++°?"
    r"(?:[-'’][^\W\d]++)*+(?P<dot>\.?))"
    r"|(?P<n>(?i:s/n(?:\.?[º°]|o)?)(?!\w))|(?P<B>[Cc]/\.?)"
    r"|(?P<O>\d{1,3}(?:(?i:st|nd|rd|th|er|ème|-?[яй])\b|\.? ?[ºª°]|\.[oa]\b|o(?= [A-Z]\b)))"
    r"|(?P<f>\d++[.,]\d{3}(?!\d))|(?P<x>\d++(?::\d\d|[./-]\d\d?[./-](?:19|20)\d\d)(?!\d)|\d{7,}+\w*)"
    r"|(?P<number>\d++(?: [a-h](?=[,.\n]| \d|$)|[^\W\d]?(?!\w)))|(?P<j>\w+)|[^\s\"]|\n"
)
# "C/" and "s/n" are too short for cues.
_WITH_SLASH = re.compile(r"/(?:(?<=\b[Cc]/)(?=\D{3,40}[\d/])|(?<=\b[Ss]/)[nN]\b)")
_ALL = re.compile(r"\w.*", re.DOTALL)
_DIGIT = re.compile(r"\d|[sS]/[nN]")
# A number, and soon after it what may be a postcode.
_BEFORE_POSTCODE = re.compile(
    r"[0-9](?:[^\d\0\n]{1,14}?(?:\d{5}|\d\d-\d{3}|\d{3} \d\d|(?!19|20)\d{4}(?: ?[A-Z]{2})?)"
    r"[ ,-]{1,3}(?P<town>\w)| [A-Z][^\d\0\n]{4,48} [A-Z]{2},? \d{5})"
)

_CAPITAL = "[CTLMbadsSVDB]"
_WORD = "[CTLMbadsSVDBAlpewvU]"
_PART = "[UW]"
_NUMBER = "(?>[NF](?:[-/][NFL]|L(?![Cl=]))*)(?![mM])"
_HOUSE = f",?(?:-?#=?)?(?:{_NUMBER}|n)"
_FIRST = "(?<![-/rR])(?:[NFZ]|Y(?=[NF]))(?:[-/]?[NFL])?V?,?"  # a number before the street
_UNIT = (
    rf"(?:[,.(-]{{0,2}}(?:(?:{_PART}[#=]?|L=)(?:LN|[NFYLOT])(?:[-/]?[NL](?![Cl]))?"
    r"|[NO]\.?[UV](?![NF])L?|VL|NC(?=[,.|]|$)|#-?[NF](?:-N)?|V|[NO][-,.]?[LT](?![ClA])|O|LN"
    r"|[NL](?![lpxCBDAS=#]|-[NF]|\.C))(?![mM]))"
)
_TOWN = "[CTLMbadsSVDAp]"
_CODE = "(?:Q=?)?(?:[ZP](?![m/])|[FY](?=-?[CTs]))"
# Towns and regions, up to a postcode.
_TO_CODE = (
    rf"(?:[,.(-]{{0,2}}L?{_CODE}|[,(-]{{0,2}}(?:(?:{_TOWN}|[lvj]|[UT][NF])[,-]{{0,2}}){{1,10}}[.-]?(?:Q=?)?[ZP](?!m)"
    rf"|,?(?:{_TOWN},?){{0,4}}[TC]F(?![mlC])|\.(?:{_TOWN},?){{1,4}}(?:Q=?)?[ZP](?![ml]))"
)
_REST = rf"(?:{_CAPITAL}{{1,2}}(?=,?W))?{_UNIT}{{0,6}}(?:{_TO_CODE}(?:,?{_PART}[#=]?[NF]L?)?)?"
_MORE = rf"(?=[,.]?{_PART}#?[NFL]|{_UNIT}{{0,4}}[,.-]?{_CODE}|,?[CTl]{{1,3}},?[Tlx]?[ZP])"
_NAME = (
    rf"(?:[px]{{0,2}}(?:{_CAPITAL}|U|R(?=[CpR])|[NO]p?(?=C))"
    rf"(?:(?:[plv]{{0,3}}|-)(?:{_CAPITAL}|[AKUR](?=[,NCp])|N(?=C{{1,3}},[Nn]))){{0,6}})"
)
_LOWER_NAME = "p{0,2}(?:[lCUvw]|Np?l)(?:p{0,2}[lCvw]){0,3}"
# A flat, or a postcode with its town, before the street.
_LEAD = f"(?:{_PART}#?[NF]L?,?(?=[NFCS])|(?:[ZP],?p?C{{1,2}}|FC),(?=[BDSsC]))?"
_STREETS = (
    # Calle Mayor 5
    rf"(?:{_FIRST}|Y(?=B))?(?:B\.?{_NAME}(?:p{{0,2}}l){{0,2}}|[Dbd]{_NAME})"
    rf"(?:{_HOUSE}|,?U[Nf](?:,N)?|,O|,?Y(?=[,.|UW]|$)|(?=,?[ZP]C))",
    rf"b{_LOWER_NAME}{_HOUSE}(?=[,.|]|$)",
    rf"wp{{0,2}}C(?:p?C){{0,3}}{_HOUSE}(?!l)",  # via Roma 5
    rf"(?:{_FIRST})?[BD]{_LOWER_NAME}{_HOUSE}(?!ll)",  # calle mayor 5
    rf"(?:{_FIRST}|Y,?)B(?:{_NAME}|{_LOWER_NAME})",  # 5 rue de la Paix
    rf"{_FIRST}(?:[Dbd]{_NAME}|[Dwv]p{{0,2}}C(?:p?C){{0,3}}|Dp{{1,2}}l)",  # 5 place Vendôme
    rf"[BDb](?:[NO]L?#-?{_NUMBER}|Np[Cl]{_HOUSE})",  # Calle 28 # 13-24
    rf"{_FIRST}(?:{_CAPITAL}|[Oe]|[NU](?=[ADC]))(?:{_CAPITAL}|[OpN]){{0,3}}[AD]"
    rf"(?:[LT](?![Cl])|{_NUMBER}(?=[,.|W]|$))?",
    rf"{_FIRST}L?(?:[CTLbadsSO]p?){{1,3}}[ad](?![Cl])",  # 5 Elm Drive
    rf"{_FIRST}[lOLTvwe]{{1,3}}[AD]",  # 5 main street
    rf"(?:{_FIRST}|Y)(?:{_WORD}|O){{1,3}}[ABDadv]{_MORE}",  # 5 elm drive, apt 2
    rf"(?<=[xK=])Y(?:{_CAPITAL}|O){{1,3}}[ADad](?=[,.|x]|$)",  # at 2020 Elm Street
    rf"(?:{_CAPITAL}{{1,3}}A,?){{0,2}}(?:{_CAPITAL}{{1,3}}|[NF]\.?)A#=?{_NUMBER}",  # 5. Sokak No: 3
    rf"(?:{_FIRST})?{_CAPITAL}{{1,3}}[AD]{_HOUSE}",  # Berliner Straße 5
    rf"(?:{_FIRST})?{_CAPITAL}{{1,3}}l?e{_NUMBER}(?![lp])",  # Kálmán Imre u. 12
    rf"Ca{_NUMBER}(?![lpC])",  # Grüner Weg 5
    rf"(?:{_FIRST})?[Ss](?:#=?)?{_NUMBER}",  # Hauptstraße 5
    rf"(?:{_FIRST})?X[#=]{{0,2}}[NFYZ](?:-[NF])?(?![mM])",  # PO Box 5
    rf"(?:{_PART}[NFY],?U[NFY]|[CT]C)W[TlU]Z",  # of the US forces
    # With no street word, what follows must tell.
    r"(?:Cp{0,2}){1,3},?n",
    rf"(?:{_FIRST})?(?:[CLMasd]p{{0,2}}){{1,3}}{_HOUSE}"
    rf"(?={_UNIT}{{0,4}}[,.-]?(?:Q=?[ZP]|[ZP][,-]?[CTs]|F[Cs](?![lC]))|,?W|,[CT]{{1,3}},?T[ZP])",
    rf"{_FIRST}(?:{_CAPITAL}p?){{1,4}}(?=,?W|#[NF]|,[CT]{{1,3}},?T[ZP])",
    f"{_FIRST}S",
    rf"(?:{_CAPITAL}{{1,3}},)?{_CAPITAL}{{1,3}}[ADad](?=(?:,{_TOWN}{{1,3}}){{1,3}},?[ZP](?![mM]))",
    rf"(?:U#?|L#){_NUMBER}(?=,?[ZP]C|(?:,{_TOWN}{{1,3}}){{1,3}}[,-]?[ZP](?![mM]))",
    "[lC]N(?=,?WN)",
    r"W#?[NF]L?(?=[,.]?[CTUW]|[,.|]|$)",
)
# After a cue, any words with a number will do.
_CUED = (
    # A form's whole line.
    r"K=(?P<line>(?=[^|.=]{0,9}[NFZn](?![mM]))(?=[^|.=]{0,4}[CBDASbs])[^|.=xrRKQ]{2,24}(?<![,(-])(?=[.|]|$))|"
    rf"K(?:l?={{1,2}}p?|[px]{{0,2}}(?=[NFZ]{{0,2}}{_CAPITAL}))(?![ZP],)(?P<cued>{_LEAD}"
    rf"(?:(?:{_FIRST}|Y)(?!m)(?:{_WORD}|O){{1,5}}(?:{_HOUSE})?"
    rf"|{_WORD}(?:,?{_WORD}){{0,8}}{_HOUSE}(?!ll)))"
)
_ADDRESS = re.compile(rf"(?:{_CUED}|{_LEAD}(?:{'|'.join(_STREETS)})){_REST}")
_LAST_PLACES = re.compile(r"(?:[,-]{0,2}[CTsa](?:p{0,2}[CTsa]){0,3}+){1,3}(?=[.|]|,x|$)")
_TOWN_OF_POSTCODE = re.compile(r"(?<=[ZPFY])(?<![CTl].)-?(?:[CTsa](?:p{1,2}C)?|l)")

_HAN = r"[\p{Han}\p{Katakana}ケヶーのがノ]"
_CHINESE_NAME = r"[^\P{Han}在是到至为為址住于於往和的了]"
_DIGITS = r"[\d一二三四五六七八九十]+"
_FLAT = rf"(?: ?[A-Z]?{_DIGITS}[A-Z]?(?:号楼|號樓|单元|[号號弄巷栋棟幢座楼樓层室階F])|之\d+)"
_THAI = r"[\x{0E01}-\x{0E4E}]"
# For RE2: addresses in scripts without spaces.
UNSPACED_ADDRESS = "|".join(
    (
        rf"{_CHINESE_NAME}{{2,22}}(?:[路街巷弄道段村]|胡同)[东西南北中甲乙]? ?\d+(?:-\d+)? ?[号號弄巷]院?{_FLAT}*"
        rf"(?:{_CHINESE_NAME}{{2,8}}{_FLAT}+(?:\d{{3,4}})?)?",
        rf"{_CHINESE_NAME}{{2,22}}(?:小区|花园|公寓|大厦|新村|[苑园]){_FLAT}+(?:\d{{3,4}})?",
        rf"(?:〒 ?\d{{3}}-?\d{{4}} ?)?{_HAN}{{1,12}}[市区町村郡]{_HAN}{{0,12}} ?"
        rf"(?:{_DIGITS}丁目(?: ?\d+(?:番地?|-)?)*号?|\d+(?:-\d+)+|\d+番地?(?:\d+号?)?)"
        rf"(?: ?[\p{{Katakana}}\p{{Han}}ーA-Za-z]{{2,16}} ?\d+(?:号室?|階|F|\b))?",
        r"〒 ?\d{3}-?\d{4}",
        r"(?:(?:[가-힣]{1,8}[시도구군읍면] )+[가-힣\d]{1,12}[로길동가리]|[가-힣]{2,8}(?:대로|로 ?\d+번?길))"
        r" ?\d+(?:번?길 ?\d+)?(?:-\d+)?(?:번지)?(?:,? (?:[가-힣]{2,12} )?\d+[동호층])*",
        rf"\d+(?:/\d+)? ?(?:(?:หมู่(?:ที่)?|ม\.|ซอย|ซ\.) ?\d+ ?"
        rf"|(?:หมู่บ้าน|ถนน|ซอย|[ถซ]\.) ?{_THAI}+(?: ?\d{{1,3}}\b)? ?)+"
        rf"(?:(?:แขวง|เขต|ตำบล|อำเภอ|จังหวัด|กรุงเทพ|[ตอจ]\.) ?{_THAI}* ?)*(?:\d{{5}})?",
    )
)
_AMOUNT_FOLLOWS = re.compile(r"[年月日人名件円%년월일명개만억천원시분]")


def stretches(scan: ScanText) -> Iterator[re.Match[str]]:
    """The parts of the text that may hold an address, in order and apart."""
    text = scan.text
    places = [
        cue.start
        for cue in scan.cues_of(_ANCHORS)
        if _DIGIT.search(text, max(cue.start - _BEFORE // 2, 0), cue.end + _BEFORE * 2 // 3)
    ]
    for match in _BEFORE_POSTCODE.finditer(text):
        if not match["town"] or match["town"].isupper():
            places.append(match.start())
    places += (match.start() for match in _WITH_SLASH.finditer(text))
    start = end = 0
    for at in sorted(places):
        index = scan.index_at(at)
        first = _word_edge(text, at - _BEFORE) if at - _BEFORE > scan.starts[index] else 0
        if (first := max(first, scan.starts[index])) > end:
            yield from _ALL.finditer(text, start, end)
            start = first
        end = min(_word_edge(text, at + _AFTER), scan.starts[index + 1] - 1)
    yield from _ALL.finditer(text, start, end)


def addresses(scan: ScanText, stretch: re.Match[str]) -> Iterator[Span]:
    starts, ends, letters = zip(*_tokens(scan, *stretch.span()), strict=True)
    classes = "".join(letters)
    for match in _ADDRESS.finditer(classes):
        first, last = max(map(match.start, (0, "line", "cued"))), match.end()
        line_ends = (bisect_left(starts, wrap) for wrap in scan.wraps_from(ends[last - 1]))
        last = _end_of_places(classes, last, [*islice(line_ends, _MOST_LINES), len(classes)])
        end = ends[last - 1]
        yield starts[first], end - (scan.text[end - 1] == ".")


def postcode(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    if scan.before(match.start("value")).has({"postcode"}, 0) and not scan.is_measured(match.end()):
        yield match.span("value")


def unspaced_address(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    if not (match[0][-1].isdigit() and _AMOUNT_FOLLOWS.match(scan.text, match.end())):
        yield match.start(), match.start() + len(match[0].rstrip())


def _end_of_places(classes: str, start: int, line_ends: Sequence[int]) -> int:
    """Past the town and the country, if they end a line or a sentence, or follow a postcode."""
    for end in reversed(line_ends):
        if places := _LAST_PLACES.match(classes, start, end):
            return places.end()
    town = _TOWN_OF_POSTCODE.match(classes, start)
    return town.end() if town else start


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
        if not (cue and cue.end >= word_end) and (hyphen := token[0].rfind("-")) > 0:
            if (cue := cues.get(first + hyphen + 1)) and cue.kinds & _LAST_PARTS:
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
    if len(word) < _SHORTEST_COMPOUND:
        kinds = kinds - {"compound", "weak_compound"}
    for kind in filter(kinds.__contains__, _BY_CUE):
        if is_lower or kind != "lower_after":
            return _BY_CUE[kind], is_short or (has_dot and key.endswith("str"))
    for kind in filter(kinds.__contains__, _BY_WEAK_CUE):
        if has_dot and key.endswith("str"):
            return "S", True
        is_abbreviated = has_dot and len(word) <= 3 and key not in ("way", "weg", "row", "run")
        return _BY_WEAK_CUE[kind][is_lower and not is_abbreviated], is_abbreviated
    if len(word) <= 3 and word.isupper() and key not in words("side") | words("unit"):
        return "T", False
    for name, classes in _BY_LIST.items():
        if key in words(name):
            return classes[is_lower], is_short and name in ("house", "unit", "particle")
    if kinds & {"reference", "phone", "holder", "document", "version"} or key in NO_NAMES:
        return "r" if is_lower or key in NO_NAMES else "R", False
    is_capital = not is_lower or word[2:3].isupper()  # d'Ouchy
    return "C" if is_capital else "l", has_dot and len(word) <= 3 and not is_lower


def _class_of_other(token: re.Match[str]) -> str:
    if token.lastgroup != "number":
        return token.lastgroup or _SIGNS.get(token[0], "|")
    written = token[0]
    digits = sum(map(str.isdigit, written))
    if digits == len(written) == 4 and written.startswith(("19", "20")):
        return "Y"
    return "N" if digits < 4 else "F" if digits == 4 else "Z"
