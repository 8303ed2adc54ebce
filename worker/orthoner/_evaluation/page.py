"""The self-contained HTML report. Users' text is escaped by the template, or is data in JSON."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import jinja2
import orjson

from orthoner._base.terminal import printable
from orthoner._evaluation.examples import Examples
from orthoner._evaluation.report import Report
from orthoner._evaluation.tables import Summary
from orthoner._http.page import page_file

PAGE_FORMAT = 1
# Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ["#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#777777"]
_FOLDER = Path(__file__).parent


def render_page(summary: Summary, reports: Sequence[Report], examples: Examples) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    colours = {label: _COLOURS[n % len(_COLOURS)] for n, label in enumerate(examples.scored)}
    data = {
        "documents": [orjson.Fragment(orjson.dumps(each).decode()) for each in examples],
        "withFindings": examples.with_findings,
        "colours": list(colours.items()),
    }
    script = page_file("marks.js") + (_FOLDER / "page.js").read_text("utf-8")
    return environment.get_template("page.html").render(
        format=PAGE_FORMAT,
        summary=summary,
        reports=reports,
        colours=colours,
        data=orjson.dumps(data).decode().replace("<", "\\u003c"),  # Or it could end its element.
        style=page_file("marks.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
