"""Where sentences end. In doubt they don't: a missed break is harmless, a false one cuts a name."""

import re
from collections.abc import Iterator

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._text.abbreviations import may_be_abbreviated
from orthoner._text.lines import LINE_BREAKS, STOPS, UNSPACED_STOPS, unwrapped_breaks
from orthoner._text.tokens import Tokens

# It opens with one set of characters, which `re` skips to quickly.
_POSSIBLE_END = re.compile(
    rf"""[{STOPS}{UNSPACED_STOPS}\t\f\u2029\u2014](?:
        (?<=[{STOPS}]) ["'\u201c\u201d\u2019\u00bb)\]]{{0,3}}(?=\s)
      | (?<=[{UNSPACED_STOPS}]) [\u300d\u300f\u201d\uff09]{{0,3}}
      | (?<=[\f\u2029]) | (?<=[^\n\r\t]\t)  # A tab that opens a line only indents it.
      | (?<=[A-Z]{{4}}\ \u2014)(?=\s)  # A dateline: a place in capitals, and a dash.
    )""",
    re.VERBOSE,
)


def sentence_bounds(tokens: Tokens, document_bounds: Ints) -> Ints:
    """Token indices, from 0 to the number of tokens: each neighbouring pair is a sentence.

    `document_bounds` is of the same form. No document's sentences depend on another's text.
    """
    lines = np.searchsorted(tokens.starts, list(_line_ends(tokens, document_bounds)))
    return np.unique(np.concatenate([document_bounds, _stops(tokens, document_bounds), lines]))


def _stops(tokens: Tokens, document_bounds: Ints) -> Ints:
    text = tokens.text
    matches = list(_POSSIBLE_END.finditer(text))
    followers = np.searchsorted(tokens.starts, [match.end() for match in matches])
    is_inner = followers < len(tokens)
    followers = followers[is_inner]
    firsts = document_bounds[np.searchsorted(document_bounds, followers, side="right") - 1]
    before = np.maximum(followers - 2, firsts)
    columns = (followers, firsts, tokens.starts[followers], *tokens.edges(before))
    breaks = [
        index
        for match, index, first, next_at, start, end in zip(
            matches, *(each.tolist() for each in columns), strict=False
        )
        if index > first
        and (
            match[0] != "."
            or not (
                text[next_at].islower()
                or may_be_abbreviated(text[start:end], text[next_at : next_at + 2])
            )
        )
    ]
    return np.array(breaks, np.int64)


def _line_ends(tokens: Tokens, document_bounds: Ints) -> Iterator[int]:
    """Offsets in the text."""
    text, bounds = tokens.text, np.unique(document_bounds)
    if not any(each in text for each in LINE_BREAKS):
        return
    starts, ends = tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1]
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if not (own := text[start:end]).isprintable():
            yield from (start + offset for offset in unwrapped_breaks(own))
