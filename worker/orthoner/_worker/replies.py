"""What each record becomes: a result, a forwarded tombstone, or a dead letter."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from orthoner._base.errors import DocumentError, SetupError
from orthoner._messages.documents import Decoder, DeletionError
from orthoner._messages.results import RecordPlace
from orthoner._pipeline.pipeline import Outcome, Pipeline
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import Encoder, JsonEncoder, decoder_of, without_schema_id
from orthoner._transport.transport import Headers, Message, Record
from orthoner._worker.forwarding import Forwarding

TRUNCATED = "orthoner-truncated"  # The dead letter lacks the original's value.
REDACTED = "orthoner-redacted"  # It lacks the original's key, or some of its headers.
TIMESTAMP = "orthoner-timestamp"  # With either, to tell the original from a later record there.
_OWN_HEADERS = {
    *(TRUNCATED, REDACTED, TIMESTAMP),
    *(f"orthoner-{name}" for name in ("error", "detail", "topic", "partition", "offset")),
}
# Registry framing and serialised numbers are often valid UTF-8, but hold these.
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_KEY_SCHEMA_ID = "__key_schema_id"

MaxBytes = Callable[[str], int]  # of a message, by its topic


class Reply(Struct, frozen=True, gc=False):
    """`kind` is `result`, `tombstone`, `skipped` or a dead letter's error code."""

    kind: str
    message: Message | None

    @property
    def is_dead_letter(self) -> bool:
        return self.kind not in ("result", "tombstone", "skipped")


@dataclass(frozen=True)
class Outputs:
    """The two topics, and how a message for each is made from an input record."""

    output: str
    dead_letter: str
    forwarding: Forwarding

    def check_compacted(self, compacted: Collection[str]) -> None:
        """Raises SetupError if the output is among these topics, and would get no keys."""
        if self.output in compacted and self.forwarding.loses_keys:
            raise SetupError(
                f"The topic {self.output!r} is compacted, and --redact drops keys, so updates and "
                "deletes would be lost. Give --redact-key-file to publish each key's HMAC, or "
                "--keep-keys if the keys hold no personal data."
            )

    def forward(
        self, record: Record, value: bytes | None, max_bytes: MaxBytes, names_source: bool = False
    ) -> Reply:
        """A result, or for None a tombstone. If `names_source`, headers give the record's place."""
        key = self.forwarding.key(record)
        if value is None and key is None:
            return Reply("skipped", None)
        headers = without_schema_id(self.forwarding.headers(record))
        if names_source:
            headers = _without_own(headers) + _place_headers(record)
        partition_key = self.forwarding.partition_key(record)
        message = Message(self.output, key, value, headers, record.partition, partition_key)
        if message.size <= max_bytes(self.output):
            return Reply("tombstone" if value is None else "result", message)
        detail = (
            f"The result has {message.size:,} bytes, over the {max_bytes(self.output):,} that the "
            "output topic takes. Raise its max.message.bytes, or split the document."
        )
        return self.refuse(record, DocumentError("result_too_large", detail), max_bytes)

    def refuse(self, record: Record, error: DocumentError, max_bytes: MaxBytes) -> Reply:
        """A dead letter, with as much of the record as may be forwarded and fits."""
        forwarding, limit = self.forwarding, max_bytes(self.dead_letter)
        key, kept = forwarding.key(record), _without_own(forwarding.headers(record))
        added = [
            ("orthoner-error", error.code.encode()),
            ("orthoner-detail", error.detail.encode()),
            *_place_headers(record),
        ]
        timestamp = (TIMESTAMP, b"%d" % record.timestamp)
        if forwarding.redacts and (key, kept) != (record.key, original_headers(record)):
            added += [timestamp, (REDACTED, b"true")]
        placing = record.partition, forwarding.partition_key(record)
        message = Message(self.dead_letter, key, record.value, kept + added, *placing)
        added = list(dict([*added, timestamp, (TRUNCATED, b"true")]).items())
        # Empty and not null, which would be a tombstone. The headers still lead to the original.
        if message.size > limit or not forwarding.keeps_dead_letter_values:
            message = replace(message, value=b"", headers=kept + added)
        if message.size > limit:
            message = replace(message, headers=added)
        if message.size > limit:
            message = replace(message, key=None)
        return Reply(error.code, message)


class Replying(Protocol):
    """What a worker needs of a `Replier`, which may be in another process."""

    @property
    def model(self) -> str: ...

    @property
    def outputs(self) -> Outputs: ...

    def check(self) -> None: ...

    def reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]: ...


@dataclass(frozen=True)
class Replier:
    """Decodes, tags and encodes records, in this process."""

    pipeline: Pipeline
    decoder: Decoder
    output: str
    dead_letter: str
    encoder: Encoder = field(default_factory=JsonEncoder)
    settings: OutputSettings = field(default_factory=OutputSettings)

    @property
    def model(self) -> str:
        return self.pipeline.model

    @cached_property
    def outputs(self) -> Outputs:
        forwarding = Forwarding(self.settings, self.pipeline.redacts, self.pipeline.redaction_key)
        return Outputs(self.output, self.dead_letter, forwarding)

    def check_compacted(self, compacted: Collection[str]) -> None:
        self.outputs.check_compacted(compacted)

    def check(self) -> None:
        """Raises UnavailableError or SetupError unless the engine and the registry are there."""
        self.pipeline.check_engine()
        self.encoder.check()
        if self.decoder.framing is not None:
            self.decoder.framing.check()

    def reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]:
        """One reply for each record, small enough for its topic. Raises as `check` does."""
        may_use_key = self.outputs.forwarding.may_use_key_as_id
        documents = [
            decoder_of(each, self.decoder).from_bytes(each.value, fallback_id(each, may_use_key))
            for each in records
            if each.value is not None
        ]
        outcomes = iter(self.pipeline.process(documents))
        return [
            self._reply(record, None if record.value is None else next(outcomes), max_bytes)
            for record in records
        ]

    def _reply(self, record: Record, outcome: Outcome | None, max_bytes: MaxBytes) -> Reply:
        if outcome is None or isinstance(outcome, DeletionError):
            return self.outputs.forward(record, None, max_bytes)
        if isinstance(outcome, DocumentError):
            return self.outputs.refuse(record, outcome, max_bytes)
        if record.topic:
            outcome["source"] = source_of(record)
        try:
            value = self.encoder.encode(outcome, record)
        except DocumentError as error:
            return self.outputs.refuse(record, error, max_bytes)
        # A record that is given back has no `source` member.
        names_source = self.decoder.emits_record and bool(record.topic)
        return self.outputs.forward(record, value, max_bytes, names_source)


def fallback_id(record: Record, may_use_key: bool = True) -> str:
    """For a document without an id: the key if it is plain text, or else the record's place."""
    if may_use_key and (key := _text_key(record)):
        return key
    return record.place if record.topic else str(record.offset)


def source_of(record: Record) -> RecordPlace:
    return RecordPlace(
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        timestamp=record.timestamp,
    )


def original_headers(record: Record) -> Headers:
    """Without those that mark a dead letter."""
    return _without_own(record.headers)


def _without_own(headers: Headers) -> Headers:
    return [header for header in headers if header[0] not in _OWN_HEADERS]


def _place_headers(record: Record) -> Headers:
    return [
        ("orthoner-topic", record.topic.encode()),
        ("orthoner-partition", b"%d" % record.partition),
        ("orthoner-offset", b"%d" % record.offset),
    ]


def _text_key(record: Record) -> str:
    if not record.key or _CONTROL_BYTES.search(record.key):
        return ""
    if _KEY_SCHEMA_ID in dict(record.headers):
        return ""
    try:
        return record.key.decode()
    except UnicodeDecodeError:
        return ""
