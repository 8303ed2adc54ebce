"""Finds a record that kills every worker that tags it.

The counts are kept as notes on the group's offsets, where they outlive the process. Any commit
that makes progress wipes its partition's note.
"""

import re
from collections.abc import Callable

from orthoner._transport.transport import Offsets, Position, Record

_RISKY_BYTES = 512 * 1024  # Tagging can take a hundred times a record's size in memory.
_SUSPECT_AFTER = 2  # owners of a partition that took records from it, and committed none
_MOST_DEATHS = 3
_NOTE = re.compile(r" (owners|tries)=(\d{1,9})$")

Place = tuple[str, int]
Notes = dict[Place, tuple[int, str]]  # an offset, and the note on it


def without_note(metadata: str) -> str:
    return _NOTE.sub("", metadata)


class CrashCounts:
    """Lasts for one generation of the group. An isolated record has no other in flight with it."""

    def __init__(
        self, commit: Callable[[Offsets, str], None], most_suspects: int, own_notes: Notes
    ) -> None:
        """`own_notes` lasts as long as the process, so that an outage counts as no death."""
        self._commit = commit
        self._own_notes = own_notes
        self._suspects_left = most_suspects
        self._owners: dict[Place, int] = {}
        self._deaths: dict[tuple[str, int, int], int] = {}  # by place and offset
        self._claimed: set[Place] = set()
        self._isolated: Offsets = {}

    def read(self, place: Place, offset: int, metadata: str) -> None:
        if note := _NOTE.search(metadata):
            count = int(note[2]) - (self._own_notes.get(place) == (offset, note[0]))
            if note[1] == "owners":
                self._owners[place] = count
            else:
                self._deaths[*place, offset] = count

    def is_suspect(self, record: Record) -> bool:
        place = record.topic, record.partition
        return (
            len(record.value or b"") > _RISKY_BYTES
            or (*place, record.offset) in self._deaths
            or (self._suspects_left > 0 and self._owners.get(place, 0) >= _SUSPECT_AFTER)
        )

    def is_claimed(self, record: Record) -> bool:
        return (record.topic, record.partition) in self._claimed

    def claim(self, record: Record, start: Position) -> None:
        """Counts this worker among the partition's owners, before its first record is tagged."""
        place = record.topic, record.partition
        self._note(place, start, f" owners={self._owners.get(place, 0) + 1}")

    def begin(self, record: Record, start: Position) -> bool:
        """Whether it has killed too often to be tried again. All before it must be committed."""
        place = record.topic, record.partition
        deaths = self._deaths.get((*place, record.offset), 0)
        self._suspects_left -= 1
        self._isolated = {place: start}
        self._note(place, start, f" tries={deaths + 1}")
        return deaths >= _MOST_DEATHS

    def end(self) -> None:
        """The record has been tagged, or is given up alive. Nothing of it is published yet."""
        if offsets := self._isolated:
            self._isolated = {}
            self._commit(offsets, "")

    def _note(self, place: Place, start: Position, note: str) -> None:
        self._claimed.add(place)
        self._own_notes[place] = start.offset, note
        self._commit({place: start}, note)
