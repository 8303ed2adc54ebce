import logging
from typing import Annotated

import typer

from orthoner._base.errors import OrthonerError
from orthoner._cli import groups
from orthoner._cli.options import Flags, require
from orthoner._service.process import set_up_logging
from orthoner._service.settings import MonitoringSettings

log = logging.getLogger(__name__)


def worker(
    settings: groups.Worker,
    connection: groups.Connection,
    model: groups.Pipeline,
    messages: groups.Messages,
    output: groups.Output,
    monitoring: Annotated[MonitoringSettings, Flags()],
) -> None:
    """Tag the documents of Kafka topics, until SIGTERM.

    Each flag is also a variable: `--dead-letter` is `ORTHONER_DEAD_LETTER`.

    `orthoner worker --bootstrap localhost:9092 --input documents --output entities
    --dead-letter failed --group ner`
    """
    from orthoner._worker.service import Service

    require(settings, "output", "dead_letter", "group")
    require(connection, "bootstrap")
    if bool(settings.input_topics) == bool(settings.input_pattern):
        raise typer.BadParameter("give one of them.", param_hint="--input or --input-pattern")
    set_up_logging("", monitoring.log_format)
    try:
        Service(settings, connection, model, messages, output, monitoring).run()
    except OrthonerError as error:
        if monitoring.log_format == "text":
            raise
        log.error("%s", error)
        raise typer.Exit(1) from None
