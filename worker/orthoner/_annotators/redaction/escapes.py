"""The ways to read a string that may hold markup, part of a URL, or JSON."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from orthoner._text.html import Edit
from orthoner._text.plain import PlainText, plain_text

_ESCAPE = re.compile(
    r"%[0-9A-Fa-f]{2}(?:%[89ABab][0-9A-Fa-f]){0,3}"
    r"|\\{1,8}(?:[nrt]|u[0-9A-Fa-f]{4}(?:\\{1,8}u[Dd][C-Fc-f][0-9A-Fa-f]{2})?)"
)


def readings_of(text: str) -> Iterator[PlainText]:
    """As it stands, and then each other way that differs from that."""
    yield PlainText(text, ())
    if "<" in text and (without_tags := plain_text(text, "html")):
        yield without_tags
    if with_tags := plain_text(text, "none"):
        yield with_tags
    if ("%" in text or "\\" in text) and _ESCAPE.search(text):
        yield PlainText(text, _unescaped(text))


def _unescaped(text: str) -> Iterator[Edit]:
    for match in _ESCAPE.finditer(text):
        if match[0].startswith("%"):
            character = unquote(match[0])
        else:
            units = bytes.fromhex("".join(re.findall(r"u(\w{4})", match[0])))
            character = units.decode("utf-16-be", "replace") or "\n"
        yield match.start(), match.end(), character[:1]
