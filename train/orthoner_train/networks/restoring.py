"""A finished model as a tagger that can label text, be tuned or be exported."""

from typing import Any

import msgspec
import safetensors.torch
import torch

from orthoner._base.structs import convert
from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import Manifest
from orthoner_train.export.checks import loaded
from orthoner_train.networks.codes.tagger import CodesTagger
from orthoner_train.networks.tagger import Tagger
from orthoner_train.networks.transformer import TransformerTagger
from orthoner_train.networks.vectors.tagger import VectorsTagger
from orthoner_train.old_formats import network_sections
from orthoner_train.recipe import (
    CodesRecipe,
    EncoderRecipe,
    ReaderRecipe,
    TransformerRecipe,
    VectorsRecipe,
)
from orthoner_train.run_folder import NETWORK_FILE, WEIGHT_FILES, Weights

_ENCODERS: dict[str, type[EncoderRecipe]] = {
    "codes": CodesRecipe,
    "vectors": VectorsRecipe,
    "transformer": TransformerRecipe,
}


def network_entry(encoder: EncoderRecipe, reader: ReaderRecipe) -> dict[str, Any]:
    """A manifest's `network`: the reader's keys, and the encoder's under `encoder`."""
    entry: dict[str, Any] = msgspec.to_builtins(reader) | {"encoder": msgspec.to_builtins(encoder)}
    del entry["start"]
    return entry


def network_of(manifest: Manifest) -> tuple[EncoderRecipe, ReaderRecipe]:
    reader, origin = dict(manifest.network), f"The network in {manifest.name}'s manifest"
    if "encoder" in reader:
        encoder = reader.pop("encoder")
    else:
        encoder, reader = network_sections(reader)
    kind = _ENCODERS[manifest.encoder]
    return convert(encoder, kind, origin), convert(reader, ReaderRecipe, origin)


def weights_in(folder: ModelFolder) -> Weights:
    """A network on vectors has its weights in its TorchScript only."""
    names = WEIGHT_FILES[folder.manifest.encoder]
    files = {name: folder.read(name) for name in names if name != NETWORK_FILE}
    if NETWORK_FILE in names:
        network = loaded(folder.read(layout.TORCHSCRIPT_FILE)).state_dict()
        weights = {f"network.{name}": tensor for name, tensor in network.items()}
        weights |= {f"crf.{k}": torch.tensor(v) for k, v in folder.arrays(layout.CRF_FILE).items()}
        files[NETWORK_FILE] = safetensors.torch.save(weights)
    return Weights(folder.manifest, files)


def restored(weights: Weights) -> Tagger:
    """With that one reader, on the CPU and ready to tag."""
    encoder, reader = network_of(weights.manifest)
    if isinstance(encoder, CodesRecipe):
        return CodesTagger.restored(weights, encoder, reader).eval()
    if isinstance(encoder, VectorsRecipe):
        return VectorsTagger.restored(weights, encoder, reader).eval()
    return TransformerTagger.restored(weights, encoder, reader).eval()
