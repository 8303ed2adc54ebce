"""A text without its escapes, invisible characters and quoting, and the way back to its offsets."""

import html
import re
import unicodedata
from collections.abc import Callable
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from functools import lru_cache
from html.entities import html5

from orthoner._text.plain import PlainText

_MOST_LAYERS = 3  # of escapes: a URL inside a URL inside JSON

_ENCODED_WORD = r"\?[\w-]{1,20}\?[QqBb]\?[^?\s]{1,400}\?="
# Each opens with its sign, which `re` skips to quickly.
_ESCAPE = re.compile(
    rf"""%(?:[0-7][0-9A-F]|[C-F][0-9A-F](?:%[89AB][0-9A-F]){{1,3}}|(?-i:[C-F][0-9A-F](?![A-Z])))
      | &(?:\#[0-9]{{1,7}}|\#x[0-9A-F]{{1,6}}|[A-Z][A-Z0-9]{{1,31}});
      | ={_ENCODED_WORD}(?:\s{{1,9}}={_ENCODED_WORD}){{0,20}}
      | =(?-i:                                    # quoted-printable
            [C-F][0-9A-F](?:=[89AB][0-9A-F]){{1,3}} | [C-F][0-9A-F](?=[a-z]{{2}}|\s)(?<=[a-zA-Z]...)
          | 3D | 2E(?=[a-z]) | 0[AD](?![0-9A-F]{{4}}) | (?:20|09)(?=\r?\n)
          | 40(?=[\w-]{{1,63}}(?:\.|=2E)[a-z]{{2}})
        )
      | :\\{{1,2}}(?<=\b[A-Z]:\\)(?![nrt"])[^\s"]{{1,260}}  # a Windows path, which has no escapes
      | :\\\\(?<=\b[A-Z]:\\\\)(?:[^\s"\\]{{1,99}}\\\\){{1,20}}
      | \\(?-i:
            (?<=[A-Z]{{3}}\\)[nrt][a-z]{{2}}      # nor has DOMAIN\name
          | \\{{0,7}}(?:[nrt"/]|x[0-7][0-9A-Fa-f]
                      |u[0-9A-Fa-f]{{4}}(?:(?<=[Dd][89ABab]..)\\{{1,8}}u[0-9A-Fa-f]{{4}})?)
        )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SOFT_BREAK = re.compile(r"=(?<!==)\r?\n(?:>[> ]{0,20})?")  # It may fall inside another escape.
_ESCAPE_SIGN = re.compile(r"[%&=\\]")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "/": "/"}
# In a form's value a plus is a space. In an e-mail address or a key it is itself.
_FORM_VALUE = re.compile(
    r"=(?<=\w=)(?<!key=|pwd=|sig=)(?<!word=|pass=|oken=|cret=)"
    r"(?![^&\s]{0,200}%40)(?:[\w%.,()-]{1,24}+\+{1,2}){1,30}[\w%.,()-]{1,24}+(?![\w@/=+])",
    re.IGNORECASE,
)

_INVISIBLE = (
    "\u00ad\u034f\u061c\u0640\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
)
_ACCENTS = "\u0300-\u036f\u3099\u309a"
_IN_ASCII = {
    **{ord(each): str(int(each)) for each in filter(str.isdecimal, map(chr, range(0x660, 0xABFA)))},
    **{point: chr(point - 0xFEE0) for point in range(0xFF01, 0xFF5F)},  # full width
    **dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " "),
    **dict.fromkeys((*range(0x2010, 0x2016), 0x2212, 0xFE58, 0xFE63), "-"),
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),  # halves of a pair, which RE2 refuses
    **dict.fromkeys((0x0B, 0x0C, 0x85, 0x2028, 0x2029), "\n"),
}
_TO_FOLD = f"[{''.join(map(chr, _IN_ASCII))}\U0001d7ce-\U0001d7ff]"
_IN_ASCII |= {0x1D7CE + at: str(at % 10) for at in range(50)}  # mathematical digits
_NOT_PLAIN = re.compile(f"{_TO_FOLD}{_TO_FOLD}*")
_LONG_VOWEL = re.compile(r"[ーｰ](?<=\d.)(?=\d)")  # Japanese keyboards give it for a dash.
_UNSEEN = re.compile(f"[{_INVISIBLE}]+|[^\\W\\d][{_ACCENTS}]{{1,3}}")
_UNSEEN_SIGN = re.compile(f"[{_INVISIBLE}{_ACCENTS}]")
_LINE_END = r"(?:\r\n?|\n)[ \t]*+(?:>[ \t]*+)*+"
_LINE_BREAK = re.compile(rf"(?<![ \t])[ \t]*+{_LINE_END}((?:{_LINE_END})++)?")
_UNTIDY_LINE = re.compile(r"\n(?:[ \t>]|\n\n|(?<=[ \t]\n))")


class Normalised:
    """`text` is `original` after each of `steps`."""

    def __init__(self, original: str) -> None:
        self.original = self.text = original
        self._steps: list[PlainText] = []

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of `text` was written, with the whole of each escape in it."""
        for step in reversed(self._steps):
            start, end = step.original_span(start, end)
        return start, end

    def replace(self, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> bool:
        """Like `re.sub`, but it keeps the way back. Tells whether anything changed."""
        found = ((match, new(match)) for match in pattern.finditer(self.text))
        step = PlainText(self.text, ((*old.span(), text) for old, text in found if text != old[0]))
        if step.text == self.text:
            return False
        self.text = step.text
        self._steps.append(step)
        return True


def normalised(text: str, folds: bool = True) -> Normalised:
    """Decodes the escapes of URLs, JSON, HTML and mail, and drops invisible characters.

    A line break with its indent and quote marks becomes one newline, and any blank lines a second
    one. With `folds`, digits, dashes, spaces and full-width forms become ASCII. Case and tags stay.
    """
    result = Normalised(text)
    for _ in range(_MOST_LAYERS):
        if not _ESCAPE_SIGN.search(result.text):
            break
        if _SOFT_BREAK.search(result.text):
            result.replace(_SOFT_BREAK, lambda _: "")
        if "+" in result.text:
            result.text = _FORM_VALUE.sub(lambda value: value[0].replace("+", " "), result.text)
        if not result.replace(_ESCAPE, lambda escape: _decoded(escape[0])):
            break
    if not result.text.isascii() and _UNSEEN_SIGN.search(result.text):
        result.replace(_UNSEEN, _visible)
    if folds and not result.text.isascii():
        result.text = _NOT_PLAIN.sub(lambda run: run[0].translate(_IN_ASCII), result.text)
        result.text = _LONG_VOWEL.sub("-", result.text)
    if "\r" in result.text or ("\n" in result.text and _UNTIDY_LINE.search(result.text)):
        result.replace(_LINE_BREAK, lambda lines: "\n\n" if lines[1] else "\n")
    return result


@lru_cache(maxsize=1024)
def _decoded(escape: str) -> str:
    """The escape itself, if it is none after all."""
    if escape.startswith("&"):
        is_known = escape[1] == "#" or escape[1:] in html5
        return html.unescape(escape) if is_known else escape
    if escape.startswith("=?"):
        try:
            return str(make_header(decode_header(escape)))
        except (HeaderParseError, LookupError, ValueError):
            return escape
    if escape.startswith(("%", "=")):
        data = bytes.fromhex(escape.replace(escape[0], ""))
        return data.decode("latin-1" if len(data) == 1 else "utf-8", "replace")
    code = escape.lstrip("\\")
    if code.startswith(("u", "x")):
        units = bytes.fromhex(re.sub(r"[\\u]", "", code).replace("x", "00"))
        return units.decode("utf-16-be", "replace")
    return _CONTROLS.get(code, escape)


def _visible(match: re.Match[str]) -> str:
    """Nothing for invisible characters, and a letter with its accents as one character."""
    return "" if _UNSEEN_SIGN.match(match[0]) else unicodedata.normalize("NFC", match[0])
