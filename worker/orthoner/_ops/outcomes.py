"""A source's items through the pipeline, for the commands that print results."""

from collections.abc import Sequence

import orjson

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder, DeletionError, Document
from orthoner._messages.results import result_json
from orthoner._pipeline.pipeline import Outcome, Pipeline
from orthoner._worker.replies import source_of


def tag_items(
    pipeline: Pipeline, decoder: Decoder, items: Sequence[Item]
) -> list[tuple[Document | DocumentError, Outcome]]:
    """Each item as it was decoded, and its outcome. Deletes are left out, like tombstones."""
    documents = [item.decoded(decoder) for item in items]
    outcomes = pipeline.process(documents)
    for item, outcome in zip(items, outcomes, strict=True):
        if item.record is not None and not isinstance(outcome, DocumentError):
            outcome["source"] = source_of(item.record)
    pairs = zip(documents, outcomes, strict=True)
    return [pair for pair in pairs if not isinstance(pair[0], DeletionError)]


def kind_of(outcome: Outcome) -> str:
    return outcome.code if isinstance(outcome, DocumentError) else "result"


def json_line(outcome: Outcome) -> bytes:
    if not isinstance(outcome, DocumentError):
        return result_json(outcome) + b"\n"
    value = {"id": outcome.id, "error": outcome.code, "detail": outcome.detail}
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
