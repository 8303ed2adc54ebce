"""What `train` leaves for `export`: `trained.json`, and each model's weights."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import safetensors.numpy

from orthoner._base.errors import SetupError
from orthoner._base.structs import check_format, convert
from orthoner._model import folder as layout
from orthoner._model.manifest import Manifest
from orthoner._model.word_inputs import Arrays

RUN_FORMAT = 3
SUMMARY_FILE = "trained.json"
NETWORK_FILE = "weights.safetensors"
# By the encoder's kind.
WEIGHT_FILES = {
    "vectors": (NETWORK_FILE, layout.ALIGNMENT_FILE),
    "codes": (*layout.WORD_FILES, layout.READER_FILE, layout.CRF_FILE),
    "transformer": (layout.ADAPTER_FILE, layout.READER_FILE, layout.CRF_FILE),
}


class Weights(NamedTuple):
    """A trained model: its manifest, and the bytes of its WEIGHT_FILES."""

    manifest: Manifest
    files: Mapping[str, bytes]

    @classmethod
    def of(cls, manifest: Manifest, arrays: Mapping[str, Arrays]) -> "Weights":
        return cls(manifest, {n: safetensors.numpy.save(dict(own)) for n, own in arrays.items()})

    def arrays(self, name: str) -> Arrays:
        return safetensors.numpy.load(self.files[name])


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """Export adds each manifest's version, probe and checksums."""

    format: int = RUN_FORMAT
    f1: dict[str, float]  # on what was held out
    manifests: list[Manifest]


def write_run(run: Path, models: list[Weights], f1: dict[str, float]) -> None:
    """The models differ in their readers only."""
    # The summary marks a whole run, so it goes first and comes back last.
    (run / SUMMARY_FILE).unlink(missing_ok=True)
    for manifest, files in models:
        for name, content in files.items():
            (run / _stored_as(name, manifest.name)).write_bytes(content)
    summary = Summary(f1=f1, manifests=[each.manifest for each in models])
    (run / SUMMARY_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(summary)))


def is_run(path: Path) -> bool:
    """Whether it holds a finished run, and no model."""
    return (path / SUMMARY_FILE).exists() and not (path / layout.MANIFEST_FILE).exists()


def read_run(run: Path) -> list[Weights]:
    try:
        return list(_models_in(run))
    except (OSError, msgspec.DecodeError) as error:
        raise SetupError(
            f"{run} holds no finished run ({error}). Give the folder that `orthoner train` printed."
        ) from error


def _models_in(run: Path) -> Iterator[Weights]:
    values = msgspec.json.decode((run / SUMMARY_FILE).read_bytes(), type=dict)
    check_format(values.get("format"), RUN_FORMAT, run)
    if values["format"] == 1:
        values["manifests"] = [values.get("manifest")]
    for manifest in convert(values, Summary, run / SUMMARY_FILE).manifests:
        paths = {n: run / _stored_as(n, manifest.name) for n in WEIGHT_FILES[manifest.encoder]}
        for path in paths.values():
            _check_whole(path)
        yield Weights(manifest, {name: path.read_bytes() for name, path in paths.items()})


def _check_whole(path: Path) -> None:
    try:
        safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise OSError(f"{path.name}: {error}") from error


def _stored_as(file: str, model: str) -> str:
    return f"{model}.{file}" if file == layout.READER_FILE else file
