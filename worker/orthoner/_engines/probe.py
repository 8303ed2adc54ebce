"""Checks that an engine runs the model that the manifest describes."""

from collections.abc import Sequence

import numpy as np

from orthoner._engines.batching import BUCKETS
from orthoner._engines.engine import Batch, Emissions
from orthoner._errors import SetupError
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT, Manifest

# Wide enough for a GPU's reduced precision. Two trainings differ by whole units.
_TOLERANCE = 0.1


def probe_batch(words: Sequence[str], lexicon: Lexicon) -> Batch:
    padding = ((0, int(BUCKETS[np.searchsorted(BUCKETS, len(words))]) - len(words)), (0, 0))
    vectors, features = lexicon.embedder(PIVOT).embed(words)
    lengths = np.array([[len(words)]], np.int32)
    return Batch(np.pad(vectors, padding)[None], np.pad(features, padding)[None], lengths)


class ProbeCheck:
    def __init__(self, manifest: Manifest, lexicon: Lexicon) -> None:
        self.batch = probe_batch(manifest.probe.words, lexicon)
        self._expected = np.array(manifest.probe.emissions)
        self._model = f"{manifest.name}:{manifest.version}"

    def judge(self, emissions: Emissions, engine: str, remedy: str) -> None:
        """Raises SetupError unless `emissions` are the right answer to `batch`."""
        found = emissions[0, : len(self._expected)]
        same_shape = found.shape == self._expected.shape
        if not (same_shape and np.allclose(found, self._expected, rtol=0, atol=_TOLERANCE)):
            raise SetupError(
                f"{engine} does not give the answers that the manifest of {self._model} "
                f"records. {remedy}"
            )
