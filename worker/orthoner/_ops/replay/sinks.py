"""What a replay does with each batch. A sink returns what became of each item."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder
from orthoner._ops.outcomes import json_line, kind_of, tag_items
from orthoner._pipeline.pipeline import Pipeline
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.transport import Message
from orthoner._worker.replies import TRUNCATED, Replier, original_headers

log = logging.getLogger(__name__)

SENT_BACK, FILTERED_OUT = "sent_back", "filtered_out"


class Sink(Protocol):
    def take(self, items: Sequence[Item]) -> list[str]:
        """Returns only once the batch is stored."""


@dataclass(frozen=True)
class FileSink:
    pipeline: Pipeline
    decoder: Decoder
    file: BinaryIO

    def take(self, items: Sequence[Item]) -> list[str]:
        documents = [item for item in items if item.value is not None]
        outcomes = [outcome for _, outcome in tag_items(self.pipeline, self.decoder, documents)]
        self.file.writelines(map(json_line, outcomes))
        self.file.flush()
        return [*map(kind_of, outcomes), *["tombstone"] * (len(items) - len(outcomes))]


@dataclass(frozen=True)
class TopicSink:
    """Publishes what a worker would. Without a dead-letter topic, failures are logged."""

    replier: Replier
    publisher: Publisher
    is_dry: bool

    def take(self, items: Sequence[Item]) -> list[str]:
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
    codes: Sequence[str]
    is_dry: bool

    def take(self, items: Sequence[Item]) -> list[str]:
        outcomes = [self._original(item) for item in items]
        if not self.is_dry:
            self.publisher.publish([each for each in outcomes if isinstance(each, Message)])
        return [SENT_BACK if isinstance(each, Message) else each for each in outcomes]

    def _original(self, item: Item) -> Message | str:
        record = item.record
        headers = {k: v.decode(errors="replace") for k, v in (record.headers if record else ())}
        code, topic = headers.get("orthoner-error"), headers.get("orthoner-topic")
        partition = headers.get("orthoner-partition", "")
        if not (record and code and topic and partition.isdecimal()):
            log.warning("%s is no dead letter.", item.place)
            return "not_a_dead_letter"
        if self.codes and code not in self.codes:
            return FILTERED_OUT
        if TRUNCATED in headers:
            log.warning("%s is truncated. Its headers say where the original is.", item.place)
            return "truncated"
        return Message(topic, record.key, record.value, original_headers(record), int(partition))
