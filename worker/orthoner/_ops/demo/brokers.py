"""The demo's broker: Kafka, or memory."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from orthoner._transport.kafka.connector import KafkaConnector
from orthoner._transport.kafka.cut import Cut
from orthoner._transport.kafka.topic_reader import TopicReader
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.memory import MemoryBroker, MemoryTransport
from orthoner._transport.settings import ConnectionSettings, WorkerSettings
from orthoner._transport.transport import Message, Record, Transport

SETTINGS = WorkerSettings(
    input=["documents"],
    output="entities",
    dead_letter="failed",
    group="demo",
    max_dead_letter_share=1,
)
LARGEST_MESSAGE = 64 * 1024 * 1024
# One partition, so that an offset is a document's position.
BROKER_PROPERTIES = {"num.partitions": "1", "message.max.bytes": str(LARGEST_MESSAGE)}


class DemoBroker(NamedTuple):
    connect: Callable[[], Transport]
    publish: Callable[[Sequence[Message]], None]
    records: Callable[[str], list[Record]]  # everything now on a topic


def on_kafka(stack: ExitStack, address: str) -> DemoBroker:
    connection = ConnectionSettings(bootstrap=address)

    def records(topic: str) -> list[Record]:
        with closing(TopicReader(connection, topic)) as reader:
            return list(reader.read(reader.ranges(Cut())))

    topics = [*SETTINGS.input, SETTINGS.output, SETTINGS.dead_letter]
    publisher = stack.enter_context(closing(Publisher(connection, topics, may_create=True)))
    connector = KafkaConnector(connection, SETTINGS, "demo")
    return DemoBroker(connector.connect, publisher.publish, records)


def in_memory() -> DemoBroker:
    broker = MemoryBroker(max_message_bytes=LARGEST_MESSAGE)
    return DemoBroker(partial(MemoryTransport, broker, SETTINGS), broker.append, broker.records)
