"""From a request's body to documents, and from their outcomes to an answer."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import islice
from typing import NamedTuple

import orjson

from orthoner._base.errors import DocumentError
from orthoner._messages.documents import Decoder, DeletionError, Document
from orthoner._messages.json_values import record_bytes
from orthoner._messages.results import result_json
from orthoner._pipeline.pipeline import Outcome, Pipeline

_STATUSES = {
    "input_too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "result_too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "processing_failed": HTTPStatus.INTERNAL_SERVER_ERROR,
}


class Answer(NamedTuple):
    """`kinds` has what became of each document: `result`, `tombstone` or an error's code."""

    status: HTTPStatus
    body: bytes
    kinds: Sequence[str] = ()


class _Request(NamedTuple):
    documents: Sequence[Document | DocumentError]
    is_array: bool = False


@dataclass(frozen=True)
class Answerer:
    """Lives in the tagging process. A document without an id gets its place, from 1."""

    pipeline: Pipeline
    decoder: Decoder
    most_documents: int

    def check(self) -> None:
        """Raises UnavailableError or SetupError unless the engine and the registry are there."""
        self.pipeline.check_engine()
        if self.decoder.framing is not None:
            self.decoder.framing.check()

    def answer(self, bodies: Sequence[bytes]) -> list[Answer]:
        """One answer for each request. Their documents are tagged together."""
        requests = list(map(self._request, bodies))
        documents = [each for request in requests for each in request.documents]
        answers = map(answer_with, self.pipeline.process(documents))
        return [
            joined(list(islice(answers, len(each.documents)))) if each.is_array else next(answers)
            for each in requests
        ]

    def split(self, body: bytes) -> list[bytes] | None:
        """The JSON of each document, if the body is an array that may be tagged."""
        values = self._array(body)
        if values is None or len(values) > self.most_documents:
            return None
        return list(map(record_bytes, values))

    def answer_document(self, value: bytes, place: int) -> Answer:
        [outcome] = self.pipeline.process([self.decoder.from_bytes(value, place)])
        return answer_with(outcome)

    def _request(self, body: bytes) -> _Request:
        if (values := self._array(body)) is None:
            document = self.decoder.from_bytes(body, 1)
            if isinstance(document, DocumentError):
                document.detail = document.detail.replace("for each record or line", "or one array")
            return _Request([document])
        if len(values) > self.most_documents:
            detail = (
                f"The array has {len(values):,} documents, over {self.most_documents:,}. "
                "Split it, or raise --max-request-documents."
            )
            return _Request([DocumentError("input_too_large", detail)])
        documents = [self.decoder.from_value(each, place) for place, each in enumerate(values, 1)]
        return _Request(documents, is_array=True)

    def _array(self, body: bytes) -> list[object] | None:
        """None also for a broken array, which the decoder then explains."""
        values = None
        is_json = self.decoder.input_format == "json"
        if is_json and body.removeprefix(codecs.BOM_UTF8).lstrip()[:1] == b"[":
            with suppress(UnicodeDecodeError, orjson.JSONDecodeError, DocumentError):
                values = self.decoder.parsed(body)
        return values if isinstance(values, list) else None


def refusal(status: HTTPStatus, code: str, detail: str) -> Answer:
    """For a request as a whole, so without a document's id."""
    return Answer(status, _error_json(None, code, detail))


def answer_with(outcome: Outcome) -> Answer:
    if isinstance(outcome, DeletionError):
        return Answer(HTTPStatus.NO_CONTENT, b"", ["tombstone"])
    if isinstance(outcome, DocumentError):
        status = _STATUSES.get(outcome.code, HTTPStatus.BAD_REQUEST)
        return Answer(status, _error_json(outcome.id, outcome.code, outcome.detail), [outcome.code])
    return Answer(HTTPStatus.OK, result_json(outcome), ["result"])


def joined(answers: Sequence[Answer]) -> Answer:
    """The answer to an array, from those to its documents."""
    body = b"[%b]" % b",".join(each.body for each in answers if each.body)
    return Answer(HTTPStatus.OK, body, [kind for each in answers for kind in each.kinds])


def _error_json(own_id: str | int | None, code: str, detail: str) -> bytes:
    return orjson.dumps({"id": own_id, "error": code, "detail": detail})
