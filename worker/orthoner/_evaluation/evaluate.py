"""Scoring one predictor on a stream of gold documents."""

from collections.abc import Iterable, Iterator, Sequence

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item, in_batches
from orthoner._evaluation.examples import ExampleKeeper, ShownDocument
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
) -> tuple[Report, list[ShownDocument]]:
    tally, keeper = Tally(), ExampleKeeper()
    for gold, [prediction] in predicted(items, reader, [predictor]):
        errors = tally.add(gold, prediction)
        readings = {"gold": gold.spans, "model": prediction.spans}
        keeper.offer(gold.document, prediction.lang, errors, readings)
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
    return report, keeper.examples()
