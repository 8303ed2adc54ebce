"""An evaluation's report, as `--json` prints it. docs/evaluating.md describes its fields."""

from collections.abc import Callable, Sequence
from typing import Generic, NotRequired, TypedDict, TypeVar

from orthoner._base.errors import SetupError
from orthoner._evaluation.errors import ERROR_KINDS
from orthoner._evaluation.figures import (
    CalibrationReport,
    EntityFigures,
    calibration,
    entity_figures,
)
from orthoner._evaluation.predictions import Join
from orthoner._evaluation.scoring import Figures, figures
from orthoner._evaluation.tally import NO_ENTITY, Cell, Tally

REPORT_SCHEMA = 1

T = TypeVar("T")


class ByLabel(TypedDict, Generic[T]):
    micro: T
    labels: dict[str, T]


class Scores(TypedDict):
    documents: int
    entity: ByLabel[EntityFigures]
    token: ByLabel[Figures]
    token_weighted_f1: float
    errors: ByLabel[dict[str, int]]
    calibration: ByLabel[CalibrationReport]


class Report(Scores):
    schema: int
    model: str
    mode: str
    unscored_labels: list[str]
    skipped: dict[str, int]
    warnings: list[str]
    confusion: dict[str, dict[str, int]]
    languages: dict[str, Scores]
    join: NotRequired[Join]


def scored_labels(tally: Tally, known: Sequence[str], chosen: Sequence[str]) -> list[str]:
    """`chosen`, or else the `known` ones, without MISC if the gold never has it."""
    in_gold = tally.gold_labels()
    if unknown := sorted(set(chosen) - set(known) - in_gold):
        raise SetupError(f"Nothing has the label {unknown[0]!r}. Choose from {list(known)}.")
    labels = list(chosen) or [label for label in known if label != "MISC" or label in in_gold]
    if not in_gold.intersection(labels):
        raise SetupError(
            f"The {tally.documents.total():,} documents have no gold entity with the labels "
            f"{labels}; they have {sorted(in_gold)[:20]}. Check the source, or use --label-map."
        )
    return labels


def build_report(
    tally: Tally,
    labels: Sequence[str],
    model: str,
    mode: str,
    skipped: dict[str, int],
    warnings: list[str],
) -> Report:
    sides = [*labels, NO_ENTITY]
    return Report(
        schema=REPORT_SCHEMA,
        model=model,
        mode=mode,
        **_scores(tally, labels, None),  # type: ignore[typeddict-item]  # mypy misses "join"
        unscored_labels=sorted(tally.gold_labels() - set(labels)),
        skipped=skipped,
        warnings=warnings,
        confusion=_confusion(tally, sides),
        languages={lang: _scores(tally, labels, lang) for lang in sorted(tally.documents)},
    )


def _confusion(tally: Tally, sides: Sequence[str]) -> dict[str, dict[str, int]]:
    """An unscored label counts as no entity, as it does in the scores."""
    matrix = {gold: dict.fromkeys(sides, 0) for gold in sides}
    for pair, count in tally.confusion.items():
        gold, predicted = (label if label in matrix else NO_ENTITY for label in pair)
        matrix[gold][predicted] += count
    matrix[NO_ENTITY][NO_ENTITY] = 0
    return matrix


def _errors(cell: Cell, scored: Sequence[str]) -> dict[str, int]:
    counts = dict.fromkeys(ERROR_KINDS, 0)
    for mismatch, count in cell.mismatches.items():
        if kind := mismatch.kind(scored):
            counts[kind] += count
    return counts


def _scores(tally: Tally, labels: Sequence[str], lang: str | None) -> Scores:
    whole, cells = tally.total(labels, lang), {each: tally.total([each], lang) for each in labels}

    def by_label(measure: Callable[[Cell], T]) -> ByLabel[T]:
        return ByLabel(micro=measure(whole), labels={k: measure(c) for k, c in cells.items()})

    token = by_label(lambda cell: figures(*cell.tokens.tolist()))
    weighted = sum(row["f1"] * row["support"] for row in token["labels"].values())
    return Scores(
        documents=tally.documents[lang] if lang else tally.documents.total(),
        entity=by_label(entity_figures),
        token=token,
        token_weighted_f1=weighted / max(token["micro"]["support"], 1),
        errors=by_label(lambda cell: _errors(cell, labels)),
        calibration=by_label(lambda cell: calibration(cell, with_curve=lang is None)),
    )
