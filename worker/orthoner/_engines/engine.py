"""The engine seam: the codes of a ragged batch in, and a row of emissions for each code out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Bools, Ints
from orthoner._text.words import Words

Codes = NDArray[
    Any
]  # [words or pieces, width]. The model's encoder decides the width and the type.
Emissions = NDArray[np.float32]  # [tokens, tags]

# Words, their languages, and each word's index among those; to the codes, and which words have no
# vector. A code is the same in any context, so it can be cached.
Encode = Callable[[Words, Sequence[str], Ints], tuple[Codes, Bools]]


class Engine(Protocol):
    """It never retries. After UnavailableError the caller may; after SetupError it should not."""

    def check(self) -> None:
        """Raises unless the engine serves the model."""

    def submit(self, codes: Codes, lengths: Ints) -> Future[Emissions]:
        """`lengths` cuts `codes` into one or more sentences, as the model's encoder gives them.

        Only the future raises. A remote engine works on while the caller does.
        """

    def close(self) -> None: ...


class Requests(NamedTuple):
    """A ragged batch as it is sent to a server."""

    inputs: Iterable[Mapping[str, NDArray[Any]]]  # each request's tensors, by name
    output_name: str
    join: Callable[[list[NDArray[np.float32]]], Emissions]  # raises ValueError on wrong shapes
    at_once: int = 64  # the most that may be in flight


def computed(call: Callable[[], Emissions]) -> Future[Emissions]:
    """A future that is done already."""
    future: Future[Emissions] = Future()
    try:
        future.set_result(call())
    except Exception as error:
        future.set_exception(error)
    return future
