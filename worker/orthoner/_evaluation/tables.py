"""Reports as headed tables of text, which the terminal and the page both show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orthoner._evaluation.compare import ComparisonReport
from orthoner._evaluation.errors import ERROR_KINDS
from orthoner._evaluation.figures import (
    MIN_DOCUMENTS,
    MIN_ENTITIES,
    Difference,
    EntityFigures,
)
from orthoner._evaluation.gates import Gate
from orthoner._evaluation.report import Report, Scores
from orthoner._evaluation.scopes import ScoredRun

_ALL = "micro"
_SCORE_COLUMNS = ["precision", "recall", "F1", "95% interval", "support", "token F1"]
_SHOWN_CHANGES = 15
_TOO_FEW = "too few"
_MEASURES = {"f1": "least F1", "drop": "largest drop in F1", "changed": "largest share changed"}


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Summary:
    title: str
    notes: list[str]
    tables: list[Table]


def summarise_report(report: Report) -> Summary:
    labels = [*report["entity"]["labels"], None]
    notes = [f"{report['documents']:,} documents, scored in {report['mode']} mode."]
    if report["unscored_labels"]:
        notes.append(f"In the gold but not scored: {', '.join(report['unscored_labels'])}.")
    if join := report.get("join"):
        notes.append(f"Joined by id: {_counts(join)}. A missing result finds nothing.")
    tables = [
        Table(
            "Scores", ["label", *_SCORE_COLUMNS], [[k or _ALL, *_scores(report, k)] for k in labels]
        ),
        Table(
            "Errors and calibration",
            ["label", *ERROR_KINDS, "calibration error", "best threshold", "F1 there"],
            [[label or _ALL, *_errors(report, label)] for label in labels],
        ),
    ]
    if len(report["languages"]) > 1:
        rows = [
            [lang, f"{scores['documents']:,}", *_scores(scores, None)]
            for lang, scores in _largest_first(report)
        ]
        tables.append(Table("Languages", ["language", "documents", *_SCORE_COLUMNS], rows))
    notes += _skipped(report["skipped"]) + _cautions(report, tables)
    return Summary(report["model"], notes, tables)


def summarise_comparison(comparison: ComparisonReport) -> Summary:
    documents, identical = comparison["documents"], comparison["identical_documents"]
    notes = [
        f"The models agree on {identical:,} of {documents:,} documents "
        f"({identical / documents:.1%}), and on {comparison['entity_agreement']:.1%} of entities."
    ]
    tables = []
    if "difference" in comparison:
        notes.insert(
            0, _verdict(comparison["difference"]["micro"], comparison["reports"][0]["mode"])
        )
        tables += _difference_tables(comparison)
        notes += _cautions(comparison["reports"][0], tables)
    for kind, changes in comparison["changes"].items():
        shown = changes["most_frequent"][:_SHOWN_CHANGES]
        rows = [[each["text"], each["label"], f"{each['count']:,}"] for each in shown]
        title = f"{kind.capitalize()} by B: {changes['total']:,}"
        tables.append(Table(title, ["entity", "label", "times"], rows))
    title = "A: {}, B: {}".format(*comparison["models"])
    return Summary(title, notes + _skipped(comparison["skipped"]), tables)


def with_gates(summary: Summary, gates: Sequence[Gate]) -> Summary:
    """The verdict and the failures come first."""
    if not gates:
        return summary
    failed = sum(not gate["passed"] for gate in gates)
    verdict = f"Failed {failed:,} of" if failed else "Passed all"
    rows = [
        [
            "passed" if gate["passed"] else "FAILED",
            _MEASURES[gate["measure"]],
            gate["scope"],
            f"{gate['limit']:.4f}",
            "no gold" if gate["value"] is None else f"{gate['value']:.4f}",
        ]
        for gate in sorted(gates, key=lambda gate: gate["passed"])
    ]
    table = Table("Gates", ["result", "gate", "for", "limit", "found"], rows)
    note = f"{verdict} {len(gates):,} gates."
    if len(gates) == 1:
        note = "Failed the gate." if failed else "Passed the gate."
    return Summary(summary.title, [note, *summary.notes], [table, *summary.tables])


def with_baseline(summary: Summary, before: ScoredRun, after: ScoredRun) -> Summary:
    old, new = before.scores(), after.scores()
    rows = [
        [scope.name, f"{old[scope].f1:.3f}", f"{s.f1:.3f}", f"{s.f1 - old[scope].f1:+.3f}"]
        for scope, s in new.items()
        if scope in old and not all(scope)
    ]
    table = Table(f"Against the baseline, {before.model}", ["F1", "before", "now", "change"], rows)
    return Summary(summary.title, summary.notes, [table, *summary.tables])


def _cautions(report: Report, tables: list[Table]) -> list[str]:
    too_few = (
        "Where there are too few entities to trust a score, it has no interval. That takes "
        f"{MIN_ENTITIES} gold entities in {MIN_DOCUMENTS} documents."
    )
    has_too_few = any(_TOO_FEW in row for table in tables for row in table.rows)
    return report["warnings"] + [too_few] * has_too_few


def _verdict(difference: Difference, mode: str) -> str:
    gap = f"{difference['f1']:+.3f} F1 in {mode} mode, p = {difference['p_value']:.3f}"
    if not difference["significant"]:
        return f"The difference is not significant: {gap}."
    return f"B is significantly {'better' if difference['f1'] > 0 else 'worse'} than A: {gap}."


def _difference_tables(comparison: ComparisonReport) -> list[Table]:
    def row(name: str, sides: list[Scores], label: str | None, difference: Difference) -> list[str]:
        return [
            name,
            *(_scores(side, label)[2] for side in sides),
            f"{difference['f1']:+.3f}",
            _TOO_FEW
            if _entity(sides[0], label)["too_few"]
            else "{:+.3f} to {:+.3f}".format(*difference["interval"]),
            f"{difference['p_value']:.3f}",
        ]

    reports, overall = comparison["reports"], comparison["difference"]
    columns = ["F1 of A", "F1 of B", "B - A", "95% interval", "p"]
    by_label = [row(k, [*reports], k, each) for k, each in overall["labels"].items()]
    tables = [
        Table(
            "Scores",
            ["label", *columns],
            [*by_label, row(_ALL, [*reports], None, overall["micro"])],
        )
    ]
    by_language = [
        row(
            lang,
            [r["languages"][lang] for r in reports],
            None,
            comparison["difference_by_language"][lang],
        )
        for lang, _ in _largest_first(reports[0])
    ]
    return tables + [Table("Languages", ["language", *columns], by_language)] * (
        len(by_language) > 1
    )


def _largest_first(report: Report) -> list[tuple[str, Scores]]:
    return sorted(report["languages"].items(), key=lambda pair: -pair[1]["documents"])


def _entity(scores: Scores, label: str | None) -> EntityFigures:
    return scores["entity"]["labels"][label] if label else scores["entity"]["micro"]


def _scores(scores: Scores, label: str | None) -> list[str]:
    entity = _entity(scores, label)
    token = scores["token"]["labels"][label] if label else scores["token"]["micro"]
    return [
        *(f"{share:.3f}" for share in (entity["precision"], entity["recall"], entity["f1"])),
        _TOO_FEW if entity["too_few"] else "{:.3f}-{:.3f}".format(*entity["f1_interval"]),
        f"{entity['support']:,}",
        f"{token['f1']:.3f}",
    ]


def _errors(scores: Scores, label: str | None) -> list[str]:
    errors = scores["errors"]["labels"][label] if label else scores["errors"]["micro"]
    fit = scores["calibration"]["labels"][label] if label else scores["calibration"]["micro"]
    return [
        *(f"{errors[kind]:,}" for kind in ERROR_KINDS),
        f"{fit['expected_error']:.3f}",
        f"{fit['best_threshold']:.2f}",
        f"{fit['f1_at_best_threshold']:.3f}",
    ]


def _counts(counts: Mapping[str, object]) -> str:
    return ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in counts.items())


def _skipped(skipped: Mapping[str, int]) -> list[str]:
    return [f"Skipped: {_counts(skipped)}."] if skipped else []
