"""The default identifier: py3langid, on a copy of its model that is unpacked into the cache.

Its own loader takes a second, a temporary file and private memory in every process.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Floats
from orthoner._base.cache import cache_root, cached_folder
from orthoner._base.errors import SetupError
from orthoner._base.kernels.library import Kernel

_FORMAT = 1
_MOST_BYTES = 4096  # of a text
_DAMPED = np.log1p(np.arange(_MOST_BYTES + 1, dtype=np.float32))
_TABLES = (np.int64, np.uint32, np.uint16, np.int32, np.float32, np.float32)
_SCORE = Kernel(
    "score_languages", *_TABLES, np.uint8, np.int64, int, np.uint16, np.uint32, np.float32
)


class _Tables(NamedTuple):
    weights: NDArray[np.float32]
    priors: NDArray[np.float32]
    classes: NDArray[Any]
    moves: NDArray[np.uint32]
    rows: NDArray[np.uint16]
    outputs: NDArray[np.int32]


class LangidIdentifier:
    """Loaded when it is first needed."""

    @cached_property
    def _tables(self) -> _Tables:
        folder = cached_folder(_folder_name(), _unpack)
        try:
            files = (folder / f"{name}.npy" for name in _Tables._fields)
            return _Tables(*(np.asarray(np.load(each, "r")) for each in files))
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(error) from error

    @property
    def tags(self) -> list[str]:
        return list(map(str, self._tables.classes))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        weights, priors, _, moves, rows, outputs = self._tables
        encoded = [(t.lower() if t.isupper() else t).encode()[:_MOST_BYTES] for t in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        sizes = np.array([min(len(rows), len(outputs)), len(moves), *weights.shape], np.int64)
        scores = np.full((len(texts), weights.shape[1]), priors)
        scratch = np.zeros(len(weights), np.uint16), np.empty(lengths.sum(), np.uint32)
        read = np.frombuffer(b"".join(encoded), np.uint8), lengths, len(texts)
        if _SCORE(sizes, moves, rows, outputs, weights, _DAMPED, *read, *scratch, scores):
            raise _damaged("an index is out of range")
        # py3langid's temperature, which keeps long texts from seeming certain.
        scores /= np.sqrt(np.maximum(lengths, 1), dtype=np.float32)[:, None]
        odds: Floats = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -60))
        odds /= odds.sum(1, keepdims=True)
        return odds


def _damaged(cause: object) -> SetupError:
    folder = cache_root() / _folder_name()
    return SetupError(f"{folder} is damaged ({cause}). Delete it, and run `orthoner prepare`.")


def is_unpacked() -> bool:
    return (cache_root() / _folder_name()).is_dir()


def _folder_name() -> str:
    from py3langid import __version__

    return f"langid/v{_FORMAT}-{__version__}"


def _unpack(folder: Path) -> None:
    from py3langid import langid

    model = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
    weights = model.nb_ptc.astype(np.float32)  # NumPy is slow with float16.
    outputs = np.array(model.tk_output, np.int32)
    arrays = (weights, model.nb_pc, model.nb_classes, model.tk_nextmove, model.tk_row, outputs)
    for name, array in zip(_Tables._fields, arrays, strict=True):
        np.save(folder / name, np.asarray(array))
