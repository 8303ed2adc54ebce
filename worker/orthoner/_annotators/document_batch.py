"""The texts that annotators work on, and which of them are one document's."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from orthoner._base.arrays import Floats
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup
from orthoner._text.tokens import Tokens


class DocumentBatch(TextBatch):
    """`owners` numbers each text's document, whose texts are neighbours. Else each is its own."""

    def __init__(
        self,
        texts: Sequence[str],
        given: Sequence[Tokens] = (),
        markup: Markup = "none",
        owners: Sequence[int] = (),
    ) -> None:
        super().__init__(texts, given, markup)
        self.owners = owners or range(len(texts))
        # Each token's chance of lying in each label. Empty unless an annotator has `needs_odds`.
        self.odds: dict[str, Floats] = {}

    @cached_property
    def documents(self) -> list[range]:
        """The indices of each document's texts, and so of their results."""
        sizes = (len(list(own)) for _, own in groupby(self.owners))
        return [range(*edges) for edges in pairwise(accumulate(sizes, initial=0))]
