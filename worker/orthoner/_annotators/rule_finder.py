"""What the annotators share that find entities by the text alone, without tokens or the model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from orthoner._annotators.annotator import place_in_original
from orthoner._messages.results import Entity, Result
from orthoner._text.batch import TextBatch

Match = tuple[int, int, str]  # a start and an end in code points, and a label


class RuleFinder(ABC):
    @abstractmethod
    def matches(self, text: str, lang: str) -> Iterable[Match]:
        """In any order. None is empty."""

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        for index, (text, result) in enumerate(zip(batch.plain_texts, results, strict=True)):
            found = [
                Entity(
                    text=text[start:end],
                    label=label,
                    start=start,
                    end=end,
                    score=1.0,
                    origin="rule",
                )
                for start, end, label in self.matches(text, result["lang"])
            ]
            place_in_original(batch, index, found)
            result["entities"] += found
