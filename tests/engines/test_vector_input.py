"""What a model on vectors sends to Triton."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tritonclient.grpc.service_pb2 import ModelInferRequest

from orthoner._engines.triton_channel import ServedModel, infer_request
from orthoner._engines.vector_input import (
    MAX_REQUEST_BYTES,
    MAX_REQUEST_SENTENCES,
    half_precision,
    plan_buckets,
)


@pytest.mark.parametrize("size", [0, 1, 127, 128, 2**14 - 1, 2**14, 2**21 - 1, 2**21])
def test_a_request_has_the_bytes_that_protobuf_writes(size):
    codes = np.arange(size).astype(np.uint8)
    strided = np.arange(24, dtype=np.float16).reshape(4, 6).T[::2]
    expected = ModelInferRequest(
        model_name="ner",
        model_version="3",
        inputs=[
            {"name": "codes", "datatype": "UINT8", "shape": [size]},
            {"name": "strided", "datatype": "FP16", "shape": [3, 4]},
        ],
        raw_input_contents=[codes.tobytes(), strided.tobytes()],
    )
    request = infer_request(ServedModel("ner", "3"), {"codes": codes, "strided": strided})
    assert request == expected.SerializeToString()


@given(st.lists(st.integers(1, 128), min_size=1, max_size=40), st.integers(1, 50))
def test_requests_hold_each_sentence_once_within_both_limits(lengths, copies):
    lengths = np.array(lengths * copies)
    plan = list(plan_buckets(lengths, 616))
    assert sorted(np.concatenate([members for members, _ in plan])) == list(range(len(lengths)))
    for members, width in plan:
        assert lengths[members].max() <= width
        assert len(members) <= MAX_REQUEST_SENTENCES
        assert len(members) * width * 616 <= MAX_REQUEST_BYTES


def test_every_half_precision_number_is_kept():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = every[np.isfinite(every)]
    assert half_precision(finite.astype(np.float32)).tobytes() == finite.tobytes()


@given(arrays(np.float32, (3, 20), elements=st.floats(-65504, 65504, width=32)))
def test_half_precision_rounds_to_the_nearest(vectors):
    exact = vectors.astype(np.float64)
    best = abs(vectors.astype(np.float16) - exact)
    assert (abs(half_precision(vectors) - exact) <= best + 2.0**-37).all()


def test_ties_round_as_in_training():
    steps = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = np.outer(np.float32([1, -1]), (steps[:-1] + steps[1:]) / 2)
    assert half_precision(ties).tobytes() == ties.astype(np.float16).tobytes()


def test_what_is_not_finite_stays_so():
    assert not np.isfinite(half_precision(np.float32([np.nan, np.inf, -np.inf]))).any()
