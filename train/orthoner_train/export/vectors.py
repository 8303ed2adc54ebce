"""The TorchScript and ONNX forms of a network on word vectors."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy
import torch

from orthoner._engines.engine import Emissions
from orthoner._engines.onnx import SENTENCE_INPUTS
from orthoner._engines.vector_input import CODE_LIMIT, CODE_STEPS, WORD_INPUTS, from_graphs
from orthoner._model import folder as layout
from orthoner._model.manifest import PIVOT, Manifest
from orthoner._model.vectors.embedder import Embedded
from orthoner._model.vectors.table import TABLE_CLASSES, unit_length
from orthoner._text.features import FEATURE_COLUMNS, WORD_COLUMN
from orthoner._text.words import Words
from orthoner_train.export.checks import (
    PROBE_WORDS,
    check_agreement,
    int8_if_sound,
    loaded,
    scripted,
    with_probe,
)
from orthoner_train.export.lstm_graph import OPSET, Array, LstmGraph
from orthoner_train.networks.crf import array_of
from orthoner_train.networks.readers import Lstm
from orthoner_train.networks.restoring import restored
from orthoner_train.networks.vectors.encoder import Learned
from orthoner_train.networks.vectors.tagger import Network, VectorsTagger
from orthoner_train.networks.vectors.word_index import WordIndex
from orthoner_train.run_folder import Weights


def serving_files(
    manifest: Manifest, weights: Mapping[str, bytes]
) -> tuple[Manifest, dict[str, bytes]]:
    """From a model's weights to its manifest with a probe, and all the files of its folder."""
    model = restored(Weights(manifest, weights))
    assert isinstance(model, VectorsTagger)
    network, dimension = model.network, manifest.dimension
    for module in network.modules():
        if isinstance(module, Learned):
            module.half()  # Most of the file's size, and only ever looked up.
    files = {
        layout.TORCHSCRIPT_FILE: scripted(network),
        layout.WORDS_FILE: word_graph(network, dimension),
        layout.ONNX_FILE: sentence_graph(network),
        layout.CRF_FILE: safetensors.numpy.save(model.crf.arrays()),
        layout.ALIGNMENT_FILE: weights[layout.ALIGNMENT_FILE],
    }
    _check_agreement(network, files, dimension)
    embedded = model.lexicon.embedder(PIVOT).embed(Words.of(PROBE_WORDS))
    lengths = np.array([[len(PROBE_WORDS)]], np.int32)
    emissions = _run(network, embedded.vectors[None], embedded.features[None], lengths)[0]
    if isinstance(network.context, Lstm):
        graph = int8_graph(network.context)
        found = _run_graphs(files[layout.WORDS_FILE], graph, embedded, [len(emissions)])
        files |= int8_if_sound(graph, found, emissions)
    return with_probe(manifest, emissions), files


def _check_agreement(network: Network, files: dict[str, bytes], dimension: int) -> None:
    script = loaded(files[layout.TORCHSCRIPT_FILE])
    graphs = files[layout.WORDS_FILE], files[layout.ONNX_FILE]
    known = [each.keys.numpy() for each in network.modules() if isinstance(each, WordIndex)]
    for sizes, width in (([1], 8), ([9, 16, 2], 16), ([128, 40, 3, 77, 1], 128)):
        vectors, features, lengths = inputs = random_inputs(sizes, width, dimension, known)
        eager, is_word = _run(network, *inputs), np.arange(width) < lengths
        flat = vectors[is_word].astype(np.float32), features[is_word]
        words = Embedded(*flat, np.zeros(sum(sizes), bool))
        for name, found, expected in (
            ("TorchScript", _run(script, *inputs), eager),
            ("ONNX", _run_graphs(*graphs, words, sizes), eager[is_word]),
        ):
            check_agreement(name, found, expected)


def random_inputs(
    lengths: list[int], width: int, dimension: int, known: Sequence[Array] = ()
) -> tuple[Array, Array, Array]:
    """The tensors that Triton takes. Their hashes are drawn from `known` too."""
    chance, shape = np.random.default_rng(0), (len(lengths), width)
    vectors = unit_length(chance.standard_normal((len(lengths) * width, dimension), np.float32))
    hashes = np.concatenate([chance.integers(2**31, size=99), *known]).clip(min=0)
    features = chance.choice(hashes, (*shape, FEATURE_COLUMNS)).astype(np.int32)
    features[:, :, :WORD_COLUMN] %= TABLE_CLASSES
    shaped = vectors.reshape(*shape, dimension).astype(np.float16)
    return shaped, features, np.array(lengths, np.int32)[:, None]


def _run_graphs(words: bytes, sentences: bytes, embedded: Embedded, sizes: list[int]) -> Emissions:
    codes_of, engine = from_graphs(words, sentences)
    return engine.submit(codes_of(embedded), np.array(sizes)).result()


@torch.inference_mode()
def _run(network: torch.nn.Module, *inputs: Array) -> Emissions:
    emissions: Emissions = network(*map(torch.from_numpy, inputs)).numpy()
    return emissions


def word_graph(network: Network, dimension: int) -> bytes:
    inputs = (torch.zeros(3, dimension), torch.zeros(3, FEATURE_COLUMNS, dtype=torch.int32))
    return _exported(network.words, inputs, dict.fromkeys((*WORD_INPUTS, "output"), ("words",)))


def sentence_graph(network: Network) -> bytes:
    codes = torch.zeros(2, 7, network.words.projection.out_features)
    both = ("sentences", "width")
    axes = dict(zip((*SENTENCE_INPUTS, "output"), (both, both[:1], both), strict=True))
    return _exported(network.context, (codes, torch.tensor([[5], [3]]).int()), axes)


def _exported(
    module: torch.nn.Module, inputs: tuple[torch.Tensor, ...], axes: Mapping[str, Sequence[str]]
) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            inputs,
            buffer,  # type: ignore[arg-type]
            input_names=list(axes)[:-1],
            output_names=list(axes)[-1:],
            dynamic_axes={name: dict(enumerate(names)) for name, names in axes.items()},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def int8_graph(context: Lstm) -> bytes:
    graph = LstmGraph(list(context.layers), is_int8=True)
    states = graph.layer(0, graph.codes, CODE_LIMIT / CODE_STEPS, code_pins=1)
    for depth in range(1, len(context.layers)):
        states = graph.layer(depth, graph.side_by_side(states))
    weights = graph.reading_states(array_of(context.output.weight))
    by_direction = weights.T.reshape(graph.directions, -1, len(weights))
    scores = graph.node("MatMul", [states, by_direction])  # [time, directions, sentences, tags]
    scores = graph.node("ReduceSum", [scores, np.array([1])], keepdims=0)
    return graph.serialised(graph.node("Add", [scores, array_of(context.output.bias)]))
