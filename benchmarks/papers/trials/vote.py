"""A vote of several taggers, after Florian et al. (2003)."""

from collections import Counter
from collections.abc import Sequence

from orthoner._data.corpora.labelled import Span


def voted(readings: Sequence[Sequence[Span]]) -> list[Span]:
    """Keeps a place that half the taggers call a name, as most read it. The earliest wins a tie."""
    kept: list[Span] = []
    for span, _ in Counter(span for own in readings for span in own).most_common():
        voters = sum(_overlaps(span, own) for own in readings)
        if 2 * voters >= len(readings) and not _overlaps(span, kept):
            kept.append(span)
    return sorted(kept)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)
