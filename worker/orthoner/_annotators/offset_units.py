"""`--offset-unit`."""

from collections.abc import Sequence
from dataclasses import dataclass

from orthoner._messages.results import Result
from orthoner._text.batch import TextBatch
from orthoner._text.offsets import OffsetUnit, convert_offsets


@dataclass(frozen=True)
class OffsetConversion:
    """Needs entities that are sorted and apart."""

    unit: OffsetUnit
    labels = ()

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        for text, result in zip(batch.texts, results, strict=True):
            edges = [edge for each in result["entities"] for edge in (each["start"], each["end"])]
            offsets = convert_offsets(text, edges, self.unit)
            for entity in result["entities"]:
                entity["start"], entity["end"] = next(offsets), next(offsets)
            result["offset_unit"] = self.unit
