"""Labelled text as training examples, cut into the tokens and sentences that serving makes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from orthoner._data.corpora.labelled import Sentence, Span, touched_tokens
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup
from orthoner._text.tokens import tokenize
from orthoner._text.windows import WINDOW_TOKENS
from orthoner_train.recipe import Part

T = TypeVar("T")

# Punctuation at a token's edge, and a suffix behind an apostrophe as in Turkish.
_ATTACHED_START = re.compile(r"\A[^\w\s]+")
_ATTACHED_END = re.compile(r"""(?:['’][a-zçğıöşü]+|[.,:;!?"'()\[\]«»،؛؟-]+)\Z""")
_BATCH_DOCUMENTS = 2000


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence. Spans count `words`. `unmarked` are labels on which its corpus is silent."""

    lang: str
    words: list[str]
    spans: list[Span]
    unmarked: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LabelledText:
    """A document. Its spans count characters, and are sorted."""

    lang: str
    text: str
    spans: Sequence[Span] = field(default=())


def fractions_of(part: Part) -> tuple[float, float]:
    return part if isinstance(part, tuple) else (0, int(part))


def part_of(items: list[T], part: Part) -> list[T]:
    start, end = fractions_of(part)
    return items[round(start * len(items)) : round(end * len(items))]


def token_spans(spans: Iterable[Span], starts: Sequence[int], ends: Sequence[int]) -> list[Span]:
    """From sorted spans of characters to the tokens that they touch."""
    found: list[Span] = []
    for start, end, label in (touched_tokens(span, starts, ends) for span in spans):
        # Two spans can share a token: the first keeps it.
        if (start := max(start, found[-1].end if found else 0)) < end:
            found.append(Span(start, end, label))
    return found


def corpus_examples(
    sentences: Iterable[Sentence], lang: str, kept: Mapping[str, str], trims: bool = False
) -> Iterator[Example]:
    """`kept` renames labels, and others are dropped. `trims` takes punctuation off the names."""
    for sentence in sentences:
        joined = sentence.joined(lang)
        tokens = tokenize(joined.text)
        spans = (
            Span(start, end, kept[label])
            for start, end, label in sentence.character_spans(joined)
            if label in kept
        )
        trimmed = (_trimmed(span, joined.text) if trims else span for span in spans)
        if tokens.words:
            own = token_spans(trimmed, tokens.starts.tolist(), tokens.ends.tolist())
            yield Example(lang, tokens.words, own)


def _trimmed(span: Span, text: str) -> Span:
    name = _ATTACHED_END.sub("", text[span.start : span.end])
    end = span.start + len(name)
    return Span(end - len(_ATTACHED_START.sub("", name)), end, span.label)


def document_examples(
    documents: Sequence[LabelledText], unmarked: frozenset[str], markup: Markup = "none"
) -> Iterator[Example]:
    """The documents' sentences. A span ends with its sentence."""
    for at in range(0, len(documents), _BATCH_DOCUMENTS):
        own = documents[at : at + _BATCH_DOCUMENTS]
        batch = TextBatch([each.text for each in own], markup=markup)
        spans = [_spans_in_batch(batch, index, each.spans) for index, each in enumerate(own)]
        words, bounds = batch.tokens.words, batch.sentence_bounds()
        owners = batch.document_of(bounds[:-1]).tolist()
        for owner, (first, end) in zip(owners, pairwise(bounds.tolist()), strict=True):
            whole = Example(own[owner].lang, words, spans[owner], unmarked)
            yield from within_window(_cut(whole, first, end))


def _spans_in_batch(batch: TextBatch, index: int, spans: Sequence[Span]) -> list[Span]:
    """One document's spans, counting the tokens of the whole batch."""
    first, end = batch.bounds[index : index + 2].tolist()
    if not spans or first == end:
        return []
    starts, ends = (
        (edges[first:end] - batch.offsets[index]).tolist()
        for edges in (batch.tokens.starts, batch.tokens.ends)
    )
    if plain := batch.marked_up.get(index):
        starts, ends = zip(*map(plain.original_span, starts, ends), strict=True)
    return [Span(first + a, first + b, label) for a, b, label in token_spans(spans, starts, ends)]


def within_window(example: Example) -> Iterator[Example]:
    """Cuts a long example, between names where it can."""
    start = 0
    while start < len(example.words):
        end = start + WINDOW_TOKENS
        end = next((s.start for s in example.spans if start < s.start < end < s.end), end)
        yield _cut(example, start, end)
        start = end


def _cut(example: Example, start: int, end: int) -> Example:
    spans = [
        Span(max(span.start - start, 0), min(span.end, end) - start, span.label)
        for span in example.spans
        if span.start < end and span.end > start
    ]
    return replace(example, words=example.words[start:end], spans=spans)
