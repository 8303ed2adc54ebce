"""Tags of any usual scheme (IO, IOB1, IOB2, BIOES, BILOU, BMES) to spans."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

from orthoner._data.corpora.labelled import Span

PREFIXED_TAG = re.compile(r"O|[BIESLUMW][-_]\S+")
BARE_TAG = re.compile(r"(?![BIESLUMW][-_])[^\W\d_]\w+|O")
_SAME_AS = {"M": "I", "W": "S"}  # BMES and BMEWO are BIOES with other letters.

Scheme = Literal["IO", "IOB1", "IOB2", "BIOES", "BILOU"]


def _split(tag: str) -> tuple[str, str]:
    if tag == "O":
        return "O", ""
    return (_SAME_AS.get(tag[0], tag[0]), tag[2:]) if PREFIXED_TAG.fullmatch(tag) else ("I", tag)


def spans_of_tags(tags: Sequence[str]) -> list[Span]:
    """As conlleval reads them: any tag that cannot continue an entity starts one."""
    spans: list[Span] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag == "O":
            is_open = False
            continue
        prefix, label = _split(tag)
        if is_open and prefix in "IEL" and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(end=index + 1)
        else:
            spans.append(Span(index, index + 1, label))
        is_open = prefix in "BI"
    return spans


def strict_spans(tags: Sequence[str], scheme: Scheme) -> list[Span]:
    """Only entities that are well formed in `scheme`, as seqeval's strict mode reads them."""
    spans = spans_of_tags(tags)
    if scheme == "IO":
        return spans
    parts = [*map(_split, tags), ("O", "")]  # The extra O also stands before the first tag.
    if scheme == "IOB1":
        trimmed = (_strict_iob1(span, parts) for span in spans)
        return [span for span in trimmed if span.start < span.end]
    edges = {"IOB2": ("BB", "BI"), "BIOES": ("SS", "BE"), "BILOU": ("UU", "BL")}[scheme]
    return [span for span in spans if parts[span.start][0] + parts[span.end - 1][0] in edges]


def _strict_iob1(span: Span, parts: list[tuple[str, str]]) -> Span:
    """A B belongs only right after an entity of its own label."""
    if parts[span.start][0] != "B":
        return span
    is_stray = parts[span.start - 1][1] != span.label
    next_prefix, next_label = parts[span.start + 1]
    meets_stray = next_prefix == "B" and next_label != span.label
    return span._replace(start=span.start + 1) if is_stray or meets_stray else span


def scheme_of(sentences: Iterable[Sequence[str]]) -> Scheme:
    pairs = [pair for tags in sentences for pair in pairwise(map(_split, ["O", *tags]))]
    prefixes = {prefix for _, (prefix, _) in pairs}
    if prefixes & {"L", "U"}:
        return "BILOU"
    if prefixes & {"E", "S"}:
        return "BIOES"
    openers = [prefix for (_, before), (prefix, label) in pairs if label not in ("", before)]
    if 2 * openers.count("B") >= len(openers):
        return "IOB2"
    return "IOB1" if "B" in prefixes else "IO"
