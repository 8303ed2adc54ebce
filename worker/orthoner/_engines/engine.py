"""What an emission engine is, and the batches that it takes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

# pytorch_libtorch matches tensors to `forward` by the number in their names.
INPUT_NAMES = ("vectors__0", "features__1", "lengths__2")
OUTPUT_NAME = "emissions__0"
MAX_BATCH_SIZE = 512

Emissions = NDArray[np.float32]


class Batch(NamedTuple):
    """Sentences padded to one width."""

    vectors: NDArray[np.float16]  # [sentences, width, dimension]
    features: NDArray[np.int32]  # [sentences, width, FEATURE_COLUMNS]
    lengths: NDArray[np.int32]  # [sentences, 1]


class Engine(Protocol):
    def emissions(self, batches: Sequence[Batch]) -> list[Emissions]:
        """[sentences, width, tags] for each batch. Values past a sentence's length mean nothing.

        Blocks. Raises UnavailableError if it is worth trying again, and SetupError if not.
        """

    def close(self) -> None: ...
