"""The kinds of error. Which kind a span has depends on the labels that are scored."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from orthoner._data.corpora.labelled import Span, touched_tokens

ERROR_KINDS = ("missed", "spurious", "boundary", "label")


class Mismatch(NamedTuple):
    """A gold or predicted span that the other side lacks, and what that side has in its place.

    The scored labels are known only when all gold has been read, so its kind is told then.
    """

    label: str
    is_gold: bool
    at_same_bounds: str | None
    overlapping: frozenset[str]

    def kind(self, scored: Collection[str]) -> str | None:
        """An unscored label counts as no entity. A wrong guess at a gold span counts as the gold
        span's error, so it has no kind of its own.
        """
        if self.label not in scored:
            return None
        if self.overlapping.isdisjoint(scored):
            return "missed" if self.is_gold else "spurious"
        if self.is_gold:
            return "label" if self.at_same_bounds in scored else "boundary"
        return None


def mismatches(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[Mismatch]:
    """Both are in the order of the text."""
    for spans, others, is_gold in ((gold, predicted, True), (predicted, gold, False)):
        starts, ends = [each.start for each in others], [each.end for each in others]
        matched, labels = set(others), {each[:2]: each.label for each in others}
        for span in spans:
            if span not in matched:
                first, end, _ = touched_tokens(span, starts, ends)
                overlapping = frozenset(each.label for each in others[first:end])
                yield Mismatch(span.label, is_gold, labels.get(span[:2]), overlapping)
