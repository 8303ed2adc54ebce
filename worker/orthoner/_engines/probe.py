"""Checks that an engine runs the model that the manifest describes."""

import numpy as np

from orthoner._base.errors import SetupError
from orthoner._engines.engine import Emissions
from orthoner._engines.network import Encoder, Sentences
from orthoner._model.manifest import Manifest

# Wide enough for a GPU's reduced precision. Two trainings differ by whole units.
TOLERANCE = 0.1
INT8_TOLERANCE = 0.75


class ProbeCheck:
    def __init__(self, manifest: Manifest, encode: Encoder, tolerance: float = TOLERANCE) -> None:
        self._encoded = encode(Sentences.of(manifest.probe.words))
        self.batch = self._encoded.codes, self._encoded.lengths
        self._expected, self._tolerance = np.array(manifest.probe.emissions), tolerance
        self._model = f"{manifest.name}:{manifest.version}"

    def judge(self, answer: Emissions, engine: str, remedy: str) -> None:
        """Raises SetupError unless `answer` is the right one to `batch`."""
        found = self._encoded.for_tokens(answer)
        same_shape = found.shape == self._expected.shape
        if not (same_shape and np.allclose(found, self._expected, rtol=0, atol=self._tolerance)):
            raise SetupError(
                f"{engine} does not give the answers that the manifest of {self._model} "
                f"records. {remedy}"
            )
