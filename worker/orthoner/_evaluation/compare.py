"""Two models on the same documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NotRequired, TypedDict

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Span
from orthoner._data.sources.item import Item
from orthoner._evaluation.evaluate import predicted
from orthoner._evaluation.examples import GOLD, ExampleKeeper, Examples, Finding, KeptDocument
from orthoner._evaluation.figures import Difference, f1_difference
from orthoner._evaluation.gold import GoldReader
from orthoner._evaluation.predictions import Predictor
from orthoner._evaluation.report import (
    REPORT_SCHEMA,
    ByLabel,
    Report,
    build_report,
    scored_labels,
)
from orthoner._evaluation.tally import Tally

CHANGE_KINDS = ("gained", "lost", "relabelled")
_LISTED_CHANGES = 50
_MAX_DISTINCT_CHANGES = 200_000
_NAME_CHARACTERS = 100


class Change(TypedDict):
    text: str
    label: str
    count: int


class Changes(TypedDict):
    total: int
    most_frequent: list[Change]


class ComparisonReport(TypedDict):
    """Changes and differences lead from the first model, A, to the second, B."""

    schema: int
    models: list[str]
    documents: int
    identical_documents: int
    entity_agreement: float
    changes: dict[str, Changes]
    skipped: dict[str, int]
    reports: NotRequired[list[Report]]
    difference: NotRequired[ByLabel[Difference]]
    difference_by_language: NotRequired[dict[str, Difference]]


class _Agreement:
    def __init__(self) -> None:
        self.documents = self.identical = self.entities = self.shared = 0
        self.totals: Counter[str] = Counter()
        self._named: Counter[tuple[str, str, str]] = Counter()  # kind, text, label

    def add(self, text: str, first: Sequence[Span], second: Sequence[Span]) -> bool:
        """Returns whether they differ."""
        changes = list(_changes(first, second))
        self.documents += 1
        self.identical += not changes
        self.entities += len(first) + len(second)
        self.shared += len(set(first) & set(second))
        for kind, span, label in changes:
            self.totals[kind] += 1
            self._named[kind, text[span.start : span.end][:_NAME_CHARACTERS], label] += 1
        if len(self._named) > _MAX_DISTINCT_CHANGES:
            self._named = Counter(dict(self._named.most_common(_MAX_DISTINCT_CHANGES // 2)))
        return bool(changes)

    def changes(self, kind: str) -> Changes:
        ranked = sorted((-n, key[1], key[2]) for key, n in self._named.items() if key[0] == kind)
        listed = [Change(text=t, label=label, count=-n) for n, t, label in ranked[:_LISTED_CHANGES]]
        return Changes(total=self.totals[kind], most_frequent=listed)


def _changes(first: Sequence[Span], second: Sequence[Span]) -> Iterator[tuple[str, Span, str]]:
    before, after = ({span[:2]: span for span in spans} for spans in (first, second))
    for bounds, span in before.items():
        if bounds not in after:
            yield "lost", span, span.label
        elif after[bounds] != span:
            yield "relabelled", after[bounds], f"{span.label} → {after[bounds].label}"
    yield from (("gained", s, s.label) for bounds, s in after.items() if bounds not in before)


def compare(
    items: Iterable[Item],
    reader: GoldReader,
    models: Sequence[Predictor],
    labels: Sequence[str] = (),
) -> tuple[ComparisonReport, Examples]:
    agreement, keeper, tallies = _Agreement(), ExampleKeeper(), [Tally(), Tally()]
    for gold, predictions in predicted(items, reader, models):
        first, second = (
            [s for s in p.spans if not labels or s.label in labels] for p in predictions
        )
        differs = agreement.add(gold.document.text, first, second)
        readings, lang = {"A": first, "B": second}, predictions[0].lang
        if reader.needs_gold:
            readings = {GOLD: gold.spans} | readings
            for tally, prediction in zip(tallies, predictions, strict=True):
                tally.add(gold, prediction._replace(lang=lang))
        keeper.offer(gold, lang, differs, readings)
    if not agreement.documents:
        raise SetupError("The source holds no document to compare on. Check it, and its range.")
    comparison = ComparisonReport(
        schema=REPORT_SCHEMA,
        models=[model.name for model in models],
        documents=agreement.documents,
        identical_documents=agreement.identical,
        entity_agreement=2 * agreement.shared / agreement.entities if agreement.entities else 1.0,
        changes={kind: agreement.changes(kind) for kind in CHANGE_KINDS},
        skipped=dict(reader.skipped),
    )
    scored = list(labels or reader.labels.known)
    if reader.needs_gold:
        warnings = reader.spans.warnings()
        scored = scored_labels(tallies[0], reader.labels.known, labels)
        _add_scores(comparison, tallies, scored, reader.mode, warnings)
    changed = agreement.documents - agreement.identical
    return comparison, Examples(keeper, scored, _changes_in, changed)


def _changes_in(document: KeptDocument) -> set[Finding]:
    changes = _changes(document.spans["A"], document.spans["B"])
    return {(kind, span.label) for kind, span, _ in changes}


def _add_scores(
    comparison: ComparisonReport,
    tallies: list[Tally],
    labels: list[str],
    mode: str,
    warnings: list[str],
) -> None:
    def difference(chosen: Sequence[str], lang: str | None = None) -> Difference:
        return f1_difference(*(tally.total(chosen, lang) for tally in tallies))

    comparison["reports"] = [
        build_report(tally, labels, name, mode, comparison["skipped"], warnings)
        for tally, name in zip(tallies, comparison["models"], strict=True)
    ]
    comparison["difference"] = ByLabel(
        micro=difference(labels), labels={label: difference([label]) for label in labels}
    )
    languages = sorted(tallies[0].documents)
    comparison["difference_by_language"] = {lang: difference(labels, lang) for lang in languages}
