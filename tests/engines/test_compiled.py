"""The int8 kernel against plain NumPy, in every build that this processor runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner._base.kernels.library import RUNNABLE
from orthoner._engines import code_input
from orthoner._engines.compiled import CompiledEngine
from tests.builds import using_build

shapes = st.tuples(*(st.integers(1, most) for most in (40, 40, 3, 70, 37)))


@pytest.fixture(autouse=True, scope="module", params=[each for each in RUNNABLE if each.needs])
def _every_build(request):
    with using_build(request.param):
        yield


def random_weights(chance, code, hidden, layers, head, tags):
    sizes = {"head.inner.weight": (head, 2 * hidden), "head.inner.bias": (head,)}
    sizes |= {"head.output.weight": (tags, head), "head.output.bias": (tags,)}
    for depth in range(layers):
        inputs = 2 * hidden if depth else code
        own = {"weight_ih": (inputs,), "weight_hh": (hidden,), "bias_ih": (), "bias_hh": ()}
        for way in ("ahead", "back"):
            sizes |= {f"layers.{depth}.{way}.{k}_l0": (4 * hidden, *v) for k, v in own.items()}
    return {
        name: (chance.normal(size=size) / size[-1] ** 0.5).astype(np.float32)
        for name, size in sizes.items()
    }


def lstm(weights, prefix, inputs):
    w_in, w_own, b_in, b_own = (
        weights[f"{prefix}.{name}_l0"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    state = cell = np.zeros(w_own.shape[1])
    for each in inputs:
        gates = np.split(w_in @ each + w_own @ state + b_in + b_own, 4)
        opens, keeps, _, shows = 1 / (1 + np.exp(-np.array(gates)))
        cell = keeps * cell + opens * np.tanh(gates[2])
        yield (state := shows * np.tanh(cell))


def reference(weights, layers, codes):
    states = (codes[:, : code_input.START_COLUMN] - 128.0) / 127
    for depth in range(layers):
        ahead = list(lstm(weights, f"layers.{depth}.ahead", states))
        back = list(lstm(weights, f"layers.{depth}.back", states[::-1]))[::-1]
        states = np.hstack([ahead, back]) + (states if depth else 0)
    inner = np.maximum(states @ weights["head.inner.weight"].T + weights["head.inner.bias"], 0)
    return inner @ weights["head.output.weight"].T + weights["head.output.bias"]


@settings(max_examples=20)
@given(shapes, st.lists(st.integers(1, 12), min_size=1, max_size=14), st.integers(0, 999))
def test_a_reader_of_any_size_gives_the_networks_emissions(shape, lengths, seed):
    chance, lengths = np.random.default_rng(seed), np.array(lengths)
    weights = random_weights(chance, *shape)
    words = code_input.as_bytes(chance.uniform(-1, 1, (9, shape[0])))
    codes = words[chance.integers(len(words), size=lengths.sum())]
    expected = [reference(weights, shape[2], e) for e in np.split(codes, lengths.cumsum()[:-1])]
    found = CompiledEngine(weights).submit(codes, lengths).result()
    # Rounding to 8 bits errs in proportion, and a head of one unit can give large emissions.
    assert found == pytest.approx(np.concatenate(expected), abs=0.06, rel=0.02)


def test_what_the_cache_holds_changes_no_emission():
    chance = np.random.default_rng(0)
    weights, lengths = random_weights(chance, 14, 16, 1, 8, 5), np.full(2000, 20)
    words = code_input.as_bytes(chance.uniform(-1, 1, (20_000, 14)))
    words[::2, :8] = words[1::2, :8]  # Pairs that want one place.
    codes = words[(len(words) * chance.random(lengths.sum()) ** 3).astype(int)]
    engine = CompiledEngine(weights)
    first, second = (engine.submit(codes, lengths).result() for _ in range(2))
    alone = CompiledEngine(weights).submit(codes[-20:], lengths[-1:]).result()
    assert np.array_equal(first, second)
    assert np.array_equal(first[-20:], alone)


@pytest.mark.parametrize("sign", [1, -1])
def test_no_sum_overflows_with_weights_and_codes_at_their_largest(sign):
    weights = random_weights(np.random.default_rng(0), 30, 16, 1, 8, 5)
    for way in ("ahead", "back"):
        weights[f"layers.0.{way}.weight_ih_l0"][:] = sign / 30
    codes = code_input.as_bytes(np.ones((3, 30)))
    found = CompiledEngine(weights).submit(codes, np.array([3])).result()
    assert found == pytest.approx(reference(weights, 1, codes), abs=0.06)
