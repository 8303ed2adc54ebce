"""All that `orthoner serve` answers."""

from collections.abc import Iterator
from http import HTTPStatus

import orjson
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from orthoner._http.access import Access
from orthoner._http.answers import refusal
from orthoner._http.endpoint import TagEndpoint, response_of
from orthoner._http.openapi import description
from orthoner._http.page import page_files
from orthoner._messages.documents import Decoder
from orthoner._service.metrics import WorkerCollector
from orthoner._service.probes import Snapshots, monitoring_routes

_KAFKA_FAMILIES = ("orthoner_kafka_up", "orthoner_lag_records")
_FORBIDDEN_HOST = refusal(
    HTTPStatus.FORBIDDEN,
    "forbidden_host",
    "The server does not answer to that name. Use localhost, or add the name to --allowed-hosts.",
)
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _ServerCollector(WorkerCollector):
    def __init__(self, snapshots: Snapshots, endpoint: TagEndpoint) -> None:
        super().__init__(snapshots)
        self._endpoint = endpoint

    def collect(self) -> Iterator[Metric]:
        yield from (each for each in super().collect() if each.name not in _KAFKA_FAMILIES)
        answers = CounterMetricFamily("orthoner_http_answers", "Of /v1/tag.", labels=["status"])
        for status, count in self._endpoint.statuses.items():
            answers.add_metric([str(status)], count)
        yield answers
        about = "Of the requests that wait or are being tagged."
        yield GaugeMetricFamily("orthoner_http_queue_bytes", about, self._endpoint.queued_bytes)


def application(
    endpoint: TagEndpoint,
    access: Access,
    decoder: Decoder,
    snapshots: Snapshots,
    stall_seconds: float,
) -> ASGIApp:
    api = description(access.has_token, decoder.emits_record)
    routes = [
        Route("/v1/tag", endpoint.tag, methods=["POST"]),
        _fixed("/openapi.json", orjson.dumps(api), "application/json"),
        *(_fixed(*each) for each in page_files(decoder, access.has_token, decoder.emits_record)),
        *monitoring_routes(snapshots, stall_seconds, _ServerCollector(snapshots, endpoint)),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
    app.router.redirect_slashes = False

    async def checking_host(scope: Scope, receive: Receive, send: Send) -> None:
        is_allowed = access.allows_host(Headers(scope=scope).get("host", ""))
        await (app if is_allowed else response_of(_FORBIDDEN_HOST))(scope, receive, send)

    return checking_host


def _fixed(path: str, body: str | bytes, media_type: str) -> Route:
    return Route(path, Response(body, HTTPStatus.OK, _PAGE_HEADERS, media_type), methods=["GET"])


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    detail = "POST documents to /v1/tag. /openapi.json lists the routes."
    response = response_of(refusal(HTTPStatus(error.status_code), "no_such_route", detail))
    response.headers.update(error.headers or {})
    return response
