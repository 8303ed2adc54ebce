"""The routes as OpenAPI, around the published schemas of documents and results."""

from importlib.resources import files
from typing import Any, get_args

import orjson

import orthoner
from orthoner._base.errors import ErrorCode

_REQUEST_CODES = (
    *("unauthorized", "forbidden_host", "no_such_route"),
    *("timeout", "overloaded", "unavailable"),
)
_FAULTS = {
    400: "The body is not JSON, or its one document is bad or in a language unknown to the model.",
    401: "The token is missing or wrong.",
    403: "The `Host` header has a name that the server does not answer to.",
    408: "The body took too long to arrive.",
    413: "The request is too large. Split it.",
    415: "The body is compressed.",
    429: "Too much is waiting. Try again after `Retry-After` seconds.",
    500: "Tagging the one document failed, or took over its time limit.",
    503: "The server stops, or Triton is away. Try again after `Retry-After` seconds.",
}
_PROBES = {"/healthz": "Whether it is alive", "/readyz": "Whether it can tag"}
_ERROR = {
    "title": "Error",
    "type": "object",
    "required": ["id", "error", "detail"],
    "properties": {
        "id": {"type": ["string", "integer", "null"], "description": "The document's, if any."},
        "error": {"enum": [*get_args(ErrorCode), *_REQUEST_CODES]},
        "detail": {"type": "string", "description": "The cause and the remedy."},
    },
}


def description(has_token: bool, emits_record: bool) -> dict[str, Any]:
    document, result, error = (
        {"$ref": f"#/components/schemas/{name}"} for name in ("Document", "Result", "Error")
    )
    outcomes = {"type": "array", "items": {"oneOf": [result, error]}}
    item = {"anyOf": [document, {"description": "Anything else gets an error in its place."}]}
    taken: object = {"oneOf": [document, {"type": "array", "items": item}]}
    given: object = {"oneOf": [result, outcomes]}
    if emits_record:
        taken = {"description": "Any record, or an array of them."}
        given = {"description": "The same JSON, with personal data replaced."}
    tag = {
        "operationId": "tag",
        "summary": "Tag a document, or an array of them",
        "security": [{"token": []}] if has_token else [],
        "requestBody": {
            "required": True,
            **_json(taken),
        },
        "responses": {
            "200": {
                "description": "The result, or for an array each document's result or error.",
                **_json(given),
            },
            "204": {"description": "With --null-is-tombstone, the one document is a delete."},
            **{str(code): {"description": why, **_json(error)} for code, why in _FAULTS.items()},
        },
    }
    probed = {"200": {"description": "Yes."}, "503": {"description": "No, and why, as text."}}
    scraped = {"200": {"description": "In Prometheus's text format."}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "orthoner", "version": orthoner.__version__},
        "paths": {
            "/v1/tag": {"post": tag},
            **{path: {"get": {"summary": s, "responses": probed}} for path, s in _PROBES.items()},
            "/metrics": {"get": {"summary": "Metrics", "responses": scraped}},
        },
        "components": {
            "schemas": {
                "Document": _schema("document"),
                "Result": _schema("result"),
                "Error": _ERROR,
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: object) -> dict[str, object]:
    return {"content": {"application/json": {"schema": schema}}}


def _schema(name: str) -> dict[str, object]:
    """Without its dialect, as what it uses means the same in OpenAPI's."""
    schema = orjson.loads(files("orthoner").joinpath("schemas", f"{name}.schema.json").read_bytes())
    return {key: value for key, value in schema.items() if key != "$schema"}
