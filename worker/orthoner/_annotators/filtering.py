"""`--keep-labels` and `--min-score`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from orthoner._annotators.lists.entries import SUPPRESS
from orthoner._messages.results import Entity, Result
from orthoner._text.batch import TextBatch


@dataclass(frozen=True)
class Filter:
    """An empty `kept_labels` keeps all. A suppressed name stays, as it has yet to hide others."""

    kept_labels: Collection[str] = ()
    min_score: float = 0.0
    labels = ()

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        for result in results:
            result["entities"] = list(filter(self._is_kept, result["entities"]))

    def _is_kept(self, entity: Entity) -> bool:
        label = entity["label"]
        is_wanted = not self.kept_labels or label in self.kept_labels or label == SUPPRESS
        return is_wanted and entity["score"] >= self.min_score
