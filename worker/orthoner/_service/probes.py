"""The HTTP routes /metrics, /healthz and /readyz."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router

from orthoner._service.listener import Listener
from orthoner._service.metrics import WorkerCollector
from orthoner._service.settings import MonitoringSettings
from orthoner._service.snapshot import Snapshot

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Snapshots = Callable[[], Sequence[Snapshot]]  # one for each process


def answer(
    path: str, snapshots: Snapshots, stall_seconds: float, metrics: Collector | None = None
) -> tuple[HTTPStatus, bytes]:
    """`metrics` are a worker's, unless others are given."""
    if path == "/metrics":
        registry = CollectorRegistry()
        registry.register(metrics or WorkerCollector(snapshots))
        ProcessCollector(registry=registry)
        return HTTPStatus.OK, generate_latest(registry)
    faults = []
    for index, each in enumerate(snapshots()):
        if not each.is_live(stall_seconds):
            faults.append(f"Worker {index} has not polled for {stall_seconds:g} s.\n")
        elif path == "/readyz" and (needs := each.waits_for()):
            faults.append(f"Worker {index} waits for {needs[0]}.\n")
    if faults:
        return HTTPStatus.SERVICE_UNAVAILABLE, "".join(faults).encode()
    return HTTPStatus.OK, b"ok\n"


def monitoring_routes(
    snapshots: Snapshots, stall_seconds: float, metrics: Collector | None = None
) -> list[Route]:
    async def respond(request: Request) -> Response:
        return _text(*answer(request.scope["path"], snapshots, stall_seconds, metrics))

    return [Route(path, respond) for path in ("/metrics", "/healthz", "/readyz")]


def serving(settings: MonitoringSettings, snapshots: Snapshots) -> Listener:
    routes = monitoring_routes(snapshots, settings.stall_timeout)
    unknown = _text(HTTPStatus.NOT_FOUND, "The routes are /metrics, /healthz and /readyz.\n")
    router = Router(routes, redirect_slashes=False, default=unknown)
    flags = "--http-port or --http-host"
    return Listener(router, settings.http_host, settings.http_port, flags)


def _text(status: HTTPStatus, body: str | bytes) -> Response:
    return Response(body, status, media_type=_CONTENT_TYPE)
