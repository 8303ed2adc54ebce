"""From settings to what reads documents and writes results."""

from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, cast

from orthoner._base.errors import SetupError, require_extra
from orthoner._messages.documents import Decoder
from orthoner._messages.results import Result, result_json
from orthoner._messages.settings import MessageSettings
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.transport import Headers, Record

if TYPE_CHECKING:
    from orthoner._transport.registry.framing import Unframer

SCHEMA_ID_HEADER = "__value_schema_id"


class Encoder(Protocol):
    """Both methods may raise UnavailableError or SetupError."""

    def check(self) -> None: ...

    def encode(self, result: Result, source: Record | None = None) -> bytes:
        """The value to publish for the input record `source`. May raise DocumentError."""


class JsonEncoder:
    def check(self) -> None:
        """It depends on nothing."""

    def encode(self, result: Result, source: Record | None = None) -> bytes:
        return result_json(result)


class _TextEncoder(JsonEncoder):
    def encode(self, result: Result, source: Record | None = None) -> bytes:
        return str(result["record"]).encode()


def decoder_for(settings: MessageSettings) -> Decoder:
    framing = None
    if settings.input_format == "registry":
        require_extra("registry", "fastavro")
        from orthoner._transport.registry.client import Registry
        from orthoner._transport.registry.framing import Unframer

        framing = Unframer(Registry(settings), settings.id_field, settings.emit == "record")
    return settings.decoder(framing)


def decoder_of(record: Record, decoder: Decoder) -> Decoder:
    """Which schema a value has depends on its topic too, and its id may be in a header."""
    if decoder.framing is None:
        return decoder
    return replace(decoder, framing=cast("Unframer", decoder.framing).of(record))


def without_schema_id(headers: Headers) -> Headers:
    """Consumers would read a result by its document's schema."""
    return [header for header in headers if header[0] != SCHEMA_ID_HEADER]


def encoder_for(
    output: OutputSettings, messages: MessageSettings, topic: str, is_wide: bool = False
) -> Encoder:
    """`is_wide` says that results may have fields that the first release's schema lacks."""
    if messages.emit == "record":
        return _record_encoder(output, messages, topic)
    if output.output_format == "json":
        return JsonEncoder()
    require_extra("registry", "fastavro")
    from orthoner._transport.registry.client import Registry
    from orthoner._transport.registry.encoders import ResultEncoder

    is_wide = is_wide or messages.decoder().has_several_texts
    return ResultEncoder(Registry(messages), topic, output.output_format, is_wide)


def _record_encoder(output: OutputSettings, messages: MessageSettings, topic: str) -> Encoder:
    if messages.input_format != "registry":
        if output.output_format != "json":
            raise SetupError("--emit record keeps each record's own format. Drop --output-format.")
        return _TextEncoder() if messages.input_format == "text" else JsonEncoder()
    require_extra("registry", "fastavro")
    from orthoner._transport.registry.client import Registry
    from orthoner._transport.registry.encoders import RecordEncoder

    return RecordEncoder(Registry(messages), topic)
