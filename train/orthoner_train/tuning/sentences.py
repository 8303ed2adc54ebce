"""Documents as the sentences that the pipeline would make of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from orthoner._data.corpora.labelled import Span, touched_tokens
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup
from orthoner_train.dataset import within_window
from orthoner_train.examples import Example

_GROUP = 2000


@dataclass(frozen=True)
class Marked:
    """A document. Its spans count characters, and are sorted."""

    lang: str
    text: str
    spans: Sequence[Span] = field(default=())


def sentences_of(
    documents: Sequence[Marked], unmarked: frozenset[str], markup: Markup = "none"
) -> list[Example]:
    """A span takes the tokens that it touches, and ends with its sentence."""
    groups = (documents[at : at + _GROUP] for at in range(0, len(documents), _GROUP))
    return [each for group in groups for each in _sentences(group, unmarked, markup)]


def _sentences(
    documents: Sequence[Marked], unmarked: frozenset[str], markup: Markup
) -> Iterator[Example]:
    batch = TextBatch([each.text for each in documents], markup=markup)
    words, bounds = batch.tokens.words, batch.sentence_bounds()
    spans = [_token_spans(batch, index, each.spans) for index, each in enumerate(documents)]
    owners = batch.document_of(bounds[:-1]).tolist()
    for owner, (first, end) in zip(owners, pairwise(bounds.tolist()), strict=True):
        own = [
            Span(max(span.start, first) - first, min(span.end, end) - first, span.label)
            for span in spans[owner]
            if span.start < end and first < span.end
        ]
        yield from within_window(Example(documents[owner].lang, words[first:end], own, unmarked))


def _token_spans(batch: TextBatch, index: int, spans: Sequence[Span]) -> list[Span]:
    """Counting the batch's tokens."""
    first, end = batch.bounds[index : index + 2].tolist()
    if not spans or first == end:
        return []
    starts, ends = (
        (edges[first:end] - batch.offsets[index]).tolist()
        for edges in (batch.tokens.starts, batch.tokens.ends)
    )
    if plain := batch.marked_up.get(index):
        starts, ends = zip(*map(plain.original_span, starts, ends), strict=True)
    found: list[Span] = []
    for start, stop, label in (touched_tokens(span, starts, ends) for span in spans):
        # Two spans can share a token: the first keeps it.
        start = max(first + start, found[-1].end if found else 0)
        if start < first + stop:
            found.append(Span(start, first + stop, label))
    return found
