"""Which of a model's labels results carry."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from orthoner._base.arrays import Floats
from orthoner._model.crf import Spans
from orthoner._model.manifest import Manifest

LabelSetName = Literal["coarse", "fine"]
LEFT_OUT = -1


class LabelSet:
    """Both sets come from one decoding, so they agree on every label that they share."""

    def __init__(self, manifest: Manifest, name: LabelSetName, labels: Sequence[str] = ()) -> None:
        """Results carry `labels` if they are given, and else all of that set."""
        renamed = manifest.coarse if name == "coarse" else {}
        shown = [renamed.get(label, label) for label in manifest.labels]
        self.labels = list(labels or dict.fromkeys(filter(None, shown)))
        numbers = {label: number for number, label in enumerate(self.labels)}
        self._numbers = np.array([numbers.get(own, LEFT_OUT) for own in shown])
        self._members = (self._numbers[:, None] == np.arange(len(self.labels))).astype(np.float32)
        self.is_vague = np.isin(self.labels, ["MISC", *manifest.coarse])  # Corpora differ on these.
        self._calibration = manifest.calibration

    def renamed(self, spans: Spans) -> Spans:
        """With calibrated scores, and labels that index `labels` or are LEFT_OUT."""
        scores = self._calibration.apply(spans.scores)
        return spans._replace(labels=self._numbers[spans.labels], scores=scores)

    def summed(self, odds: Floats) -> Floats:
        """From a column for each of the model's labels to one for each of `labels`."""
        sums: Floats = odds @ self._members
        return sums
