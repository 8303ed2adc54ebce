import gc
import sys
from contextlib import closing
from typing import Annotated

import typer

from orthoner._base.errors import DocumentError
from orthoner._cli import groups
from orthoner._cli.outputs import check_not_input
from orthoner._cli.shared import SourceName
from orthoner._data.sources.item import in_batches
from orthoner._data.sources.source import open_source
from orthoner._ops.outcomes import line_format, tag_items
from orthoner._pipeline.loading import load_pipeline
from orthoner._transport.registry.codecs import decoder_for


def tag(
    ctx: typer.Context,
    source: SourceName,
    model: groups.Pipeline,
    messages: groups.Messages,
    cut: groups.UnscoredSource,
    connection: groups.ReadingConnection,
    pretty: Annotated[
        bool, typer.Option("--pretty", help="Show the entities in their text, not JSON.")
    ] = False,
) -> None:
    """Tag documents, and print one JSON result for each, in order.

    A bad line gives `{"id", "error", "detail"}`, and the exit status 1 at the end.
    With --emit record it prints the records, and CSV and plain text keep their form.

    `echo '{"text": "It is raining in Lisbon."}' | orthoner tag -`
    """
    if pretty:
        from orthoner._ops.highlighting import show_outcome
    check_not_input(ctx, "", ["-"])
    decoder, failures, written = decoder_for(messages), 0, 0
    with (
        closing(load_pipeline(model, messages)) as pipeline,
        open_source(source, cut, connection, decoder, redacts=pipeline.redacts) as opened,
    ):
        pipeline.check_engine()
        line = line_format(opened, decoder)
        gc.freeze()  # A full collection would walk every module.
        for items in in_batches(opened.documents(shows_progress=not sys.stdout.isatty())):
            for tagged in tag_items(pipeline, decoder, items):
                failures += isinstance(tagged.outcome, DocumentError)
                if pretty:
                    show_outcome(tagged.document, tagged.outcome)
                else:
                    written += sys.stdout.buffer.write(line(tagged, not written))
            sys.stdout.buffer.flush()
    if failures:
        sys.exit(f"Error: {failures:,} of the documents could not be tagged. Their lines say why.")
