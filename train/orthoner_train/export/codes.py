"""The TorchScript and ONNX forms of a reader of word codes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from orthoner._base.arrays import Ints
from orthoner._engines import code_input
from orthoner._engines.encoding import encoder, english_codes
from orthoner._engines.engine import Codes, Emissions
from orthoner._engines.onnx import OnnxEngine
from orthoner._model import folder as layout
from orthoner._model.manifest import Manifest
from orthoner_train.export import checks
from orthoner_train.export.lstm_graph import LstmGraph
from orthoner_train.export.ragged import RequestBounds, scripted_emissions
from orthoner_train.export.ragged_reader import RaggedReader
from orthoner_train.networks.codes.tagger import CodesTagger
from orthoner_train.networks.crf import array_of
from orthoner_train.networks.readers import mirror_of
from orthoner_train.networks.restoring import restored
from orthoner_train.run_folder import Weights

_TRIED_LENGTHS = ([1], [9, 16, 2], [128, 40, 3, 77, 1])


def serving_files(
    manifest: Manifest, files: Mapping[str, bytes]
) -> tuple[Manifest, dict[str, bytes]]:
    """From a model's weights to its manifest with a probe, and all the files of its folder."""
    model = restored(weights := Weights(manifest, files))
    assert isinstance(model, CodesTagger)
    chance, width = np.random.default_rng(0), model.encoder.outer.out_features
    script = checks.scripted(RequestBounds(RaggedReader(model), width + len(code_input.PINS)))
    graph = _graph(model, is_int8=False)
    for lengths in map(np.array, _TRIED_LENGTHS):
        codes = code_input.as_bytes(chance.uniform(-0.5, 0.5, (lengths.sum(), width)).astype("f"))
        expected = _eager(model, codes, lengths)
        found = scripted_emissions(checks.loaded(script), codes, lengths)
        checks.check_agreement("TorchScript", found, expected)
        checks.check_agreement("ONNX", OnnxEngine(graph).submit(codes, lengths).result(), expected)

    words = weights.arrays(layout.ENCODER_FILE)
    codes = english_codes(encoder(model.lexicon, code_input.word_codes(words)), checks.PROBE_WORDS)
    lengths, quick = np.array([len(codes)]), _graph(model, is_int8=True)
    expected = _eager(model, codes, lengths)
    graphs = {layout.TORCHSCRIPT_FILE: script, layout.ONNX_FILE: graph}
    graphs |= checks.int8_if_sound(
        quick, OnnxEngine(quick).submit(codes, lengths).result(), expected
    )
    return checks.with_probe(manifest, expected), {**files, **graphs}


@torch.inference_mode()
def _eager(model: CodesTagger, codes: Codes, lengths: Ints) -> Emissions:
    """As in training: padded, and without the pins."""
    steps = torch.from_numpy(codes[:, : code_input.START_COLUMN]).float() - code_input.CODE_ZERO
    padded = torch.nn.utils.rnn.pad_sequence(list(steps.split(lengths.tolist())))
    mirror = mirror_of(torch.from_numpy(lengths[:, None]), padded)
    [emissions] = model.read(padded / code_input.CODE_STEPS, mirror, model.readers).values()
    return emissions.numpy()[np.arange(lengths.max()) < lengths[:, None]]


def _graph(model: CodesTagger, is_int8: bool) -> bytes:
    graph = LstmGraph(list(model.layers), is_int8)
    steps = graph.node("Sub", [graph.codes, np.array(code_input.CODE_ZERO, np.float32)])
    states = graph.side_by_side(
        graph.layer(0, steps, 1 / code_input.CODE_STEPS, len(code_input.PINS))
    )
    for depth in range(1, len(model.layers)):
        states = graph.node("Add", [states, graph.side_by_side(graph.layer(depth, states))])
    head: Any = model.heads[0]
    hidden = graph.node("MatMul", [states, graph.reading_states(array_of(head.inner.weight)).T])
    hidden = graph.node("Relu", [graph.node("Add", [hidden, array_of(head.inner.bias)])])
    scores = graph.node("MatMul", [hidden, array_of(head.output.weight).T])
    return graph.serialised(graph.node("Add", [scores, array_of(head.output.bias)]))
