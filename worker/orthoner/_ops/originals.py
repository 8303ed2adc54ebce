"""From a reply back to the input record that it answers."""

from contextlib import ExitStack, closing
from functools import cache
from typing import NamedTuple

from orthoner._base.errors import SetupError
from orthoner._transport.kafka.topic_reader import TopicReader
from orthoner._transport.settings import ConnectionSettings
from orthoner._transport.transport import Record


class Place(NamedTuple):
    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"


def place_in_headers(reply: Record) -> Place | None:
    """Of a dead letter, or of a record that was given back."""
    headers = dict(reply.headers)
    topic, *numbers = (headers.get(f"orthoner-{name}", b"") for name in Place._fields)
    if not all(each.isdigit() and len(each) < 20 for each in numbers):
        return None
    return Place(topic.decode(errors="replace"), *map(int, numbers))


class Originals:
    """Reads single records of any topic. `stack` closes its connections."""

    def __init__(self, stack: ExitStack, connection: ConnectionSettings) -> None:
        self._stack, self._connection = stack, connection
        self._reader_of = cache(self._open)

    def at(self, place: Place, timestamp: int | None = None) -> Record | None:
        """None if it is gone. Raises SetupError if its topic cannot be read.

        The `timestamp` tells it from the record that a topic made anew has in its place.
        """
        reader = self._reader_of(place.topic)
        if isinstance(reader, SetupError):
            raise SetupError(str(reader))
        record = reader.record_at(place.partition, place.offset)
        return record if record and timestamp in (None, record.timestamp) else None

    def _open(self, topic: str) -> TopicReader | SetupError:
        try:
            return self._stack.enter_context(closing(TopicReader(self._connection, topic)))
        except SetupError as error:
            return error
