"""The texts that annotators work on, and which of them are one document's."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from orthoner._base.arrays import Floats
from orthoner._messages.records import Passage
from orthoner._model.crf import Spans
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup, Reading
from orthoner._text.tokens import Tokens


class DocumentBatch(TextBatch):
    """`owners` numbers each text's document, whose texts are neighbours. Else each is its own.

    `passages` say where in its record each text stands. Else all are documents' own texts.
    """

    def __init__(
        self,
        texts: Sequence[str],
        given: Sequence[Tokens] = (),
        markup: Markup = "none",
        owners: Sequence[int] = (),
        passages: Sequence[Passage] = (),
        readings: Mapping[int, Reading] | None = None,
    ) -> None:
        super().__init__(texts, given, markup, readings)
        self.owners = owners or range(len(texts))
        self.passages = passages or [Passage(text) for text in texts]
        # Each token's chance of lying in each label. Empty unless the pipeline redacts.
        self.odds: dict[str, Floats] = {}
        self.spans: dict[str, Spans] = {}  # the model's, in tokens, for the labels of `odds`

    @cached_property
    def cues(self) -> list[str]:
        """The name of each text's member, or "" for none."""
        return [each.member for each in self.passages]

    @cached_property
    def documents(self) -> list[range]:
        """The indices of each document's texts, and so of their results."""
        sizes = (len(list(own)) for _, own in groupby(self.owners))
        return [range(*edges) for edges in pairwise(accumulate(sizes, initial=0))]
