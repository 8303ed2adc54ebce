import sys
from contextlib import closing
from typing import Annotated

import typer

from orthoner._cli import groups, shared
from orthoner._cli.options import Flags, require
from orthoner._data.sources.source import open_source, topic_in
from orthoner._messages.settings import MessageSettings
from orthoner._transport.registry.codecs import decoder_for


def publish(
    source: shared.SourceName,
    topic: Annotated[str, typer.Argument(help="Where to put the documents.")],
    messages: Annotated[MessageSettings, Flags(without=["offset_unit", "emit"])],
    cut: groups.Source,
    connection: groups.Connection,
    create_topics: shared.CreateTopics = False,
) -> None:
    """Put documents on a topic, keyed by id: JSON Lines, plain text, CSV, or a corpus with gold.

    A bad line is reported and left out, and gives the exit status 1 at the end. Fields keep their
    names, so the workers need the same `--text-field`.

    `orthoner publish articles.csv documents --bootstrap localhost:9092 --text-field body`
    """
    from orthoner._ops.publish import publish_items
    from orthoner._transport.kafka.topic_writer import Publisher

    require(connection, "bootstrap")
    topic, decoder = topic_in(topic) or topic, decoder_for(messages)
    if topic_in(source) == topic:
        raise typer.BadParameter("it is the source too. Choose another.", param_hint="TOPIC")
    with (
        open_source(source, cut, connection, decoder) as opened,
        closing(Publisher(connection, [topic], create_topics)) as publisher,
    ):
        refused = publish_items(opened.documents(), decoder, publisher, topic)
    if refused:
        sys.exit(f"Error: {refused:,} of the documents were left out, for the reasons above.")
