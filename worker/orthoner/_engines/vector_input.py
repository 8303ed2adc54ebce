"""What the engines take for a model whose encoder is `vectors`.

In-process, one graph turns a word into its code and another reads sentences of codes. Triton runs
both halves at once, so there a word's "code" is its vector and its features, packed side by side.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Ints
from orthoner._engines.encoding import CodesOf
from orthoner._engines.engine import Codes, Requests
from orthoner._engines.onnx import OnnxEngine, Session
from orthoner._engines.padding import Padding, Plan
from orthoner._model.vectors.embedder import Embedded
from orthoner._text.features import FEATURE_COLUMNS
from orthoner._text.windows import WINDOW_TOKENS

CODE_LIMIT = 6.0  # A code's numbers run from 0 to this.
CODE_STEPS = 255
WORD_INPUTS = ("vectors", "features")

# pytorch_libtorch matches tensors to `forward` by the number in their names.
INPUT_NAMES = ("vectors__0", "features__1", "lengths__2")
OUTPUT_NAME = "emissions__0"
MAX_BATCH_SIZE = 512
# Triton merges only requests of equal shape, so all workers pad to the same few widths.
BUCKETS = np.array([8, 16, 24, 32, 40, 48, 64, 96, WINDOW_TOKENS])
# Triton never splits a request, and needs room to merge.
MAX_REQUEST_SENTENCES = MAX_BATCH_SIZE // 4
MAX_REQUEST_BYTES = 2 * 1024 * 1024
_FEATURE_HALVES = 2 * FEATURE_COLUMNS


def graph_codes(word_graph: bytes, is_int8: bool) -> CodesOf:
    return partial(_int8_codes if is_int8 else _float_codes, Session(word_graph, WORD_INPUTS))


def from_graphs(word_graph: bytes, sentence_graph: bytes) -> tuple[CodesOf, OnnxEngine]:
    engine = OnnxEngine(sentence_graph)
    return graph_codes(word_graph, engine.is_quantised), engine


def _float_codes(words: Session, embedded: Embedded) -> Codes:
    return words.run(half_precision(embedded.vectors).astype(np.float32), embedded.features)


def _int8_codes(words: Session, embedded: Embedded) -> Codes:
    codes = words.run(embedded.vectors, embedded.features)
    # ONNX Runtime scales by the batch's largest input. A last column at the top pins that.
    steps = np.full((len(codes), codes.shape[1] + 1), CODE_STEPS, np.uint8)
    steps[:, :-1] = codes * (CODE_STEPS / CODE_LIMIT) + 0.5
    return steps


def packed_codes(embedded: Embedded) -> Codes:
    return np.hstack([half_precision(embedded.vectors), embedded.features.view(np.float16)])


def padded_requests(codes: Codes, lengths: Ints) -> Requests:
    padding = Padding(lengths, plan_buckets(lengths, codes[0].nbytes))
    vectors, features = codes[:, :-_FEATURE_HALVES], codes[:, -_FEATURE_HALVES:].view(np.int32)
    inputs = (
        dict(zip(INPUT_NAMES, (vectors[tokens], features[tokens], own), strict=True))
        for tokens, own in padding.rectangles()
    )
    return Requests(inputs, OUTPUT_NAME, padding.flattened)


def plan_buckets(lengths: Ints, token_bytes: int) -> Plan:
    widths = BUCKETS[np.searchsorted(BUCKETS, lengths)]
    for width in np.unique(widths).tolist():
        members = np.flatnonzero(widths == width)
        size = max(1, min(MAX_REQUEST_SENTENCES, MAX_REQUEST_BYTES // (width * token_bytes)))
        for start in range(0, len(members), size):
            yield members[start : start + size], width


def half_precision(vectors: NDArray[np.float32]) -> NDArray[np.float16]:
    """Vectors as Triton receives them. They must lie within float16's range.

    Several times as fast as `astype`, which has no SIMD.
    """
    bits = (vectors * np.float32(2.0**-112)).view(np.uint32)  # from exponent bias 127 to 15
    bits += 0xFFF + ((bits >> 13) & 1)  # Rounds the 13 bits that go, ties to even.
    bits >>= 13
    bits |= (bits >> 3) & 0x8000  # the sign
    return bits.astype(np.uint16).view(np.float16)
