import json
import logging
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from orthoner._base.errors import SetupError
from orthoner._base.settings import listed
from orthoner._cli import groups, shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_output_file
from orthoner._messages.settings import MessageSettings
from orthoner._transport.registry.codecs import decoder_for

log = logging.getLogger(__name__)

_OF_DOCUMENTS = [
    name
    for name in MessageSettings.__struct_fields__
    if not name.startswith(("input_format", "registry_"))
]


def top(
    ctx: typer.Context,
    source: Annotated[
        str,
        typer.Argument(metavar="RESULTS", help="A file of results, `-` for stdin, or topic:NAME."),
    ],
    messages: Annotated[MessageSettings, Flags(without=_OF_DOCUMENTS)],
    cut: groups.UnscoredSource,
    connection: groups.ReadingConnection,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Only these. Repeat it, or use commas."),
    ] = None,
    rows: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many to show.")] = 20,
    rank_by: Annotated[
        Literal["mentions", "documents"], typer.Option(help="What puts a name first.")
    ] = "mentions",
    by: Annotated[
        str,
        typer.Option(help="Rank within each hour, day, week, month, year, lang or copied field."),
    ] = "",
    time_field: Annotated[
        str, typer.Option(help="The copied field with a document's time. Else the input's time.")
    ] = "",
    merge: Annotated[
        bool, typer.Option(help="Count a name's inflections, transliterations and parts as one.")
    ] = True,
    forms: Annotated[
        bool, typer.Option("--forms", help="Show the forms and some documents behind each row.")
    ] = False,
    as_json: shared.AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML file with a chart of the names over time.")
    ] = None,
) -> None:
    """Count the most mentioned entities in results, with one row for each name.

    `orthoner top topic:entities --bootstrap localhost:9092 --label ORG --since 1d`
    """
    from orthoner._ops.top import tables
    from orthoner._ops.top.counts import Counts
    from orthoner._ops.top.page import render_page
    from orthoner._ops.top.ranking import Ranking
    from orthoner._ops.top.reading import ResultReader

    if as_json and as_csv:
        raise SetupError("Give either --json or --csv.")
    check_output_file(ctx, "report")
    by = "lang" if by == "language" else by
    reader = ResultReader(decoder_for(messages), cut, time_field, by)
    counts = Counts()
    for result in reader.results(source, connection):
        counts.add(result)
    ranking = Ranking(counts, listed(",".join(label or ())), rank_by, merge)
    for note in (*reader.notes(), *ranking.notes()):
        log.warning("%s", note)
    if report:
        report.write_text(render_page(ranking, rows, by), "utf-8")
    ranked = ranking.report(rows, bool(by), forms)
    if as_json:
        print(json.dumps(msgspec.to_builtins(ranked)))  # In ASCII, so a terminal obeys none of it.
    elif as_csv:
        typer.echo(tables.as_csv(ranked, by, forms).encode(), nl=False)
    else:
        tables.show(ranked, by)
