"""All that `orthoner serve` answers."""

import html
from collections.abc import Iterator
from http import HTTPStatus
from importlib.resources import files

import orjson
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from orthoner._http.answers import refusal
from orthoner._http.door import Door, response_of
from orthoner._http.openapi import description
from orthoner._messages.documents import Decoder
from orthoner._service.metrics import WorkerCollector
from orthoner._service.probes import Snapshots, monitoring_routes

_KAFKA_FAMILIES = ("orthoner_kafka_up", "orthoner_lag_records")
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _ServerCollector(WorkerCollector):
    def __init__(self, snapshots: Snapshots, door: Door) -> None:
        super().__init__(snapshots)
        self._door = door

    def collect(self) -> Iterator[Metric]:
        yield from (each for each in super().collect() if each.name not in _KAFKA_FAMILIES)
        answers = CounterMetricFamily("orthoner_http_answers", "Of /v1/tag.", labels=["status"])
        for status, count in self._door.statuses.items():
            answers.add_metric([str(status)], count)
        yield answers
        about = "Of the requests that wait or are being tagged."
        yield GaugeMetricFamily("orthoner_http_queue_bytes", about, self._door.queued_bytes)


def application(
    door: Door, decoder: Decoder, snapshots: Snapshots, stall_seconds: float
) -> Starlette:
    # The page sends a bare text where the server takes no JSON.
    field = decoder.text_field if decoder.input_format == "json" else ""
    told = html.escape(orjson.dumps({"field": field, "hasToken": door.has_token}).decode())
    routes = [
        Route("/v1/tag", door.tag, methods=["POST"]),
        _fixed("/openapi.json", orjson.dumps(description(door.has_token)), "application/json"),
        _fixed("/", _page_file("index.html").replace("$server", told), "text/html"),
        _fixed("/page.js", _page_file("page.js"), "text/javascript"),
        _fixed("/page.css", _page_file("page.css"), "text/css"),
        *monitoring_routes(snapshots, stall_seconds, _ServerCollector(snapshots, door)),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
    app.router.redirect_slashes = False
    return app


def _fixed(path: str, body: str | bytes, media_type: str) -> Route:
    return Route(path, Response(body, HTTPStatus.OK, _PAGE_HEADERS, media_type), methods=["GET"])


def _page_file(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text("utf-8")


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    detail = "POST documents to /v1/tag. /openapi.json lists the routes."
    response = response_of(refusal(HTTPStatus(error.status_code), "no_such_route", detail))
    response.headers.update(error.headers or {})
    return response
