"""What of an HTML text is not text, as edits to it."""

import re
from collections.abc import Iterator
from itertools import chain

from orthoner._text.words import word_set

Edit = tuple[int, int, str]  # a start, an end, and what stands in their place

BLOCK_END = "\u2029"
# Between two inline elements, which a style sheet may have set apart: <a>Oslo</a><a>Rome</a>.
_MAY_SPLIT = "|"
_GAPS = ["", _MAY_SPLIT, " ", BLOCK_END]  # the weakest first
_BLOCKS = word_set(
    """
    address article aside blockquote body br button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html label
    legend li main menu nav ol optgroup option p pre section select summary table tbody td
    textarea tfoot th thead title tr ul
    """
)
_SPACING = frozenset({"img", "input", "sup", "svg", "iframe", "video", "audio", "q"})
_HIDDEN = frozenset({"script", "style", "template", "rt", "rp"})
_SOURCE_SPACE = re.compile(r"[\t\n\r\f]\s*")
_USUAL_TAG = re.compile(
    r"</(?:p|div|span|a|b|i|em|strong|li|td|h[1-6]|body|html)>|<br ?/?>|<(?:p|li)>|<img\s", re.I
)
# Python's html.parser takes hundreds of bytes for each attribute of a tag, and reads broken markup
# differently from one patch release to the next. These expressions never backtrack.
_NAME = r"(?P<name>/?[a-zA-Z][^\s/>]*+)"
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))*+"""
_MARKUP = r"<!\[CDATA\[|]]>|<(?:{}|[/!?][^>]*+)(?:>|(?P<unclosed>\Z))"
_WITH_QUOTES_AND_COMMENTS = re.compile(
    _MARKUP.format(rf"{_NAME}{_ATTRIBUTES}|!(?=--)(?:[^-]++|-(?!->))*+(?:--)?")
)
_TO_THE_NEXT_BRACKET = re.compile(_MARKUP.format(rf"{_NAME}[^>]*+"))
_CUT_TAG = re.compile(r"<(?:[/!?]|\w*+$|\w++\s++[\w-]++=)")
_CODE_ENDS = {name: re.compile(rf"</{name}[\s/>]|\Z", re.I) for name in ("script", "style")}


def looks_like_html(text: str) -> bool:
    return bool(_USUAL_TAG.search(text))


def html_edits(text: str) -> Iterator[Edit]:
    """In order and apart. Any text will do: what cannot be a tag is text."""
    # Without blocks it is a chat message or a mail, whose line breaks are shown.
    has_blocks = any(name.removeprefix("/") in _BLOCKS for _, _, name in _tags(text))
    done = 0
    for start, end, gap, is_preformatted in _runs(text):
        if start > done:
            is_glued = gap == _MAY_SPLIT and text[done - 1].isalnum() and text[start].isupper()
            yield done, start, BLOCK_END if is_glued else gap.replace(_MAY_SPLIT, "")
        if has_blocks and not is_preformatted:
            yield from ((*space.span(), " ") for space in _SOURCE_SPACE.finditer(text, start, end))
        done = end
    if done < len(text):
        yield done, len(text), ""


def _runs(text: str) -> Iterator[tuple[int, int, str, bool]]:
    """Each stretch of text, what the tags before it amount to, and whether it is in <pre>."""
    position, gap, hidden_by = 0, "", ""
    has_closed = is_preformatted = False
    for start, end, name in chain(_tags(text), [(len(text), len(text), "")]):
        if position < start and not hidden_by:
            yield position, start, gap, is_preformatted
            gap, has_closed = "", False
        position, tag, is_end = end, name.removeprefix("/"), name.startswith("/")
        if not tag:
            continue
        inline = _MAY_SPLIT if has_closed and not is_end else ""
        own = BLOCK_END if tag in _BLOCKS else " " if tag in _SPACING else inline
        gap, has_closed = max(gap, own, key=_GAPS.index), has_closed or is_end
        if tag in ("pre", "textarea"):
            is_preformatted = not is_end
        if not is_end and tag in _HIDDEN:
            hidden_by = hidden_by or tag
        elif is_end and (tag == hidden_by or (tag == "ruby" and hidden_by in ("rt", "rp"))):
            hidden_by = ""


def _tags(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and name of each tag. That of an end tag has its slash, and a comment none."""
    position, markup = 0, _WITH_QUOTES_AND_COMMENTS
    while found := markup.search(text, position):
        if found["unclosed"] is not None:
            if markup is _WITH_QUOTES_AND_COMMENTS:
                markup = _TO_THE_NEXT_BRACKET  # For good, so that the rest is not scanned again.
                continue
            if _CUT_TAG.match(text, found.start()):
                yield *found.span(), ""
            return
        position, name = found.end(), (found["name"] or "").lower()
        yield found.start(), position, name
        if name and text[position - 2] == "/":
            yield position, position, f"/{name}"
        elif name in _CODE_ENDS and (code_end := _CODE_ENDS[name].search(text, position)):
            position = code_end.start()
