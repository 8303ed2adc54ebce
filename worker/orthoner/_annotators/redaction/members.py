"""What a member's name says of its value."""

from collections.abc import Iterator, Mapping
from typing import Any

from orthoner._messages.records import Role

_LONGEST_NAME = 64  # characters


def described(members: Mapping[Any, object], parent: str) -> Iterator[tuple[str, Role]]:
    """For each member, the end of its path and the role of its value."""
    above = parent.rpartition(".")[2]
    for key in members:
        name = str(key)[-_LONGEST_NAME:]
        yield f"{above}.{name}" if above else name, "value"
