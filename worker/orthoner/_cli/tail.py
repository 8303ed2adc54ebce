from contextlib import ExitStack, closing
from typing import Annotated

import typer

from orthoner._cli import groups
from orthoner._cli.options import Flags, require
from orthoner._data.sources.source import open_source, topic_in
from orthoner._pipeline.loading import load_pipeline
from orthoner._service.process import exit_on_termination
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import SourceSettings


def tail(
    topic: Annotated[str, typer.Argument(help="A topic of results, documents or dead letters.")],
    model: groups.Pipeline,
    messages: groups.InputMessages,
    cut: Annotated[SourceSettings, Flags(without=["file_format", "encoding", "scheme"])],
    connection: groups.ReadingConnection,
    last: Annotated[
        int, typer.Option(min=0, help="Offsets to go back in each partition, if no range is given.")
    ] = 10,
    follow: Annotated[
        bool, typer.Option(help="Wait for more, unless the range has an end.")
    ] = True,
) -> None:
    """Follow a topic, and show the entities in their text, until Ctrl-C.

    A result's text is fetched from its input topic. A document is tagged here.

    `orthoner tail entities --bootstrap localhost:9092`
    """
    from orthoner._ops.originals import Originals
    from orthoner._ops.tail import Tail

    require(connection, "bootstrap")
    exit_on_termination()
    name, decoder = f"topic:{topic_in(topic) or topic}", decoder_for(messages)
    has_end = bool(cut.until or cut.offsets.partition(":")[2])
    redacts = model.annotators.redaction.is_on
    with ExitStack() as stack:
        source = stack.enter_context(open_source(name, cut, connection, decoder, redacts=redacts))
        view = Tail(
            Originals(stack, connection),
            decoder,
            lambda: stack.enter_context(closing(load_pipeline(model, messages))),
            redacts,
        )
        back = None if cut.since or cut.offsets else last
        for item in source.tail(back, follow and not has_end):
            view.show(item)
