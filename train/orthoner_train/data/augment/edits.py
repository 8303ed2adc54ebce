"""Changes to an example that keep its spans on their names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from orthoner._data.corpora.labelled import Span
from orthoner_train.data.examples import Example

Name = tuple[str, ...]


def word_labels(example: Example) -> list[str]:
    labels = ["O"] * len(example.words)
    for start, end, label in example.spans:
        labels[start:end] = [label] * (end - start)
    return labels


def regrouped(example: Example, groups: Sequence[Sequence[str]]) -> Example:
    """Each word replaced by its group of words."""
    edges = [0, *accumulate(map(len, groups))]
    spans = [Span(edges[start], edges[end], label) for start, end, label in example.spans]
    return replace(example, words=[w for group in groups for w in group], spans=spans)


def chained(like: Example, *parts: Example | Sequence[str]) -> Example:
    """Examples and plain words, one after another."""
    words: list[str] = []
    spans: list[Span] = []
    for part in parts:
        if isinstance(part, Example):
            spans += (Span(len(words) + a, len(words) + b, label) for a, b, label in part.spans)
        words += part.words if isinstance(part, Example) else part
    return replace(like, words=words, spans=spans)


def named(lang: str, name: Sequence[str], label: str) -> Example:
    return Example(lang, list(name), [Span(0, len(name), label)])
