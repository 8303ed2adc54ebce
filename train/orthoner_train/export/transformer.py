"""Exporting a transformer model.

Its version's folder holds only what was trained and what is small. The TorchScript for Triton holds
the base too, so it is added to the folder in a second step, wherever the model is to be served.
"""

import lzma
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy
import torch
from torch import Tensor, nn

from orthoner._base.errors import SetupError, require_extra
from orthoner._engines.code_input import with_starts
from orthoner._engines.engine import Emissions
from orthoner._engines.network import Encoded, Sentences
from orthoner._engines.onnx import OnnxEngine, of_equal_length
from orthoner._engines.piece_encoder import CODE_WIDTH, PieceEncoder
from orthoner._engines.probe import ProbeCheck
from orthoner._engines.transformer import write_weights
from orthoner._model import folder as layout
from orthoner._model.base_weights import AdaptedBase, checksum, locate_base
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import Base, Manifest
from orthoner._text.tokens import tokenize
from orthoner_train.export import checks
from orthoner_train.export.ragged import RequestBounds, scripted_emissions
from orthoner_train.export.ragged_transformer import Linear, RaggedTransformer
from orthoner_train.export.triton_config import (
    PLACEHOLDER_VERSION,
    placeholder_config,
    triton_config,
)

_REMEDY = "Use the versions of torch and onnxruntime in requirements.lock."
_KINDS = ("bert", "camembert", "roberta", "xlm-roberta")
# The int8 copy is fitted to the states that these give. Any prose in several scripts would do.
_SAMPLE = (
    "On 3 May, Maria Lopez of Northwind Bank told Reuters that prices in Lisbon rose by 4%.",
    "hey, is @tom coming to the game tonight?? lol",
    "Die Stadtwerke München haben am Montag einen neuen Vertrag mit Siemens unterschrieben.",
    "Le maire de Lyon a reçu hier une délégation venue du Sénégal.",
    "Иван Петров сообщил, что завод в Казани откроется весной.",
    "قال أحمد حسن إن الجامعة في القاهرة ستفتح أبوابها غدا.",
    "ראש העיר ביקר אתמול בבית החולים בחיפה.",
    "राहुल शर्मा ने कहा कि दिल्ली में कल बारिश होगी।",
    "王明昨天在北京大学参加了一个会议。",
    "田中さんは来週、大阪の本社へ行きます。",
    "Rais alisema kwamba serikali ya Kenya itajenga barabara mpya.",
    "Thanks",
)


def serving_files(
    manifest: Manifest, weights: Mapping[str, bytes]
) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest with its base and probe, and all of the version's files but the TorchScript."""
    from orthoner_train.export.transformer_graph import transformer_graph  # It needs onnx.

    base, tokenizer = _described_base(manifest.network["encoder"])
    adapter, reader = (
        safetensors.numpy.load(weights[name]) for name in (layout.ADAPTER_FILE, layout.READER_FILE)
    )
    adapted, encode = AdaptedBase(base, adapter), PieceEncoder(tokenizer, base.window)
    network = RaggedTransformer(base, adapted, reader)
    channels = _channels(network, encode(Sentences.of(*(tokenize(each).words for each in _SAMPLE))))
    probe = encode(Sentences.of(checks.PROBE_WORDS))
    expected = _emissions(network, probe)

    def tried(is_int8: bool) -> tuple[bytes, Emissions]:
        graph = transformer_graph(base, network, is_int8)
        with tempfile.TemporaryDirectory() as scratch:
            write_weights(Path(scratch), adapted, reader, channels if is_int8 else None)
            (path := Path(scratch) / layout.ONNX_FILE).write_bytes(graph)
            found = OnnxEngine(path, of_equal_length).submit(probe.codes, probe.lengths).result()
        return graph, probe.for_tokens(found)

    graph, exact = tried(is_int8=False)
    files = {
        **weights,
        layout.TOKENIZER_FILE: lzma.compress(tokenizer.to_str().encode()),
        layout.CHANNELS_FILE: safetensors.numpy.save(channels),
        layout.ONNX_FILE: graph,
        **checks.int8_if_sound(*tried(is_int8=True), exact),
    }
    manifest = checks.with_probe(msgspec.structs.replace(manifest, base=base), exact)
    ProbeCheck(manifest, encode).judge(expected, "The network in torch", _REMEDY)
    return manifest, files


def write_torchscript(folder: ModelFolder, repository: Path) -> Path:
    """Makes that version servable from `repository`, and gives its folder there."""
    home = repository / folder.manifest.name
    target = home / str(folder.manifest.version)
    if target.exists() and ModelFolder.open(target).manifest != folder.manifest:
        raise SetupError(
            f"{target} holds another model, and versions never change. Give another --repository."
        )
    _write_with_script(folder, target)
    # Triton loads every version, and fails at one that has no TorchScript.
    for other in (home / str(version) for version in layout.versions_in(home)):
        if not (other / layout.TORCHSCRIPT_FILE).exists():
            _write_with_script(ModelFolder.open(other), other)
    config = home / layout.TRITON_CONFIG_FILE
    if not config.exists() or (home / PLACEHOLDER_VERSION).exists():
        config.write_text(triton_config(folder.manifest))
        shutil.rmtree(home / PLACEHOLDER_VERSION, ignore_errors=True)
    return target


def write_placeholder(home: Path) -> None:
    """For a model's folder that is shipped without its TorchScript, which Triton would refuse."""
    (version := home / PLACEHOLDER_VERSION).mkdir()
    (version / layout.TORCHSCRIPT_FILE).write_bytes(checks.scripted(nn.Identity()))
    (home / layout.TRITON_CONFIG_FILE).write_text(placeholder_config(home.name))


def _write_with_script(folder: ModelFolder, target: Path) -> None:
    """`target` is the version's own folder, or a new one. Nothing appears there half written."""
    probe = ProbeCheck(folder.manifest, PieceEncoder(folder.tokenizer(), folder.base.window))
    adapted = AdaptedBase(folder.base, folder.arrays(layout.ADAPTER_FILE))
    network = RaggedTransformer(folder.base, adapted, folder.arrays(layout.READER_FILE))
    script = torch.jit.script(RequestBounds(network, CODE_WIDTH))
    probe.judge(scripted_emissions(script, *probe.batch), "The TorchScript", _REMEDY)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        (staged := Path(scratch) / target.name).mkdir()
        script.save(staged / layout.TORCHSCRIPT_FILE)
        if target.exists():
            (staged / layout.TORCHSCRIPT_FILE).replace(target / layout.TORCHSCRIPT_FILE)
            return
        for name in (*folder.manifest.checksums, layout.MANIFEST_FILE):
            shutil.copyfile(folder.path / name, staged / name)
        staged.rename(target)


def _described_base(recipe: Mapping[str, Any]) -> tuple[Base, Any]:
    """The base of a recipe's encoder, and its tokenizer as training has it."""
    require_extra("teacher", "transformers")
    from transformers import AutoConfig, AutoTokenizer

    source, revision = recipe["source"], recipe.get("revision", "")
    weights = locate_base(source, revision)
    config = AutoConfig.from_pretrained(source, revision=revision or None)
    if config.model_type not in _KINDS or config.hidden_act != "gelu":
        raise SetupError(
            f"{source} is a {config.model_type} model, and only {', '.join(_KINDS)} can be served."
        )
    first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
    base = Base(
        source=source,
        revision=revision,
        sha256=checksum(weights),
        layers=recipe["layers"] or config.num_hidden_layers,
        window=min(recipe["window"], config.max_position_embeddings - first_position),
        heads=config.num_attention_heads,
        first_position=first_position,
        epsilon=config.layer_norm_eps,
    )
    tokenizer = AutoTokenizer.from_pretrained(source, revision=revision or None).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return base, tokenizer


def _channels(network: RaggedTransformer, sample: Encoded) -> dict[str, Any]:
    """For each matrix, each input channel's centre, and the part of its spread to take over."""
    names = {each: name for name, each in network.named_modules() if isinstance(each, Linear)}
    found: dict[str, Any] = {}

    def note(linear: Any, inputs: tuple[Tensor, ...]) -> None:
        centre = inputs[0].median(0).values
        ranges = (inputs[0] - centre).abs().amax(0)
        spread = ranges.clamp(min=max(float(ranges.median()), 1e-6)).sqrt()
        found[f"{names[linear]}.centre"] = centre.half().numpy()
        found[f"{names[linear]}.spread"] = spread.half().numpy()

    hooks = [linear.register_forward_pre_hook(note) for linear in names]
    _emissions(network, sample)
    for hook in hooks:
        hook.remove()
    return found


@torch.inference_mode()
def _emissions(network: nn.Module, encoded: Encoded) -> Emissions:
    """A row for each piece."""
    emissions: Emissions = network(
        torch.from_numpy(with_starts(encoded.codes, encoded.lengths))
    ).numpy()
    return emissions
