"""`orthoner export`: from a run folder or a finished model to versions in a repository."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from orthoner._base.errors import SetupError, require_extra
from orthoner._model.folder import ModelFolder, find_model
from orthoner._model.manifest import MANIFEST_FORMAT
from orthoner_train.export import transformer
from orthoner_train.export.repository import write_version
from orthoner_train.networks.restoring import weights_in
from orthoner_train.run_folder import Weights, is_run, read_run


def export(source: str | Path, repository: Path, version: int | None = None) -> Iterator[Path]:
    """Gives each version's folder. `source` is a run folder, or a model by its name or folder.

    Of a run's readers, the first holds the word encoder and the others share it.
    """
    if folder := _finished_model(source):
        if folder.manifest.encoder == "transformer" and version is None:
            yield transformer.write_torchscript(folder, repository)  # The version lacks only that.
        else:
            yield _written(weights_in(folder), repository, version)
        return
    shares = ""
    for manifest, files in read_run(Path(source)):
        path = _written(Weights(replace(manifest, shares=shares), files), repository, version)
        shares = shares or f"{manifest.name}:{path.name}"
        yield path


def _finished_model(source: str | Path) -> ModelFolder | None:
    if is_run(Path(source)):
        return None
    try:
        path = find_model(source)
    except SetupError as error:
        raise SetupError(f"{source} holds no finished run, and is no model. {error}") from error
    return ModelFolder.open(path)


def _written(weights: Weights, repository: Path, version: int | None) -> Path:
    require_extra("train", "onnx")
    manifest = replace(weights.manifest, format=MANIFEST_FORMAT)
    own = import_module(f"{__package__}.{manifest.encoder}")
    manifest, files = own.serving_files(manifest, weights.files)
    path = write_version(repository, manifest, files, version)
    if manifest.encoder == "transformer":
        transformer.write_torchscript(ModelFolder.open(path), repository)
    return path
