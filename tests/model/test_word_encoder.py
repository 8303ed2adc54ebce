"""The word encoder's kernel against plain NumPy, in every build that this processor runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner._base.kernels.library import RUNNABLE
from orthoner._model.word_encoder import CODE_SIZE, EPSILON, WordEncoder, vector_scale
from orthoner._model.word_inputs import COUNT_CLASSES, SPELLINGS, WordInputs, fact_count
from tests.builds import using_build

ROWS = 20
shapes = st.tuples(*(st.integers(1, most) for most in (40, 70, 20, 130)), st.integers(8, 130))


def random_case(seed, size, dimension, piece, spelling, hidden, code):
    chance = np.random.default_rng(seed)
    lists = {"facts": np.zeros(1, [np.uint8, np.uint16][seed % 2])}
    inputs = dimension + 3 * piece + SPELLINGS * spelling + fact_count(lists)
    sizes = {"inner.weight": (hidden, inputs), "outer.weight": (code, hidden)}
    sizes |= {"inner.bias": (hidden,), "outer.bias": (code,), "counts": (COUNT_CLASSES, hidden)}
    sizes |= dict.fromkeys(["shapes", "languages"], (ROWS, hidden))
    weights = {k: np.float32(chance.normal(size=v) / v[-1] ** 0.5) for k, v in sizes.items()}
    for name, width in {"piece": piece, "spelling": spelling}.items():
        weights[f"{name}_steps"] = chance.integers(-127, 128, (ROWS, width), np.int8)
        weights[f"{name}_step"] = np.float32([0.01])
    vectors, counts = chance.normal(size=(size, dimension)), chance.integers(33, size=size)
    words = WordInputs(
        np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)),
        chance.integers(ROWS, size=counts.sum()),
        counts,
        chance.integers(ROWS, size=(size, SPELLINGS)),
        chance.integers(2, size=(size, fact_count(lists)), dtype=np.uint8),
        *chance.integers(ROWS, size=(2, size)),
    )
    return weights | lists, words


def plain_codes(weights, words):
    pieces, spellings = (
        weights[f"{n}_steps"] * weights[f"{n}_step"] for n in ("piece", "spelling")
    )
    for at, own in enumerate(np.split(pieces[words.pieces], words.counts.cumsum()[:-1])):
        own = own if len(own) else np.zeros((1, pieces.shape[1]))
        vector = words.vectors[at] * vector_scale(words.vectors.shape[1])
        parts = [vector, own.mean(0), own[0], own[-1], spellings[words.spellings[at]]]
        hidden = weights["inner.weight"] @ np.concatenate([*parts, words.facts[at]], axis=None)
        hidden += weights["inner.bias"] + weights["shapes"][words.shapes[at]]
        hidden += weights["counts"][min(words.counts[at], COUNT_CLASSES - 1)]
        hidden += weights["languages"][words.languages[at]]
        code = weights["outer.weight"] @ hidden.clip(min=0) + weights["outer.bias"]
        yield np.tanh(code * CODE_SIZE / np.sqrt(np.mean(code**2) + EPSILON))


@pytest.mark.parametrize("build", RUNNABLE, ids=lambda build: build.name)
@settings(max_examples=25, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 20), shapes)
def test_the_codes_are_right_to_under_a_step_of_their_bytes(build, seed, size, shape):
    weights, words = random_case(seed, size, *shape)
    with using_build(build):
        found = WordEncoder(weights).encoded(words)
    assert found == pytest.approx(np.array(list(plain_codes(weights, words))), abs=0.005)


@pytest.mark.parametrize("part", ["pieces", "spellings", "languages"])
def test_a_row_that_the_tables_lack_is_refused(part):
    weights, words = random_case(0, 5, 8, 8, 8, 8, 8)
    with pytest.raises(IndexError):
        WordEncoder(weights).encoded(words._replace(**{part: getattr(words, part) + ROWS}))
