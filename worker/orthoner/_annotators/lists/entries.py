"""A row of a list of names."""

import hashlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

SUPPRESS = "O"
MAX_NAMES = 5_000_000
MAX_NAME_TOKENS = 64

# Where a name counts: anywhere, only where the model finds one, or by default anywhere unless it is
# also a common word.
Match = Literal["always", "model", ""]


class ListedName(NamedTuple):
    """`id` and `known_name` are what it is linked to. Without a label it takes the model's."""

    text: str
    label: str
    id: str = ""
    known_name: str = ""
    match: Match = ""


def version_of(entries: Sequence[object]) -> str:
    """A digest of a list's entries, so comments and line ends play no part in it."""
    return hashlib.sha256(msgspec.json.encode(entries)).hexdigest()[:12]
