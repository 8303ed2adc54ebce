"""Where `orthoner serve` listens, and how much it takes on."""

from typing import Annotated

from orthoner._base.settings import Settings, about, about_repeated
from orthoner._messages.documents import MAX_RECORD_BYTES

_MIB = 1024 * 1024


class HttpSettings(Settings, frozen=True, kw_only=True):
    """HTTP"""

    port: Annotated[int, about("The port to listen on. 0 takes a free one.", ge=0, le=65535)] = 8080
    host: Annotated[str, about("The address to listen on.", min_length=1)] = "127.0.0.1"
    token_file: Annotated[
        str, about("A file with the bearer token that /v1/tag asks for. Or set ORTHONER_TOKEN.")
    ] = ""
    allow_anonymous: Annotated[
        bool, about("Listen on a public address without a token, for anyone who reaches it.")
    ] = False
    allowed_hosts: Annotated[
        str, about_repeated("Names that a request's Host may have. `*` is a wildcard.")
    ] = ""
    max_request_bytes: Annotated[
        int, about("A larger request gets 413.", ge=1, le=MAX_RECORD_BYTES)
    ] = 2 * _MIB
    max_request_documents: Annotated[int, about("A longer array gets 413.", ge=1)] = 10_000
    max_queue_bytes: Annotated[
        int, about("A request gets 429 if more would be waiting with it.", ge=1)
    ] = 8 * _MIB
    drain_timeout: Annotated[
        float, about("Seconds to finish the waiting requests after SIGTERM.", ge=0)
    ] = 25.0
