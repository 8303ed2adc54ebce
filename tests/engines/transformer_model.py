"""A tiny model of the same kind as multilingual-xl, with random weights."""

import shutil

import numpy as np
import safetensors.numpy

from orthoner._model import folder as layout
from orthoner._model.manifest import MANIFEST_FORMAT, Language, Manifest, Probe
from tests.support import ROOT

NAME, LABELS, WINDOW = "tiny-xl", ["PER", "LOC", "ORG"], 48
_WIDTH, _INNER, _HIDDEN, _RANK, _TAGS = 32, 48, 8, 2, 2 * len(LABELS) + 1


def write_base(folder):
    """Three layers, of which the model uses two."""
    import torch
    from transformers import XLMRobertaConfig, XLMRobertaForMaskedLM

    config = XLMRobertaConfig(
        vocab_size=636,
        hidden_size=_WIDTH,
        intermediate_size=_INNER,
        num_attention_heads=4,
        num_hidden_layers=3,
        max_position_embeddings=66,
    )
    torch.manual_seed(0)
    model = XLMRobertaForMaskedLM(config)
    for name, weights in model.named_parameters():
        weights.data += (1 if "word_embeddings" in name else 0.1) * torch.randn_like(weights)
    model.save_pretrained(folder)
    for path in (ROOT / "tests/released/format2/encoder").glob("tokenizer*"):
        shutil.copy(path, folder)


def trained_weights():
    """By file."""
    chance = np.random.default_rng(0)
    matrices = {
        "attention.self.key": (_WIDTH, _WIDTH),
        "intermediate.dense": (_INNER, _WIDTH),
        "output.dense": (_WIDTH, _INNER),
    }
    adapter = {
        f"encoder.layer.1.{name}.lora_{part}.weight": shape
        for name, (outputs, inputs) in matrices.items()
        for part, shape in (("A", (_RANK, inputs)), ("B", (outputs, _RANK)))
    }
    linears = {
        "norm": (_WIDTH,),
        "project": (2 * _HIDDEN, _WIDTH),
        "output": (2 * _TAGS, 2 * _HIDDEN),
    }
    reader = {f"{name}.weight": shape for name, shape in linears.items()}
    reader |= {f"{name}.bias": shape[:1] for name, shape in linears.items()}
    gates = {"weight_ih": (2 * _HIDDEN,), "weight_hh": (_HIDDEN,), "bias_ih": (), "bias_hh": ()}
    for way in ("", "_reverse"):
        reader |= {f"lstm.{name}_l0{way}": (4 * _HIDDEN, *rest) for name, rest in gates.items()}
    crf = {"start": (_TAGS,), "end": (_TAGS,), "transitions": (_TAGS, _TAGS)}
    files = {
        layout.ADAPTER_FILE: (adapter, np.float16),
        layout.READER_FILE: (reader, np.float16),
        layout.CRF_FILE: (crf, np.float32),
    }
    weights = {
        file: {name: chance.normal(0, 0.4, shape).astype(kind) for name, shape in shapes.items()}
        for file, (shapes, kind) in files.items()
    }
    weights[layout.READER_FILE]["output.bias"][::_TAGS] = -3  # so that it finds many entities
    return weights


def write_model(base, repository):
    """As multilingual-xl is shipped: without its TorchScript."""
    from orthoner_train.export.repository import write_version
    from orthoner_train.export.transformer import serving_files, write_placeholder

    manifest = Manifest(
        format=MANIFEST_FORMAT,
        name=NAME,
        version=0,
        labels=LABELS,
        encoder="transformer",
        dimension=0,
        tables={},
        languages={"en": Language(table="", table_fingerprint="", matrix="identity")},
        network={"encoder": {"source": str(base), "layers": 2, "window": WINDOW}},
        probe=Probe(words=[], emissions=[]),
    )
    weights = {file: safetensors.numpy.save(arrays) for file, arrays in trained_weights().items()}
    folder = write_version(repository, *serving_files(manifest, weights))
    write_placeholder(folder.parent)
    return folder
