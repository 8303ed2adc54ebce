"""Finding a model version's folder, and loading the worker's files from it."""

import hashlib
import lzma
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from orthoner._base.bundled import bundled
from orthoner._base.errors import SetupError, require_extra
from orthoner._base.structs import check_format, convert
from orthoner._model.crf import Crf
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import MANIFEST_FORMAT, Base, Manifest
from orthoner._model.vectors.bert_import import Projection
from orthoner._model.vectors.embedder import Alignment
from orthoner._model.vectors.sources import open_table, prepare_table
from orthoner._model.vectors.table import Vectors, VectorTable
from orthoner._model.vectors.unigram_table import UnigramTable

if TYPE_CHECKING:
    from tokenizers import Tokenizer

SMALL_MODEL, LARGE_MODEL, XL_MODEL = "multilingual-small", "multilingual-large", "multilingual-xl"
MANIFEST_FILE = "manifest.json"
TORCHSCRIPT_FILE = "model.pt"
WORDS_FILE = "words.onnx"
ONNX_FILE = "sentences.onnx"
INT8_FILE = "sentences.int8.onnx"
CRF_FILE = "crf.safetensors"
TRITON_CONFIG_FILE = "config.pbtxt"
ALIGNMENT_FILE = "alignment.safetensors"
TABLE_FILE = "table.safetensors"
ENCODER_FILE = "encoder.safetensors"
READER_FILE = "reader.safetensors"
ADAPTER_FILE = "adapter.safetensors"
CHANNELS_FILE = "channels.safetensors"
TOKENIZER_FILE = "tokenizer.json.xz"
WORD_FILES = (TABLE_FILE, ENCODER_FILE, ALIGNMENT_FILE)  # what models on word codes may share


def versions_in(folder: Path) -> list[int]:
    manifests = folder.glob(f"*/{MANIFEST_FILE}")
    return sorted(int(path.parent.name) for path in manifests if path.parent.name.isdecimal())


def find_model(model: str | os.PathLike[str]) -> Path:
    """`model` is a version's folder, or a name or folder with an optional `:VERSION`.

    Names are looked for in `./model_repo`, then among the models that ship with orthoner.
    """
    spec = os.fspath(model) or SMALL_MODEL
    if (Path(spec) / MANIFEST_FILE).is_file():
        return Path(spec)
    name, _, version = spec.rpartition(":")
    if not (name and version.isdecimal()):
        name, version = spec, ""
    others: set[int] = set()
    for folder in (Path(name), Path("model_repo") / name, bundled("model_repo") / name):
        versions = versions_in(folder)
        if versions and (not version or int(version) in versions):
            return folder / str(int(version) if version else versions[-1])
        others.update(versions)
    if name == "multilingual" and version in ("", "1"):
        raise SetupError(
            f"The model multilingual:1 no longer ships with orthoner. Use {SMALL_MODEL}, which is "
            "the default and more accurate. To keep the old one, copy model_repo/multilingual from "
            "release 0.1.0 into ./model_repo."
        )
    if name in (SMALL_MODEL, LARGE_MODEL) and version == "1":
        raise SetupError(
            f"{spec} no longer ships with orthoner. Leave out `:1` for the newest version. To keep "
            f"the old one, copy model_repo/{SMALL_MODEL}/1 and model_repo/{LARGE_MODEL}/1 from "
            "release 0.1.0 to the same places in this folder."
        )
    if others:
        raise SetupError(f"{name} has no version {version}. Choose from {sorted(others)}.")
    raise SetupError(
        f"Found no model {spec!r}. Give '{SMALL_MODEL}', NAME:VERSION, "
        f"or the path of a folder that holds {MANIFEST_FILE}."
    )


@dataclass(frozen=True)
class ModelFolder:
    """Every file is checked against the manifest as it is read. All faults raise SetupError."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | os.PathLike[str]) -> "ModelFolder":
        path = find_model(model)
        origin = path / MANIFEST_FILE
        try:
            values = msgspec.json.decode(origin.read_bytes(), type=dict)
        except (OSError, msgspec.DecodeError) as error:
            raise SetupError(f"Cannot read {origin}: {error}. Copy the model again.") from error
        check_format(values.get("format"), MANIFEST_FORMAT, origin)
        return cls(path, convert(values, Manifest, origin))

    def read(self, name: str) -> bytes:
        path = self._holder_of(name) / name
        try:
            data = path.read_bytes()
        except OSError as error:
            raise SetupError(
                f"Cannot read {path}: {error.strerror}. Copy the model again."
            ) from error
        if hashlib.sha256(data).hexdigest() != self.manifest.checksums.get(name):
            raise SetupError(
                f"{path} is not the file that {MANIFEST_FILE} describes. The files of a version "
                "belong together: copy the whole folder again, or export a new version."
            )
        return data

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return safetensors.numpy.load(self.read(name))

    def crf(self) -> Crf:
        return Crf(**self.arrays(CRF_FILE))

    @property
    def base(self) -> Base:
        if self.manifest.base is None:
            raise SetupError(
                f"{self.path / MANIFEST_FILE} names no `base`. Export the model again."
            )
        return self.manifest.base

    def tokenizer(self) -> "Tokenizer":
        require_extra("xl", "tokenizers")
        from tokenizers import Tokenizer

        return Tokenizer.from_buffer(lzma.decompress(self.read(TOKENIZER_FILE)))

    def lexicon(self) -> Lexicon:
        """A transformer's has its languages, and no table to look words up in."""
        if self.manifest.encoder == "transformer":
            no_tables: dict[str, VectorTable] = {}
            return Lexicon(
                {}, no_tables.__getitem__, self.manifest.languages, {}, self.manifest.aliases
            )
        has_table = any(table.kind == "unigram" for table in self.manifest.tables.values())
        table = UnigramTable.stored(self.arrays(TABLE_FILE)) if has_table else None
        return lexicon_of(self.manifest, self.arrays(ALIGNMENT_FILE), table)

    def _holder_of(self, name: str) -> Path:
        shared = self.manifest.shares
        if not shared or name not in WORD_FILES or (self.path / name).exists():
            return self.path
        beside = self.path.absolute().parent.parent.joinpath(*shared.split(":"))
        try:
            return beside if (beside / name).exists() else find_model(shared)
        except SetupError as error:
            raise SetupError(
                f"{self.manifest.name} uses the word encoder of {shared}, which is not here. "
                f"Copy that model to {beside}."
            ) from error


def lexicon_of(
    manifest: Manifest, arrays: dict[str, Vectors], own_table: VectorTable | None = None
) -> Lexicon:
    """`arrays` are those of ALIGNMENT_FILE. A model with its own table has no other."""
    for code, language in manifest.languages.items():
        table = manifest.tables.get(language.table)
        if table is None or table.fingerprint != language.table_fingerprint:
            raise SetupError(
                f"{manifest.name}:{manifest.version}: the matrix of {code!r} was fitted to other "
                f"vectors than the table {language.table!r}. Restore that table, or train again."
            )
    alignments, projections = unpack_alignment(arrays, manifest)
    # Converted now, so that wrong vectors are refused at start-up and not at some later record.
    for name, table in manifest.tables.items():
        if own_table is None:
            prepare_table(table, projections.get(name))
    return Lexicon(
        manifest.tables,
        lambda name: own_table or open_table(manifest.tables[name], projections.get(name)),
        manifest.languages,
        alignments,
        manifest.aliases,
    )


def pack_alignment(
    alignments: dict[str, Alignment], projections: dict[str, Projection]
) -> dict[str, Vectors]:
    """The arrays of ALIGNMENT_FILE."""
    arrays = {}
    for code, alignment in alignments.items():
        if alignment.centre is not None:
            arrays[f"centre/{code}"] = alignment.centre
        if alignment.matrix is not None:
            arrays[f"matrix/{code}"] = alignment.matrix.astype(np.float16)
    for name, projection in projections.items():
        arrays[f"mean/{name}"], arrays[f"axes/{name}"] = projection.mean, projection.axes
    return {key: np.ascontiguousarray(array) for key, array in arrays.items()}


def unpack_alignment(
    arrays: dict[str, Vectors], manifest: Manifest
) -> tuple[dict[str, Alignment], dict[str, Projection]]:
    wide = {key: array.astype(np.float32) for key, array in arrays.items()}
    alignments = {
        code: Alignment(wide.get(f"centre/{code}"), wide.get(f"matrix/{code}"))
        for code in manifest.languages
    }
    projections = {
        name: Projection(wide[f"mean/{name}"], wide[f"axes/{name}"])
        for name, table in manifest.tables.items()
        if table.kind == "pieces"
    }
    return alignments, projections
