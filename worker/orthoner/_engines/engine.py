"""What an emission engine is, and the batches that it takes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from orthoner._arrays import Ints
from orthoner._vectors.embedder import Embedded

# pytorch_libtorch matches tensors to `forward` by the number in their names.
INPUT_NAMES = ("vectors__0", "features__1", "lengths__2")
OUTPUT_NAME = "emissions__0"
MAX_BATCH_SIZE = 512

Emissions = NDArray[np.float32]
Columns = tuple[NDArray[Any], ...]  # what an engine needs of each word
Plan = Iterator[tuple[Ints, int]]  # for each batch, its sentences' indices and their padded width


class Batch(NamedTuple):
    """Sentences padded to one width."""

    words: Columns  # each [sentences, width, ...]
    lengths: NDArray[np.int32]  # [sentences, 1]


class Engine(Protocol):
    def encode(self, embedded: Embedded) -> Columns:
        """Arrays with a row for each word, whatever its context, so that they can be cached."""

    def plan(self, lengths: Ints) -> Plan:
        """The batches that suit this engine."""

    def emissions(self, batches: Sequence[Batch]) -> list[Emissions]:
        """[sentences, width, tags] for each batch. Values past a sentence's length mean nothing.

        Blocks. Raises UnavailableError if it is worth trying again, and SetupError if not.
        """

    def close(self) -> None: ...
