"""`orthoner export`: from a run folder to one version in a Triton model repository."""

import hashlib
import io
import shutil
import tempfile
import warnings
import zipfile
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
import torch
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from orthoner._engines.engine import INPUT_NAMES, OUTPUT_NAME, Batch, Emissions
from orthoner._engines.onnx import OnnxEngine
from orthoner._engines.probe import probe_batch
from orthoner._errors import SetupError
from orthoner._model import folder as layout
from orthoner._model.manifest import Manifest, Probe
from orthoner._text.features import FEATURE_COLUMNS, SHAPE_CLASSES
from orthoner._vectors.table import unit_length
from orthoner_train.network import BiLstm
from orthoner_train.run_folder import read_run
from orthoner_train.triton_config import triton_config

_PROBE_WORDS = ["Ada", "Lovelace", "left", "the", "Bank", "of", "England", "for", "Zürich", "."]
_AGREEMENT = 1e-3
_ONNX_OPSET = 17


def export(run: Path, repository: Path, version: int | None = None) -> Path:
    """The new version's folder, which appears whole or not at all."""
    trained, model = read_run(run)
    manifest = trained.manifest
    home = repository / manifest.name
    version = version or max(layout.versions_in(home), default=0) + 1
    if (home / str(version)).exists():
        raise SetupError(f"{home / str(version)} exists, and versions never change. Use a new one.")
    config = triton_config(manifest.name, manifest.dimension)
    _check_shared_config(home / layout.TRITON_CONFIG_FILE, config)

    network = model.network
    network.spelling.half()  # Most of the file's size, and only ever looked up.
    crf = model.crf.decoder()
    files = {
        layout.TORCHSCRIPT_FILE: _scripted(network),
        layout.ONNX_FILE: _onnx(network, manifest.dimension),
        layout.CRF_FILE: safetensors.numpy.save(
            {"start": crf.start, "end": crf.end, "transitions": crf.transitions}
        ),
        layout.ALIGNMENT_FILE: (run / layout.ALIGNMENT_FILE).read_bytes(),
    }
    _check_agreement(network, files, manifest.dimension)

    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home, prefix=".export-") as scratch:
        staged = Path(scratch) / str(version)
        _write_version(staged, files, msgspec.structs.replace(manifest, version=version), network)
        if not (home / layout.TRITON_CONFIG_FILE).exists():
            (home / layout.TRITON_CONFIG_FILE).write_text(config)
        return Path(shutil.move(staged, home))


def _write_version(
    folder: Path, files: dict[str, bytes], manifest: Manifest, network: BiLstm
) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = msgspec.structs.replace(manifest, checksums=checksums)
    batch = probe_batch(_PROBE_WORDS, layout.ModelFolder(folder, manifest).lexicon())
    emissions = _run(network, batch)[0, : len(_PROBE_WORDS)].astype(float).round(4).tolist()
    manifest = msgspec.structs.replace(
        manifest, probe=Probe(words=_PROBE_WORDS, emissions=emissions)
    )
    (folder / layout.MANIFEST_FILE).write_bytes(
        msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"
    )


def _check_shared_config(path: Path, wanted: str) -> None:
    """An operator's tuning stays, but the inputs must be the same."""
    if not path.exists():
        return
    try:
        old, new = (text_format.Parse(text, ModelConfig()) for text in (path.read_text(), wanted))
    except text_format.ParseError as error:
        raise SetupError(
            f"{path} is not a Triton config: {error}. Correct or delete it."
        ) from error
    if old.input != new.input:
        raise SetupError(
            f"This model takes other inputs than {path} declares for all versions of its name. "
            "Give the recipe a new `name`."
        )


def _scripted(network: BiLstm) -> bytes:
    """Scripted and not traced: a trace would fix the device that it ran on."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.jit.save(torch.jit.script(network), buffer)
    # The debug records are optional, and hold the paths of the machine that exported.
    stripped = io.BytesIO()
    with zipfile.ZipFile(buffer) as whole, zipfile.ZipFile(stripped, "w") as kept:
        for name in whole.namelist():
            if not name.endswith(".debug_pkl"):
                kept.writestr(zipfile.ZipInfo(name), whole.read(name))
    return stripped.getvalue()


def _onnx(network: BiLstm, dimension: int) -> bytes:
    buffer = io.BytesIO()
    axes = {name: {0: "sentences", 1: "width"} for name in (*INPUT_NAMES[:2], OUTPUT_NAME)}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(map(torch.from_numpy, random_batch([5, 3], 7, dimension))),
            buffer,  # type: ignore[arg-type]
            input_names=list(INPUT_NAMES),
            output_names=[OUTPUT_NAME],
            dynamic_axes=axes | {INPUT_NAMES[2]: {0: "sentences"}},
            opset_version=_ONNX_OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def _check_agreement(network: BiLstm, files: dict[str, bytes], dimension: int) -> None:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        scripted = torch.jit.load(io.BytesIO(files[layout.TORCHSCRIPT_FILE]))
    onnx = OnnxEngine(files[layout.ONNX_FILE])
    for lengths, width in (([1], 8), ([9, 16, 2], 16), ([128, 40, 3, 77, 1], 128)):
        batch = random_batch(lengths, width, dimension)
        eager = _run(network, batch)
        for name, found in (
            ("TorchScript", _run(scripted, batch)),
            ("ONNX", onnx.emissions([batch])[0]),
        ):
            if not np.allclose(found, eager, rtol=0, atol=_AGREEMENT):
                raise SetupError(
                    f"The {name} model differs from the trained one by "
                    f"{np.abs(found - eager).max():.2g}, over the limit of {_AGREEMENT}. Nothing "
                    "was written. Use the versions of torch and onnxruntime in requirements.lock."
                )


def random_batch(lengths: list[int], width: int, dimension: int) -> Batch:
    chance = np.random.default_rng(0)
    vectors = unit_length(chance.standard_normal((len(lengths) * width, dimension), np.float32))
    features = chance.integers(2**31, size=(len(lengths), width, FEATURE_COLUMNS), dtype=np.int32)
    features[:, :, 0] %= SHAPE_CLASSES
    shaped = vectors.reshape(len(lengths), width, dimension).astype(np.float16)
    return Batch(shaped, features, np.array(lengths, np.int32)[:, None])


@torch.inference_mode()
def _run(network: torch.nn.Module, batch: Batch) -> Emissions:
    emissions: Emissions = network(*map(torch.from_numpy, batch)).numpy()
    return emissions
