"""`orthoner publish`: items to a topic, checked as a worker would read them."""

import logging
from collections.abc import Iterable

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item, in_batches
from orthoner._messages.documents import Decoder, DeletionError, parse_record
from orthoner._messages.json_values import record_bytes
from orthoner._messages.paths import Fields
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.transport import Message

log = logging.getLogger(__name__)


def publish_items(items: Iterable[Item], decoder: Decoder, publisher: Publisher, topic: str) -> int:
    """Returns how many were left out."""
    sent = refused = 0
    try:
        for batch in in_batches(items):
            messages = []
            for item in batch:
                message = _message(item, decoder, topic, publisher.max_message_bytes(topic))
                if isinstance(message, Message):
                    messages.append(message)
                else:
                    log.error("%s: %s", item.place, message)
            publisher.publish(messages)
            sent, refused = sent + len(messages), refused + len(batch) - len(messages)
    finally:
        log.info("Published %s documents to %s.", f"{sent:,}", topic)
    return refused


def _message(item: Item, decoder: Decoder, topic: str, max_bytes: int) -> Message | str:
    """Or why there is none."""
    document = item.decoded(decoder)
    if isinstance(document, DocumentError) and not isinstance(document, DeletionError):
        return document.detail
    record, value = item.as_record(decoder), item.value or b""
    if decoder.default_lang and decoder.input_format == "json":
        fields = parse_record(value, is_exact=True)
        if not Fields(fields).at(decoder.lang_field):
            value = record_bytes(fields | {decoder.lang_field: decoder.default_lang})
    message = Message(topic, record.key, value, record.headers, record.partition)
    if message.size > max_bytes:
        return f"{message.size:,} bytes are over {max_bytes:,}. Raise max.message.bytes."
    return message
