"""The self-contained HTML report. Every value passes through the template's escaping."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from orthoner._base.terminal import printable
from orthoner._evaluation.examples import ShownDocument
from orthoner._evaluation.report import Report
from orthoner._evaluation.tables import Summary

PAGE_FORMAT = 1
# Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ["#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#777777"]


def render_page(
    summary: Summary, reports: Sequence[Report], examples: Sequence[ShownDocument]
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    shown = {p.label for each in examples for pieces in each.readings.values() for p in pieces}
    scored = [label for report in reports for label in report["entity"]["labels"]]
    labels = list(dict.fromkeys([*scored, *sorted(shown - {""})]))
    return environment.get_template("page.html").render(
        format=PAGE_FORMAT,
        summary=summary,
        reports=reports,
        examples=examples,
        colours={label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(labels)},
        choices={
            "lang": sorted({each.lang for each in examples}),
            "kind": sorted({kind for each in examples for kind, _ in each.findings}),
            "label": sorted({label for each in examples for _, label in each.findings}),
        },
    )
