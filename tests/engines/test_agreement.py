"""The compiled, ONNX and TorchScript copies of one reader, on the same codes."""

import numpy as np
import pytest

from orthoner._engines.compiled import READ, CompiledEngine
from orthoner._engines.loading import load_model
from orthoner._engines.network import Sentences
from orthoner._engines.onnx import OnnxEngine
from orthoner._model import folder as layout
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL, ModelFolder
from orthoner._model.settings import ModelSettings
from orthoner._text.tokens import tokenize
from tests.model.test_default_model import SAMPLES

pytestmark = pytest.mark.slow

SENTENCES = Sentences.of(
    *(tokenize(each["text"]).words for each in SAMPLES), ["a"], ["Bank", "of"] * 64
)


def scripted_emissions(script, codes, lengths):
    from orthoner_train.export import checks, ragged

    return ragged.scripted_emissions(checks.loaded(script), codes, lengths)


def assert_close_in_int8(found, exact):
    """Rounding moves each number a little, and hardly ever the best tag."""
    assert np.abs(found - exact).mean() < 0.02 * exact.std()
    assert (found.argmax(1) == exact.argmax(1)).mean() > 0.95


@pytest.mark.parametrize("name", [SMALL_MODEL, LARGE_MODEL])
def test_the_copies_of_a_shipped_reader_agree(name):
    folder = ModelFolder.open(name)
    codes, lengths, *_ = load_model(ModelSettings(), folder).network.encode(SENTENCES)
    exact = OnnxEngine(folder.read(layout.ONNX_FILE)).submit(codes, lengths).result()
    script = folder.read(layout.TORCHSCRIPT_FILE)
    assert np.abs(scripted_emissions(script, codes, lengths) - exact).max() < 1e-3
    quantised = [OnnxEngine(folder.read(layout.INT8_FILE))]
    if READ.is_built:
        quantised.append(CompiledEngine(folder.arrays(layout.READER_FILE)))
    for engine in quantised:
        assert_close_in_int8(engine.submit(codes, lengths).result(), exact)


def test_the_copies_of_a_transformer_agree(shipped_transformer, repository):
    plain, quantised = (
        load_model(ModelSettings(precision=each), shipped_transformer).network
        for each in ("float32", "int8")
    )
    codes, lengths, *_ = plain.encode(SENTENCES)
    exact, rounded = (each.engine.submit(codes, lengths).result() for each in (plain, quantised))
    script = repository / shipped_transformer.manifest.name / "1" / layout.TORCHSCRIPT_FILE
    assert np.abs(scripted_emissions(script.read_bytes(), codes, lengths) - exact).max() < 0.02
    assert not np.array_equal(rounded, exact)
    assert_close_in_int8(rounded, exact)
