from typing import Annotated

from orthoner._cli import groups
from orthoner._cli.options import Flags
from orthoner._http.settings import HttpSettings
from orthoner._service.process import set_up_logging
from orthoner._service.settings import MonitoringSettings


def serve(
    settings: Annotated[HttpSettings, Flags()],
    model: groups.Pipeline,
    messages: groups.Messages,
    monitoring: Annotated[
        MonitoringSettings, Flags(without=["http_port", "http_host", "otlp_endpoint"])
    ],
) -> None:
    """Tag documents over HTTP, until SIGTERM.

    `POST /v1/tag` takes a document or an array, and `/` is a page to try it on.

    `orthoner serve --port 8080`
    """
    from orthoner._http.serve import run_server

    set_up_logging("", monitoring.log_format)
    run_server(settings, model, messages, monitoring)
