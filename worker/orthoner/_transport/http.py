"""The one HTTP client, for the schema registry and the OAuth token endpoint."""

from typing import Any

import httpx2

from orthoner._base.errors import SetupError, UnavailableError
from orthoner._base.server_waits import waiting_for_server

_TIMEOUT_SECONDS = 10


@waiting_for_server()
def request(server: str, method: str, url: str, **options: Any) -> httpx2.Response:
    """Raises UnavailableError where it is worth trying again. Errors call it `server`."""
    try:
        reply = httpx2.request(
            method, url, timeout=_TIMEOUT_SECONDS, follow_redirects=True, **options
        )
    except httpx2.InvalidURL as error:
        raise SetupError(f"The URL of the {server} is malformed ({error}). Correct it.") from None
    except httpx2.RequestError as error:
        raise UnavailableError(f"Cannot reach the {server}: {error}.") from None
    if reply.is_server_error or reply.status_code in (408, 429):
        raise UnavailableError(f"The {server} answered {reply.status_code}.")
    return reply
