"""What the engines take for a model whose encoder is `codes`: the same bytes for each of them.

A code is its numbers in steps around 128, then a byte of 0 and one of 255. Those two pin the range
by which ONNX Runtime scales a batch. On the way to Triton, the first also marks where a sentence
begins, so that a request is one tensor and merges with any other. A transformer's pieces travel
in the same way.
"""

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Ints, starts_of
from orthoner._engines.encoding import CodesOf
from orthoner._engines.engine import Codes, Requests
from orthoner._model.vectors.table import Vectors
from orthoner._model.word_encoder import WordEncoder
from orthoner._model.word_inputs import Arrays, word_inputs

CODE_ZERO, CODE_STEPS = 128, 127
PINS = (0, 255)
START_COLUMN = -len(PINS)
INPUT_NAME, OUTPUT_NAME = "codes__0", "emissions__0"
MAX_BATCH_SIZE = 16  # requests, each of many sentences
REQUEST_TOKENS = 4096


def word_codes(weights: Arrays) -> CodesOf:
    encoder = WordEncoder(weights)
    return lambda embedded: as_bytes(encoder.encoded(word_inputs(embedded, weights)))


def as_bytes(numbers: Vectors) -> NDArray[np.uint8]:
    codes = np.empty((len(numbers), numbers.shape[1] + len(PINS)), np.uint8)
    codes[:, :START_COLUMN] = numbers * CODE_STEPS + (CODE_ZERO + 0.5)
    codes[:, START_COLUMN:] = PINS
    return codes


def with_starts(codes: Codes, lengths: Ints) -> Codes:
    marked = codes.copy()
    marked[starts_of(lengths), START_COLUMN] = 1
    return marked


def ragged_requests(
    codes: Codes, lengths: Ints, size: int = REQUEST_TOKENS, at_once: int = 8
) -> Requests:
    """Whole sentences, of about `size` codes to a request."""
    starts = starts_of(lengths)
    cuts = starts[1:][np.diff(starts // size) > 0]
    parts = np.split(with_starts(codes, lengths), cuts)
    inputs = ({INPUT_NAME: part[None]} for part in parts)
    return Requests(
        inputs, OUTPUT_NAME, lambda outputs: np.concatenate(outputs, axis=1)[0], at_once
    )
