"""A source by its name: a file's path, `-`, or `topic:NAME`."""

import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from orthoner._base.errors import SetupError
from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.item import Item
from orthoner._data.sources.record_file import RecordFile
from orthoner._messages.documents import Decoder
from orthoner._transport.kafka.cut import Cut, parse_cut
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from orthoner._transport.transport import Record
from orthoner._worker.replies import fallback_id

if TYPE_CHECKING:
    from orthoner._transport.kafka.topic_reader import TopicReader

_TOPIC_PREFIX = "topic:"


def topic_in(name: str) -> str | None:
    """None if `name` is a file's."""
    return name.removeprefix(_TOPIC_PREFIX) if name.startswith(_TOPIC_PREFIX) else None


@dataclass
class Position:
    """How far a source has been read: enough to go on in another process."""

    taken: int = 0
    file_number: int = 0
    ranges: dict[int, tuple[int, int]] = field(default_factory=dict)  # what is left of a topic
    # These two show that the source is still the same. Release 0.1.0 noted neither.
    checksum: int | None = None  # of a file's items so far
    stamp: str = ""  # of a topic

    def advance(self, items: Iterable[Item]) -> None:
        for item in items:
            self.taken += 1
            self.file_number = item.number
            if self.checksum is not None:
                self.checksum = zlib.crc32(item.value or b"", self.checksum)
            if record := item.record:
                self.ranges[record.partition] = (
                    record.offset + 1,
                    self.ranges[record.partition][1],
                )


@dataclass(frozen=True)
class Source:
    """Either `file` or `reader` is set. If the caller `redacts`, no key stands in for an id."""

    settings: SourceSettings
    start: Position
    file: DocumentFile | None = None
    reader: "TopicReader | None" = None
    redacts: bool = False

    def skip_to(self, position: Position) -> bool:
        """Prepares `items(position)`. False if the source is no longer the one that gave it."""
        if self.reader is not None:
            return self.reader.still_has(position.stamp, position.ranges)
        assert self.file is not None
        again = Position(checksum=0)
        again.advance(islice(self._chosen(self.file.items), position.taken))
        if position.checksum is None:
            position.checksum = again.checksum
        return again == position

    def items(self, start: Position | None = None, shows_progress: bool = True) -> Iterator[Item]:
        """Can be called once. A tombstone's value is None."""
        start = start or self.start
        found: Iterable[Item] = ()
        if self.file is not None:
            found = self.file.items
        if self.reader is not None:
            found = map(self._item_of, self.reader.read(dict(start.ranges)))
        if shows_progress:
            from tqdm import tqdm  # Slow to import.

            total = sum(end - first for first, end in start.ranges.values()) or None
            found = tqdm(found, total=total, unit=" records", delay=2, leave=False, disable=None)
        return self._chosen(found, start.taken)

    def documents(self, shows_progress: bool = True) -> Iterator[Item]:
        """The items without the tombstones."""
        return (item for item in self.items(None, shows_progress) if item.value is not None)

    def tail(self, last: int | None, follow: bool) -> Iterator[Item]:
        """A topic from `last` offsets before each end, and with `follow` past it."""
        assert self.reader is not None
        ranges = {
            partition: (first if last is None else max(first, end - last), end)
            for partition, (first, end) in self.start.ranges.items()
        }
        records = chain(self.reader.read(ranges), self.reader.follow(ranges) if follow else ())
        return self._chosen(map(self._item_of, records))

    def _item_of(self, record: Record) -> Item:
        own_id = fallback_id(record, may_use_key=not self.redacts)
        return Item(record.value, own_id, record.place, record=record)

    def _chosen(self, items: Iterable[Item], taken: int = 0) -> Iterator[Item]:
        """Applies the sample and the limit."""
        limit = self.settings.limit
        return islice(filter(self._is_sampled, items), max(limit - taken, 0) if limit else None)

    def _is_sampled(self, item: Item) -> bool:
        """By its place alone, so that one seed gives one sample however it is read."""
        if self.settings.sample == 1:
            return True
        place = (item.record.partition, item.record.offset) if item.record else item.number
        digest = blake2b(f"{self.settings.seed} {place}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) < self.settings.sample * 2**48


@contextmanager
def open_source(
    name: str,
    settings: SourceSettings,
    connection: ConnectionSettings,
    decoder: Decoder,
    id_prefix: str = "",
    redacts: bool = False,
) -> Iterator[Source]:
    """A topic's end is fixed here. Raises SetupError or UnavailableError."""
    cut, topic = parse_cut(settings, time.time()), topic_in(name)
    if topic is None:
        if decoder.framing is not None:
            raise SetupError(f"{name} is a file. --input-format registry is for topic:NAME.")
        if cut != Cut():
            raise SetupError(
                f"{name} is a file, which has no partitions, offsets or times. "
                f"For a topic, write {_TOPIC_PREFIX}NAME."
            )
        kind = RecordFile if decoder.emits_record else DocumentFile
        file = kind(Path(name), settings, decoder, id_prefix, redacts)
        yield Source(settings, Position(checksum=0), file=file)
        return
    from orthoner._transport.kafka.topic_reader import TopicReader  # Slow to import.

    with closing(TopicReader(connection, topic)) as reader:
        start = Position(ranges=reader.ranges(cut), stamp=reader.stamp())
        yield Source(settings, start, reader=reader, redacts=redacts)
