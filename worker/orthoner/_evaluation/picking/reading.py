"""A source's items as candidates: each as the text that a labeller would see, and tagged."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item, in_batches
from orthoner._evaluation.picking.choice import Candidate
from orthoner._evaluation.picking.tasks import Tool, shown_text
from orthoner._messages.documents import Decoder, DeletionError, Document
from orthoner._pipeline.pipeline import Pipeline
from orthoner._text.plain import Markup


@dataclass
class CandidateReader:
    """`left_out` counts by reason, and `first_fault` tells of the first bad document."""

    pipeline: Pipeline
    decoder: Decoder
    markup: Markup
    tool: Tool
    max_characters: int
    documents: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    first_fault: str = ""

    def read(self, items: Iterable[Item]) -> Iterator[Candidate]:
        numbers = count()
        for batch in in_batches(items):
            shown = [(item, each) for item in batch if (each := self._shown(item))]
            outcomes = self.pipeline.process([document for _, document in shown])
            for (item, document), outcome in zip(shown, outcomes, strict=True):
                if isinstance(outcome, DocumentError):
                    self._note_fault(item, outcome)
                else:
                    yield Candidate(next(numbers), document.text, outcome)

    def _shown(self, item: Item) -> Document | None:
        document = item.decoded(self.decoder)
        if isinstance(document, DeletionError):
            return None
        self.documents += 1
        if isinstance(document, DocumentError):
            self._note_fault(item, document)
        elif not (text := shown_text(document, self.markup, self.tool)):
            self.left_out["empty"] += 1
        elif len(text) > self.max_characters:
            self.left_out["over --max-characters"] += 1
        else:
            return Document(document.id, text, document.lang)
        return None

    def _note_fault(self, item: Item, error: DocumentError) -> None:
        self.left_out[error.code] += 1
        self.first_fault = self.first_fault or f"{item.place}: {error.detail}"
