"""What a replay does with each batch. A sink returns what became of each item."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder
from orthoner._ops.originals import Originals, place_in_headers
from orthoner._ops.outcomes import LineFormat, kind_of, tag_items
from orthoner._ops.replay.output_file import OutputFile
from orthoner._pipeline.pipeline import Pipeline
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.transport import Message
from orthoner._worker.replies import REDACTED, TIMESTAMP, TRUNCATED, Replier, original_headers

log = logging.getLogger(__name__)

SENT_BACK, FILTERED_OUT = "sent_back", "filtered_out"
_HELD_BYTES = 8 * 1024 * 1024  # of originals, before they are sent


class Sink(Protocol):
    def take(self, items: Sequence[Item]) -> list[str]:
        """Returns only once the batch is stored."""


@dataclass(frozen=True)
class FileSink:
    pipeline: Pipeline
    decoder: Decoder
    file: OutputFile
    line: LineFormat

    def take(self, items: Sequence[Item]) -> list[str]:
        documents = [item for item in items if item.value is not None]
        kinds = []
        for tagged in tag_items(self.pipeline, self.decoder, documents):
            self.file.write(self.line(tagged, not self.file.size))
            kinds.append(kind_of(tagged.outcome))
        self.file.flush()
        return kinds + ["tombstone"] * (len(items) - len(kinds))


@dataclass(frozen=True)
class TopicSink:
    """Publishes what a worker would. Without a dead-letter topic, failures are logged."""

    replier: Replier
    publisher: Publisher
    is_dry: bool

    def take(self, items: Sequence[Item]) -> list[str]:
        self.replier.check_compacted(self.publisher.compacted)
        records = [item.as_record(self.replier.decoder) for item in items]
        replies = self.replier.reply(records, self.publisher.max_message_bytes)
        messages = []
        for item, reply in zip(items, replies, strict=True):
            if reply.is_dead_letter and not self.replier.dead_letter:
                log.warning("%s failed: %s.", item.place, reply.kind)
            elif reply.message is not None:
                messages.append(reply.message)
        if not self.is_dry:
            self.publisher.publish(messages)
        return [reply.kind for reply in replies]


@dataclass(frozen=True)
class SendBackSink:
    """Dead letters with one of `codes`, or with any, go to the topic that they came from."""

    publisher: Publisher
    originals: Originals
    codes: Sequence[str]
    is_dry: bool

    def take(self, items: Sequence[Item]) -> list[str]:
        kinds, held, size = [], [], 0
        for item in items:
            outcome = self._original(item)
            kinds.append(outcome if isinstance(outcome, str) else SENT_BACK)
            if isinstance(outcome, Message) and not self.is_dry:
                held.append(outcome)
                if (size := size + outcome.size) > _HELD_BYTES:
                    self.publisher.publish(held)
                    held, size = [], 0
        self.publisher.publish(held)
        return kinds

    def _original(self, item: Item) -> Message | str:
        """Or why there is none to send."""
        record = item.record
        place, headers = record and place_in_headers(record), dict(record.headers if record else ())
        if not (record and place and place.topic and "orthoner-error" in headers):
            log.warning("%s is no dead letter of a topic's record.", item.place)
            return "not_a_dead_letter"
        if self.codes and headers["orthoner-error"].decode(errors="replace") not in self.codes:
            return FILTERED_OUT
        if not record.value or TRUNCATED in headers or REDACTED in headers:
            noted = headers.get(TIMESTAMP, b"")
            record = self.originals.at(place, int(noted) if noted.isdigit() else None)
        if record is None:
            log.warning(
                "%s cannot be sent back. It lacks part of its original, and %s is gone: "
                "retention, compaction or a new topic of that name has removed it.",
                *(item.place, place),
            )
            return "original_gone"
        kept = original_headers(record)
        return Message(place.topic, record.key, record.value, kept, place.partition)
