"""How a worker or a server is watched."""

from typing import Annotated

from orthoner._base.settings import Settings, about
from orthoner._service.process import LogFormat


class MonitoringSettings(Settings, frozen=True, kw_only=True):
    """Monitoring"""

    http_port: Annotated[
        int, about("Serve /metrics, /healthz and /readyz here.", ge=0, le=65535)
    ] = 0
    http_host: Annotated[str, about("The address to serve them on.")] = "127.0.0.1"
    stall_timeout: Annotated[
        float, about("/healthz fails after this many seconds without a poll.", gt=0)
    ] = 120.0
    record_timeout: Annotated[
        float,
        about("Seconds of work after which a small record fails. A larger one gets more.", ge=1),
    ] = 5.0
    log_format: Annotated[LogFormat, about("`json` writes an object on each line.")] = "text"
    otlp_endpoint: Annotated[
        str, about("An OpenTelemetry collector's HTTP address, to send spans to.")
    ] = ""
