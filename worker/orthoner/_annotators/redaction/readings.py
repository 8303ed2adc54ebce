"""How a text is read when it is to be redacted: without escapes, and with what its markup hides."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from orthoner._annotators.pii.normalise import Normalised, normalised
from orthoner._text.html import html_edits, looks_like_html
from orthoner._text.plain import Markup, PlainText, Reading

# The zone of each character of an HTML text.
SHOWN, HIDDEN, STYLING, SYNTAX = range(4)

_ATTRIBUTE = r"""\s*+([\w:.@-]++)(?:\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([^\s"'<>]*+)))?"""
_ATTRIBUTES = re.compile(_ATTRIBUTE)
# `<Sarah Connor>` and `<sarah@example.com>` are tags to a browser, and text here.
_SYNTAX = re.compile(
    rf"</?(?P<tag>[a-z][\w:-]*+|[A-Z][A-Z\d:]*+)(?P<attributes>(?:\s{_ATTRIBUTE})*+)\s*+/?>"
    r"|<!--|-->|<!(?i:doctype)[^<>]*+>|<!\[CDATA\[|\]\]>"
)
_STYLING = re.compile(
    r"(?i)class|style|face|(?:bg)?color|v?align|width|height|rel|target|type|role|lang|dir|d|xmlns.*"
)
_APART = "\n\n"


class HtmlReading:
    """`text` is what a browser shows, and then each attribute, comment and script as a paragraph.

    `zones` has the zone of each character of `original`.
    """

    def __init__(self, original: str) -> None:
        self.original, self.zones = original, bytearray(len(original))
        edits = list(html_edits(original))
        self._shown = PlainText(original, edits)
        self._hidden: list[tuple[int, int]] = []
        for start, end, _ in edits:
            if not original[start:end].isspace():
                self._add_markup(start, end)
        parts = [self._shown.text, *(original[start:end] for start, end in self._hidden)]
        self._starts = list(accumulate((len(part) + len(_APART) for part in parts), initial=0))
        self._decoded = _decoded(_APART.join(parts))
        self.text = self._decoded.text

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """It ends where the part that it starts in does."""
        start, end = self._decoded.original_span(start, end)
        part = bisect_right(self._starts, start) - 1
        size = self._starts[part + 1] - self._starts[part] - len(_APART)
        start, end = (min(edge - self._starts[part], size) for edge in (start, end))
        start = min(start, end - 1)
        if part:
            return self._hidden[part - 1][0] + start, self._hidden[part - 1][0] + end
        return self._shown.original_span(start, end) if size else (0, 1)

    def without_markup(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches of a span of `original` that lie between its tags."""
        zone = self.zones[start]
        for run in re.finditer(b"%c+" % zone, self.zones[start:end]) if zone != SYNTAX else ():
            text = self.original[start + run.start() : start + run.end()]
            if words := text.strip():
                first = start + run.start() + text.index(words)
                yield first, first + len(words)

    def _add_markup(self, start: int, end: int) -> None:
        self.zones[start:end] = bytes([SYNTAX]) * (end - start)
        zone = HIDDEN
        for syntax in _SYNTAX.finditer(self.original, start, end):
            self._add_hidden(start, syntax.start(), zone)
            start, zone = syntax.end(), STYLING if syntax[0][:6].lower() == "<style" else HIDDEN
            if syntax["attributes"]:
                self._add_attributes(*syntax.span("attributes"))
        self._add_hidden(start, end, zone)

    def _add_attributes(self, start: int, end: int) -> None:
        for attribute in _ATTRIBUTES.finditer(self.original, start, end):
            first, last = attribute.span(attribute.lastindex or 1)
            if attribute[1].startswith("data-"):  # Its name may be a cue: data-phone.
                first = attribute.start(1)
            self._add_hidden(first, last, STYLING if _STYLING.fullmatch(attribute[1]) else HIDDEN)

    def _add_hidden(self, start: int, end: int, zone: int) -> None:
        if self.original[start:end].strip():
            self._hidden.append((start, end))
            self.zones[start:end] = bytes([zone]) * (end - start)


def readings_of(texts: Sequence[str], markup: Markup) -> dict[int, HtmlReading | Normalised]:
    """By index, of the texts that do not read as they stand.

    One member of a record may be HTML while the others are not, so usual tags need no flag.
    """
    readings: dict[int, HtmlReading | Normalised] = {}
    for index, text in enumerate(texts):
        if "<" in text and (markup == "html" or looks_like_html(text)):
            readings[index] = HtmlReading(text)
        elif (decoded := _decoded(text)).text != text:
            readings[index] = decoded
    return readings


def as_read(part: str, reading: Reading | None) -> str:
    """A slice of a text that has this reading, without its tags and escapes."""
    if isinstance(reading, HtmlReading) and "<" in part:
        part = PlainText(part, html_edits(part)).text
    return _decoded(part).text if reading else part


def _decoded(text: str) -> Normalised:
    return normalised(text, folds=False)  # The model needs a script's own stops and dashes.
