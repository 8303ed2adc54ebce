"""How the reloading of a list has gone, for the metrics."""

from dataclasses import dataclass


@dataclass
class ListState:
    version: str
    reloads: int = 0
    failures: int = 0
    is_stale: bool = False  # Its file is bad, so an older version is in use.
