import typer

from orthoner._cli.options import require_bootstrap, with_settings
from orthoner._settings import ConnectionSettings, MessageSettings, ModelSettings, WorkerSettings


@with_settings()
def worker(
    settings: WorkerSettings,
    connection: ConnectionSettings,
    model: ModelSettings,
    messages: MessageSettings,
) -> None:
    """Tag the documents of Kafka topics, until SIGTERM.

    Each flag is also a variable: `--dead-letter` is `ORTHONER_DEAD_LETTER`.

    `orthoner worker --bootstrap localhost:9092 --input documents --output entities
    --dead-letter failed --group ner`
    """
    from orthoner._stream.service import Service

    require_bootstrap(connection)
    if bool(settings.input_topics) == bool(settings.input_pattern):
        raise typer.BadParameter("give one of them.", param_hint="--input or --input-pattern")
    Service(settings, connection, model, messages).run()
