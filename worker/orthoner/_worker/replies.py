"""What each record becomes: a result, a forwarded tombstone, or a dead letter."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from orthoner._base.errors import DocumentError
from orthoner._messages.documents import Decoder, DeletionError
from orthoner._messages.results import Encoder, JsonEncoder, RecordPlace
from orthoner._pipeline.pipeline import Outcome, Pipeline
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_of, without_schema_id
from orthoner._transport.transport import Headers, Message, Record

log = logging.getLogger(__name__)

MOST_ENTITIES = 1_000_000  # As JSON they are over the 64 MiB that the producer sends.
TRUNCATED = "orthoner-truncated"
_OWN_HEADERS = {
    f"orthoner-{name}" for name in ("error", "detail", "topic", "partition", "offset", "truncated")
}


@dataclass(frozen=True, slots=True)
class Reply:
    """`kind` is `result`, `tombstone`, `skipped` or a dead letter's error code."""

    kind: str
    message: Message | None

    @property
    def is_dead_letter(self) -> bool:
        return self.kind not in ("result", "tombstone", "skipped")


@dataclass(frozen=True)
class Replier:
    pipeline: Pipeline
    decoder: Decoder
    output: str
    dead_letter: str
    encoder: Encoder = field(default_factory=JsonEncoder)
    settings: OutputSettings = field(default_factory=OutputSettings)

    def check(self) -> None:
        """Raises UnavailableError or SetupError unless the engine and the registry are there."""
        self.pipeline.check_engine()
        self.encoder.check()
        if self.decoder.framing is not None:
            self.decoder.framing.check()

    def reply(self, records: Sequence[Record], max_bytes: Callable[[str], int]) -> list[Reply]:
        """One reply for each record, small enough for its topic. Raises as `check` does."""
        if self.settings.drop_keys:  # First, or it would stand in for a missing id.
            records = [replace(record, key=None) for record in records]
        documents = [
            decoder_of(record, self.decoder).from_bytes(record.value, fallback_id(record))
            for record in records
            if record.value is not None
        ]
        if self.settings.drop_headers:
            records = [replace(record, headers=[]) for record in records]
        outcomes = iter(self.pipeline.process(documents))
        return [
            self._reply(record, None if record.value is None else next(outcomes), max_bytes)
            for record in records
        ]

    def refuse(
        self, records: Sequence[Record], error: DocumentError, max_bytes: Callable[[str], int]
    ) -> list[Reply]:
        """A dead letter for each record, which is not even parsed."""
        if self.settings.drop_keys:
            records = [replace(record, key=None) for record in records]
        if self.settings.drop_headers:
            records = [replace(record, headers=[]) for record in records]
        return [self._reply(record, error, max_bytes) for record in records]

    def _reply(
        self, record: Record, outcome: Outcome | None, max_bytes: Callable[[str], int]
    ) -> Reply:
        if isinstance(outcome, DeletionError):
            outcome = None
        if isinstance(outcome, DocumentError):
            return self._dead_letter(record, outcome, max_bytes(self.dead_letter))
        if outcome is None and record.key is None:
            return Reply("skipped", None)
        if outcome is not None and record.topic:
            outcome["source"] = source_of(record)
        value = None if outcome is None else self.encoder.encode(outcome)
        headers = without_schema_id(record.headers)
        message = Message(self.output, record.key, value, headers, record.partition)
        if message.size <= max_bytes(self.output):
            return Reply("tombstone" if value is None else "result", message)
        detail = (
            f"The result has {message.size:,} bytes, over the {max_bytes(self.output):,} that the "
            "output topic takes. Raise its max.message.bytes, or split the document."
        )
        return self._reply(record, DocumentError("result_too_large", detail), max_bytes)

    def _dead_letter(self, record: Record, error: DocumentError, max_bytes: int) -> Reply:
        kept = original_headers(record)
        added = [
            ("orthoner-error", error.code.encode()),
            ("orthoner-detail", error.detail.encode()),
            ("orthoner-topic", record.topic.encode()),
            ("orthoner-partition", b"%d" % record.partition),
            ("orthoner-offset", b"%d" % record.offset),
        ]
        message = Message(
            self.dead_letter, record.key, record.value, kept + added, record.partition
        )
        added.append((TRUNCATED, b"true"))
        # Empty and not null, which would be a tombstone. The headers still lead to the original.
        if message.size > max_bytes or self.settings.drop_dead_letter_values:
            message = replace(message, value=b"", headers=kept + added)
        if message.size > max_bytes:
            message = replace(message, headers=added)
        if message.size > max_bytes:
            message = replace(message, key=None)
        return Reply(error.code, message)


def warn_of_unredacted(settings: OutputSettings) -> None:
    """For the start of whatever publishes redacted results."""
    parts = {
        "keys": settings.drop_keys,
        "headers": settings.drop_headers,
        "dead-letter-values": settings.drop_dead_letter_values,
    }
    if kept := [part for part, is_dropped in parts.items() if not is_dropped]:
        log.warning(
            "Only results are redacted. These keep the original: %s. To drop them, add %s.",
            ", ".join(part.replace("-", " ") for part in kept),
            " ".join(f"--drop-{part}" for part in kept),
        )


def fallback_id(record: Record) -> str:
    try:
        key = (record.key or b"").decode()
    except UnicodeDecodeError:
        key = ""
    return key or record.place


def source_of(record: Record) -> RecordPlace:
    return RecordPlace(
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        timestamp=record.timestamp,
    )


def original_headers(record: Record) -> Headers:
    """Without those that mark a dead letter."""
    return [header for header in record.headers if header[0] not in _OWN_HEADERS]
