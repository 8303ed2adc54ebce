"""Mentions counted by id, or else by name."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from orthoner._annotators.linking.mentions import identity
from orthoner._ops.top.reading import Mentioned

TOP_FORMAT = 1

_Key = tuple[str, ...]


class Ranked(msgspec.Struct):
    name: str
    label: str
    id: str | None
    mentions: int
    documents: int


class TopReport(msgspec.Struct):
    """`documents` counts all results, and `mentions` all entities with a chosen label."""

    format: int
    documents: int
    mentions: int
    entities: list[Ranked]


class Ranking:
    def __init__(self, labels: Sequence[str]) -> None:
        """Without `labels`, all count."""
        self._labels = {label.casefold() for label in labels}
        self._spellings: Counter[tuple[_Key, str, str, str | None]] = Counter()
        self._documents: Counter[_Key] = Counter()
        self._results = 0
        self._labels_seen: set[str] = set()
        self._is_linked = False

    def add(self, entities: Sequence[Mentioned]) -> None:
        """Those of one result."""
        self._results += 1
        keys = set()
        for each in entities:
            self._labels_seen.add(each.label)
            self._is_linked |= each.name is not None
            if not self._labels or each.label.casefold() in self._labels:
                name = each.name or " ".join(each.text.split())
                keys.add(key := (each.id,) if each.id else _key_of(name, each.label))
                self._spellings[key, name, each.label, each.id] += 1
        self._documents.update(keys)

    def notes(self) -> Iterator[str]:
        if self._labels_seen and not self._spellings:
            yield f"No entity has such a label. These occur: {sorted(self._labels_seen)[:30]}."
        elif self._spellings and not self._is_linked:
            yield "The results have no linked names, so short forms count apart. Tag with --link."

    def report(self, rows: int) -> TopReport:
        """Each entity is shown in its commonest spelling."""
        ranked: dict[_Key, Ranked] = {}
        for (key, name, label, own_id), count in self._spellings.most_common():
            ranked.setdefault(key, Ranked(name, label, own_id, 0, self._documents[key]))
            ranked[key].mentions += count
        best = sorted(
            ranked.values(), key=lambda each: (-each.mentions, -each.documents, each.name)
        )
        return TopReport(TOP_FORMAT, self._results, self._spellings.total(), best[:rows])


def _key_of(name: str, label: str) -> _Key:
    """Case, punctuation and a company's legal form play no part."""
    return label, *(identity(name, label)[0] or [name])
