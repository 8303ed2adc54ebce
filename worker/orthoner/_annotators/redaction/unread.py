"""Entities in what a result carries and the pipeline has not read: markup, copies and the id."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.cuts import lies_within, span_of, spared_in
from orthoner._annotators.redaction.escapes import readings_of
from orthoner._messages.results import Entity, Result
from orthoner._text.plain import PlainText

_NUMBER = re.compile(r"[\d\W]{7,40}")


class _Unread(NamedTuple):
    """`heading` is read before it, to say what kind of number it is."""

    reading: PlainText
    heading: str = ""


def unread_entities(
    batch: DocumentBatch,
    results: Sequence[Result],
    finders: Sequence[Annotator],
    labels: Collection[str],
) -> Iterator[tuple[int, str, Entity]]:
    """The number of a document in the batch, one of its strings, and an entity in that string."""
    if not any(label in labels for finder in finders for label in finder.labels):
        return
    every: list[tuple[int, _Unread]] = []
    blanks: list[Result] = []
    for number, own in enumerate(batch.documents):
        read, result = {batch.plain_texts[index] for index in own}, results[own[0]]
        values = [*(batch.texts[index] for index in own), result.get("fields")]
        for each in (*_unread_in(values), *_unread_id(result["id"])):
            if each.heading or each.reading.text not in read:
                every.append((number, each))
                blanks.append({**result, "entities": [], "lists": {}})
    if not every:
        return
    unread = DocumentBatch([each.heading + each.reading.text for _, each in every])
    for finder in finders:
        finder.annotate(unread, blanks)
    for (number, (reading, heading)), text, found in zip(every, unread.texts, blanks, strict=True):
        spared = spared_in(found["entities"], labels, len(text))
        for entity in found["entities"]:
            start, end = (edge - len(heading) for edge in span_of(entity))
            is_spared = start < 0 or lies_within(spared, *span_of(entity))
            if entity["label"] in labels and not is_spared:
                entity["start"], entity["end"] = reading.original_span(start, end)
                yield number, reading.original, entity


def _unread_id(own_id: str | int) -> Iterator[_Unread]:
    """Some ids are e-mail addresses. Those that only look like a phone number must stay."""
    if isinstance(own_id, str) and "@" in own_id:
        yield _Unread(PlainText(own_id, ()), "id: ")


def _unread_in(value: object, key: str = "") -> Iterator[_Unread]:
    if isinstance(value, dict):
        for own_key, each in value.items():
            yield from (*_unread_in(own_key), *_unread_in(each, own_key))
    elif isinstance(value, list):
        for each in value:
            yield from _unread_in(each, key)
    elif isinstance(value, str | int):
        if isinstance(value, str):
            yield from map(_Unread, readings_of(value))
        if _NUMBER.fullmatch(str(value)):
            yield _Unread(PlainText(str(value), ()), re.sub(r"[\W\d_]", " ", key) + ": ")
