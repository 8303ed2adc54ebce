"""Scoring one predictor on a stream of gold documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item, in_batches
from orthoner._evaluation.errors import mismatches
from orthoner._evaluation.examples import GOLD, ExampleKeeper, Examples, Finding, KeptDocument
from orthoner._evaluation.gold import Gold, GoldReader
from orthoner._evaluation.predictions import Prediction, Predictor, PublishedPredictor
from orthoner._evaluation.report import Report, build_report, scored_labels
from orthoner._evaluation.tally import Tally


def predicted(
    items: Iterable[Item], reader: GoldReader, predictors: Sequence[Predictor]
) -> Iterator[tuple[Gold, list[Prediction]]]:
    """Each document that all predictors could tag. The others go to `reader.skip`."""
    for batch in in_batches(items):
        golds = list(reader.read(batch))
        for gold, *outcomes in zip(
            golds, *(each.predict(golds) for each in predictors), strict=True
        ):
            if errors := [each for each in outcomes if isinstance(each, DocumentError)]:
                reader.skip(gold.item, errors[0].code, errors[0].detail)
            else:
                yield gold, outcomes


def evaluate(
    items: Iterable[Item], reader: GoldReader, predictor: Predictor, labels: Sequence[str] = ()
) -> tuple[Report, Examples]:
    tally, keeper = Tally(), ExampleKeeper()
    documents: Counter[frozenset[str]] = Counter()  # by the labels in which they are wrong
    for gold, [prediction] in predicted(items, reader, [predictor]):
        wrong = tally.add(gold, prediction)
        documents[wrong] += 1
        spans = {GOLD: gold.spans, "model": prediction.spans}
        keeper.offer(gold, prediction.lang, bool(wrong), spans)
    warnings = reader.spans.warnings()
    known = predictor.labels
    if isinstance(predictor, PublishedPredictor):
        # No manifest says what could have been found, so nothing in the gold is excused.
        known = sorted({*known, *tally.gold_labels()})
    scored = scored_labels(tally, known, labels)
    report = build_report(
        tally, scored, predictor.name, reader.mode, dict(reader.skipped), warnings
    )
    if isinstance(predictor, PublishedPredictor):
        report["join"] = predictor.finish()

    def errors_in(document: KeptDocument) -> set[Finding]:
        found = mismatches(document.units[GOLD], document.units["model"])
        return {(kind, each.label) for each in found if (kind := each.kind(scored))}

    with_errors = sum(count for wrong, count in documents.items() if wrong.intersection(scored))
    return report, Examples(keeper, scored, errors_in, with_errors)
