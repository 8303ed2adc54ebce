"""A ranking for a terminal, and as CSV."""

import csv
import io
import re
from itertools import groupby, islice

from orthoner._base.terminal import console, printable, show_table
from orthoner._ops.top.ranking import Ranked, TopReport

_SHOWN_FORMS = 8
# A spreadsheet runs a cell that begins so. Where it splits at semicolons, a cell begins there too.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠])')


def show(report: TopReport, by: str) -> None:
    title = f"{report.mentions:,} mentions in {report.documents:,} documents"
    if by or not report.entities:
        console.print(f"\n{title}", style="bold")
    for group, own in groupby(report.entities, lambda each: each.group):
        entities = list(own)
        cells = [
            [each.name, each.label, f"{each.mentions:,}", f"{each.documents:,}", each.id or ""]
            for each in entities
        ]
        heading = f"{by}: {group or 'none'}" if by else title
        show_table(heading, ["Name", "Label", "Mentions", "Documents", "Id"], cells)
    for each in {(e.name, e.label, e.id): e for e in report.entities if e.forms}.values():
        console.print(f"\n{printable(each.name)}", style="bold")
        console.print(printable(f"  Forms: {_forms_text(each, _SHOWN_FORMS)}"))
        console.print(printable(f"  Documents: {_samples_text(each)}"))


def as_csv(report: TopReport, by: str, with_forms: bool) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = ["name", "label", "id", "mentions", "documents", *["forms", "samples"] * with_forms]
    writer.writerow([_cell(by), *columns] if by else columns)
    for each in report.entities:
        cells = [each.name, each.label, each.id or "", str(each.mentions), str(each.documents)]
        if with_forms:
            cells += _forms_text(each), _samples_text(each)
        writer.writerow(map(_cell, [each.group or "", *cells] if by else cells))
    return text.getvalue()


def _forms_text(ranked: Ranked, most: int = 100) -> str:
    forms = ranked.forms or {}
    shown = ", ".join(f"{text} ({count:,})" for text, count in islice(forms.items(), most))
    return f"{shown} and {len(forms) - most:,} more" if len(forms) > most else shown


def _samples_text(ranked: Ranked) -> str:
    return ", ".join(map(str, ranked.samples or ()))


def _cell(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))
