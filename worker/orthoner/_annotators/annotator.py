"""The annotator seam."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._messages.documents import Document
from orthoner._messages.records import Passage
from orthoner._messages.results import Entity, Result
from orthoner._model.crf import Spans
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup, Reading


class Annotator(Protocol):
    @property
    def labels(self) -> Sequence[str]:
        """Those that it can add to a result."""

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        """Changes each text's result in place, whatever other documents the batch holds.

        Offsets count code points of the text as it arrived. Entities may overlap, and be in any
        order, until `Overlaps`.
        """


@runtime_checkable
class Redacting(Protocol):
    """What the pipeline asks of the annotator that redacts, so that nothing leaves unread."""

    @property
    def key(self) -> bytes | None: ...

    def passages(self, document: Document) -> list[Passage]:
        """The strings of its id and copies, to be read as its texts are. Raises DocumentError."""

    def readings(self, texts: Sequence[str], markup: Markup) -> Mapping[int, Reading]:
        """By index, of the texts that do not read as they stand."""

    def cleaned(self, document: Document, redacted: Mapping[Passage, str]) -> dict[str, Any]:
        """The result's id and copies, given what each passage became."""


def entities_of(
    batch: TextBatch, spans: Spans, labels: Sequence[str], origin: Literal["model", "list"]
) -> list[list[Entity]]:
    """For each text. `spans` count the batch's tokens, and are sorted by their start."""
    text = batch.tokens.text
    starts, ends = batch.tokens.starts[spans.starts], batch.tokens.ends[spans.ends - 1]
    shifts = batch.offsets[batch.document_of(spans.starts)]
    columns = (starts, ends, shifts, spans.labels, spans.scores.round(4))
    entities: list[Entity] = [
        {
            "text": text[start:end],
            "label": labels[label],
            "start": start - shift,
            "end": end - shift,
            "score": score,
            "origin": origin,
        }
        for start, end, shift, label, score in zip(*(c.tolist() for c in columns), strict=True)
    ]
    edges = np.searchsorted(spans.starts, batch.bounds).tolist()
    found = [entities[first:last] for first, last in pairwise(edges)]
    for index in batch.marked_up:
        place_in_original(batch, index, found[index])
    return found


def place_in_original(batch: TextBatch, index: int, entities: Sequence[Entity]) -> None:
    """Moves entities that were found in a plain text to that text as it arrived."""
    if plain := batch.marked_up.get(index):
        for entity in entities:
            start, end = plain.original_span(entity["start"], entity["end"])
            entity["text"], entity["start"], entity["end"] = plain.original[start:end], start, end
