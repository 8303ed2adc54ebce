"""Arguments and output that several commands share."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import orjson
import typer

from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._base.settings import listed
from orthoner._cli.outputs import write_output
from orthoner._language.codes import primary_subtag
from orthoner._model.folder import SMALL_MODEL

if TYPE_CHECKING:
    from orthoner._evaluation.examples import Examples
    from orthoner._evaluation.report import Report
    from orthoner._evaluation.tables import Summary

# For commands whose reports quote the documents.
REDACTION_FLAGS = RedactionSettings.__struct_fields__

SourceName = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A file, `-` for stdin, or topic:NAME.")
]
Labels = Annotated[str, typer.Option(help="Only these, as in PER,LOC,ORG.")]
LabelMapping = Annotated[
    str, typer.Option(help="Rename gold labels, as in CITY=LOC,DATE=O. O drops one.")
]
ScoringMode = Annotated[
    Literal["conlleval", "strict"],
    typer.Option(help="`strict` ignores entities whose tags break the corpus's scheme."),
]
GoldOffsets = Annotated[
    str,
    typer.Option(
        help="How gold spans count: codepoint, utf16, utf8 or grapheme, and with commas "
        "crlf-as-one, lf-as-two, inclusive-end or from-one. Else code points, and checked."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
PageFile = Annotated[Path | None, typer.Option(help="Also write one self-contained HTML page.")]
CreateTopics = Annotated[bool, typer.Option("--create-topics", help="Create missing topics.")]
TopWords = Annotated[int, typer.Option(min=0, help="Use only the first words of the vectors.")]
ModelName = Annotated[
    str,
    typer.Option(
        envvar="ORTHONER_MODEL", help="A name, NAME:VERSION, or folder.", show_default=SMALL_MODEL
    ),
]


def renamings(text: str) -> dict[str, str]:
    pairs = [[side.strip() for side in entry.split("=")] for entry in listed(text)]
    if any(len(pair) != 2 or not all(pair) for pair in pairs):
        raise typer.BadParameter("write OLD=NEW, with commas between.", param_hint="--label-map")
    return dict(pairs)


def language_code(tag: str) -> str:
    with suppress(ValueError):
        if code := primary_subtag(tag):
            return code
    raise typer.BadParameter("give a language, such as en, pt-BR or deu.", param_hint="--lang")


def present(
    summary: "Summary",
    as_json: object | None,
    page: Path | None,
    reports: Sequence["Report"],
    examples: "Examples",
    markdown: bool = False,
) -> None:
    """Prints the summary, or else `as_json`, and writes the HTML report to `page`."""
    from orthoner._base.terminal import console, printable, show_table
    from orthoner._evaluation.markdown import as_markdown

    if as_json is not None:
        for warning in reports[0].get("warnings", ()) if reports else ():
            typer.echo(printable(warning), err=True)
        # JSON leaves these control codes bare, and a terminal would obey them.
        bare = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}
        text = orjson.dumps(as_json).decode().translate(bare)
    elif markdown:
        text = as_markdown(summary)
    else:
        with console.capture() as captured:
            console.print(printable(summary.title), style="bold")
            for note in summary.notes:
                console.print(printable(note))
            for table in summary.tables:
                show_table(table.title, table.columns, table.rows)
        text = captured.get().removesuffix("\n")
    html = ""
    if page is not None:
        from orthoner._evaluation.page import render_page

        html = render_page(summary, reports, examples)
    write_output(page, html.encode(), text)
