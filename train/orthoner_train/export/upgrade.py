"""Bringing the versions of one model to the same inputs, as they share their Triton config.

Triton's libtorch backend refuses a TorchScript that takes other inputs than the config names. Those
exported before format 3 take no sizes of requests, so they must be wrapped to stand beside others.
"""

import hashlib
import logging
from pathlib import Path

import msgspec

from orthoner._base.errors import require_extra
from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import MANIFEST_FORMAT
from orthoner_train.export.triton_config import REQUEST_SIZES, code_width, takes_request_sizes

log = logging.getLogger(__name__)


def upgrade_versions(home: Path) -> None:
    """If a version in `home` or their config has the sizes of requests, all get them."""
    folders = [ModelFolder.open(home / str(version)) for version in layout.versions_in(home)]
    older = [each for each in folders if not takes_request_sizes(each.manifest)]
    config = home / layout.TRITON_CONFIG_FILE
    is_declared = "batch_input" in config.read_text()
    if len(older) == len(folders) and not is_declared:
        return
    for folder in older:
        _upgrade(folder)
    if not is_declared:
        config.write_text(f"{config.read_text()}\n{REQUEST_SIZES}\n")


def _upgrade(folder: ModelFolder) -> None:
    """Its weights and results stay as they are."""
    require_extra("triton-server", "torch")
    from orthoner_train.export import checks
    from orthoner_train.export.ragged import RequestBounds

    manifest = folder.manifest
    reader = checks.loaded(folder.read(layout.TORCHSCRIPT_FILE))
    script = checks.scripted(RequestBounds(reader, code_width(manifest)))
    checksums = manifest.checksums | {layout.TORCHSCRIPT_FILE: hashlib.sha256(script).hexdigest()}
    manifest = msgspec.structs.replace(manifest, format=MANIFEST_FORMAT, checksums=checksums)
    files = {layout.TORCHSCRIPT_FILE: script, layout.MANIFEST_FILE: manifest.as_json()}
    for name, content in files.items():
        (folder.path / f"{name}.new").write_bytes(content)
    for name in files:
        (folder.path / f"{name}.new").replace(folder.path / name)
    log.info("Upgraded the TorchScript in %s, which gives the same results.", folder.path)
