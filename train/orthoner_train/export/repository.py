"""Adding a version to a Triton model repository."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from orthoner._base.errors import SetupError
from orthoner._model import folder as layout
from orthoner._model.manifest import Manifest
from orthoner_train.export.triton_config import PLACEHOLDER_VERSION, triton_config
from orthoner_train.export.upgrade import upgrade_versions


def write_version(
    repository: Path, manifest: Manifest, files: Mapping[str, bytes], version: int | None = None
) -> Path:
    """The new folder, which appears whole or not at all. It follows `manifest.version` too."""
    home = repository / manifest.name
    version = version or max([manifest.version, *layout.versions_in(home)]) + 1
    if (home / str(version)).exists():
        raise SetupError(f"{home / str(version)} exists, and versions never change. Use a new one.")
    config = triton_config(manifest)
    if not (home / PLACEHOLDER_VERSION).exists():
        _check_shared_config(home / layout.TRITON_CONFIG_FILE, config)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = msgspec.structs.replace(manifest, version=version, checksums=checksums)
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home, prefix=".export-") as scratch:
        staged = Path(scratch) / str(version)
        staged.mkdir()
        for name, content in {**files, layout.MANIFEST_FILE: manifest.as_json()}.items():
            if not (manifest.shares and name in layout.WORD_FILES):
                (staged / name).write_bytes(content)
        if not (home / layout.TRITON_CONFIG_FILE).exists():
            (home / layout.TRITON_CONFIG_FILE).write_text(config)
        written = Path(shutil.move(staged, home))
    if manifest.encoder == "codes":
        upgrade_versions(home)
    return written


def _check_shared_config(path: Path, wanted: str) -> None:
    """An operator's tuning stays, but the tensors must be the same."""
    if not path.exists():
        return
    try:
        old, new = (text_format.Parse(text, ModelConfig()) for text in (path.read_text(), wanted))
    except text_format.ParseError as error:
        raise SetupError(
            f"{path} is not a Triton config: {error}. Correct or delete it."
        ) from error
    if old.input != new.input or (new.batch_output and old.output != new.output):
        raise SetupError(
            f"This model has other inputs or labels than {path} declares for all its versions. "
            "Give the recipe a new `name`."
        )
