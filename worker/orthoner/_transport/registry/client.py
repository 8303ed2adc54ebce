"""The few calls of the registry's REST API that a worker needs.

confluent-kafka has a client, but it comes with librdkafka, which nothing else here needs.
"""

import re
import ssl
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit
from uuid import UUID

import msgspec

from orthoner._base.errors import SetupError, UnavailableError
from orthoner._base.secrets import read_secret
from orthoner._messages.settings import MessageSettings
from orthoner._transport.http import request

_NOT_FOUND = {40401, 40402, 40403}  # subject, version, schema
_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_CONTEXT = re.compile(r":\.[^:]*:")  # in front of a subject's name


class RefusedSchemaError(SetupError):
    """The subject's compatibility rules do not allow the schema."""


class Reference(msgspec.Struct):
    name: str
    subject: str
    version: int

    def within(self, context: str) -> "Reference":
        return Reference(self.name, context + self.subject, self.version)


class Registered(NamedTuple):
    """`compiled` is a descriptor in base64 for Protobuf, and else the schema's text.

    `definition` is the request that registers it under another subject.
    """

    kind: str
    compiled: str
    references: list[Reference]
    definition: dict[str, Any]


class _Answer(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    subject: str | None = None
    references: list[Reference] | None = None
    metadata: Any = None
    rule_set: Any = None


class Registry:
    """Raises UnavailableError if it is worth trying again, and SetupError if not."""

    def __init__(self, settings: MessageSettings) -> None:
        self._url = settings.registry_url.rstrip("/")
        self._auth_file = settings.registry_auth_file
        if not self._url.startswith(("http://", "https://")):
            raise SetupError("This format needs --registry-url, such as http://localhost:8081.")
        if "@" in urlsplit(self._url).netloc:
            raise SetupError(
                "Take the login out of --registry-url, and set ORTHONER_REGISTRY_AUTH."
            )
        try:
            self._tls = ssl.create_default_context(cafile=settings.registry_ca_file or None)
        except OSError as error:
            raise SetupError(
                f"Cannot load {settings.registry_ca_file}. Give a PEM file."
            ) from error
        if settings.registry_ca_file:  # Python 3.13 would refuse many private authorities.
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def check(self) -> None:
        self._call("/schemas/types")

    def schema(self, key: int | UUID, subject: str = "") -> Registered | None:
        """An id counts within a context, which the registry finds by the subject."""
        if isinstance(key, UUID):
            return self._schema_at(f"/schemas/guids/{key}")
        route = f"/schemas/ids/{key}"
        found = self._schema_at(route, subject=subject) if subject else None
        return found or self._schema_at(route)

    def referred(self, reference: Reference) -> Registered | None:
        """A schema that is soft-deleted still serves those that refer to it."""
        route = f"/subjects/{quote(reference.subject, '')}/versions/{reference.version}"
        return self._schema_at(route, reference.subject, deleted="true")

    def register(self, subject: str, definition: dict[str, Any]) -> int:
        """The schema's id. If the subject has it already, no right to write is needed."""
        route = f"/subjects/{quote(subject, '')}"
        found = self._call(route, definition) or self._call(f"{route}/versions", definition)
        if not (isinstance(found, dict) and isinstance(found.get("id"), int)):
            raise self._not_a_registry()
        return int(found["id"])

    def _schema_at(self, route: str, own_subject: str = "", **query: str) -> Registered | None:
        """Only Protobuf is asked for compiled, as registries differ on the others."""
        if (found := self._answer(route, query)) is None:
            return None
        kind, references = found.schema_type or "AVRO", found.references or []
        # A reference that names no context lies in that of the schema which makes it.
        if context := _CONTEXT.match(found.subject or own_subject):
            references = [
                each if _CONTEXT.match(each.subject) else each.within(context[0])
                for each in references
            ]
        compiled = found
        if kind == "PROTOBUF":
            compiled = self._answer(route, query | {"format": "serialized"}) or found
        parts = {"references": references, "metadata": found.metadata, "ruleSet": found.rule_set}
        definition = {"schema": found.schema, "schemaType": kind}
        definition |= msgspec.to_builtins({key: part for key, part in parts.items() if part})
        return Registered(kind, compiled.schema, references, definition)

    def _answer(self, route: str, query: dict[str, str]) -> _Answer | None:
        found = self._call(f"{route}?{urlencode(query, quote_via=quote)}" if query else route)
        try:
            return None if found is None else msgspec.convert(found, _Answer)
        except msgspec.ValidationError as error:
            raise self._not_a_registry() from error

    def _not_a_registry(self) -> SetupError:
        return SetupError(
            f"{self._url} does not answer as a schema registry. Check --registry-url."
        )

    def _call(self, route: str, body: object = None) -> Any:
        """None where the registry has no such schema or subject."""
        login = read_secret(self._auth_file, "ORTHONER_REGISTRY_AUTH")
        try:
            reply = request(
                f"registry at {self._url}",
                "GET" if body is None else "POST",
                self._url + route,
                json=body,
                headers={"Content-Type": _MEDIA_TYPE},
                auth=login.partition(":")[::2] if login else None,
                verify=self._tls,
            )
        except UnavailableError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise SetupError(f"{error} Check --registry-ca-file.") from None
            raise
        status = reply.status_code
        cause = f"The registry at {self._url} answered {status}."
        if status in (401, 403):
            raise SetupError(f"{cause} Check ORTHONER_REGISTRY_AUTH, and that user's rights.")
        if status in (409, 422):
            raise RefusedSchemaError(
                f"{cause} The output topic's subject holds a schema that ours cannot follow. "
                "Use another topic, or relax the subject's compatibility."
            )
        with suppress(ValueError, KeyError, TypeError):
            if reply.is_success:
                return reply.json()
            if reply.json()["error_code"] in _NOT_FOUND:
                return None
        raise self._not_a_registry()
