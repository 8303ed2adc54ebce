import json
import logging
from typing import Annotated

import msgspec
import typer

from orthoner._base.settings import listed
from orthoner._cli import groups, shared
from orthoner._cli.options import Flags
from orthoner._messages.settings import MessageSettings
from orthoner._transport.registry.codecs import decoder_for

log = logging.getLogger(__name__)

_OF_DOCUMENTS = [
    name
    for name in MessageSettings.__struct_fields__
    if not name.startswith(("input_format", "registry_"))
]


def top(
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
    time_field: Annotated[
        str,
        typer.Option(
            help="The copied field that --since and --until go by. Else the input's time."
        ),
    ] = "",
    as_json: shared.AsJson = False,
) -> None:
    """Count the most mentioned entities in results, by linked id or name.

    `orthoner top topic:entities --bootstrap localhost:9092 --label ORG --since 1d`
    """
    from orthoner._base.terminal import show_table
    from orthoner._ops.top.ranking import Ranking
    from orthoner._ops.top.reading import ResultReader

    reader = ResultReader(decoder_for(messages), cut, time_field)
    ranking = Ranking(listed(",".join(label or ())))
    for entities in reader.entities(source, connection):
        ranking.add(entities)
    for note in (*reader.notes(), *ranking.notes()):
        log.warning("%s", note)
    report = ranking.report(rows)
    if as_json:
        print(json.dumps(msgspec.to_builtins(report)))  # In ASCII, so a terminal obeys none of it.
        return
    cells = [
        [each.name, each.label, f"{each.mentions:,}", f"{each.documents:,}", each.id or ""]
        for each in report.entities
    ]
    title = f"{report.mentions:,} mentions in {report.documents:,} documents"
    show_table(title, ["Name", "Label", "Mentions", "Documents", "Id"], cells)
