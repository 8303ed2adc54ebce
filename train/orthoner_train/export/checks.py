"""Scripts a network, and checks that each exported form answers as the network does."""

import io
import logging
import warnings
import zipfile

import msgspec
import numpy as np
import torch

from orthoner._base.errors import SetupError
from orthoner._engines.engine import Emissions
from orthoner._engines.probe import INT8_TOLERANCE
from orthoner._model.folder import INT8_FILE
from orthoner._model.manifest import Manifest, Probe

log = logging.getLogger(__name__)

PROBE_WORDS = ["Ada", "Lovelace", "left", "the", "Bank", "of", "England", "for", "Zürich", "."]
_AGREEMENT = 1e-3


def scripted(network: torch.nn.Module) -> bytes:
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


def loaded(script: bytes) -> torch.nn.Module:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        network: torch.nn.Module = torch.jit.load(io.BytesIO(script), "cpu")
    return network


def check_agreement(kind: str, found: Emissions, expected: Emissions) -> None:
    if not np.allclose(found, expected, rtol=0, atol=_AGREEMENT):
        raise SetupError(
            f"The {kind} model differs from the trained one by "
            f"{np.abs(found - expected).max():.2g}, over the limit of {_AGREEMENT}. Nothing "
            "was written. Use the versions of torch and onnxruntime in requirements.lock."
        )


def int8_if_sound(graph: bytes, found: Emissions, expected: Emissions) -> dict[str, bytes]:
    if (error := np.abs(found - expected).max()) > INT8_TOLERANCE / 1.5:
        log.warning("The int8 copy is off by %.2g and is left out. float32 will serve.", error)
        return {}
    return {INT8_FILE: graph}


def with_probe(manifest: Manifest, emissions: Emissions) -> Manifest:
    probe = Probe(words=PROBE_WORDS, emissions=emissions.astype(float).round(4).tolist())
    return msgspec.structs.replace(manifest, probe=probe)
