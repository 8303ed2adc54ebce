"""Who may use the server: the bearer token, and the names that it answers to."""

import hmac
import logging
import re
import socket
import unicodedata
from fnmatch import fnmatchcase
from ipaddress import ip_address

from orthoner._base.errors import SetupError
from orthoner._base.secrets import read_secret
from orthoner._base.settings import listed
from orthoner._http.settings import HttpSettings

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "ORTHONER_TOKEN"
_NOT_IN_HEADERS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_LOCAL_NAMES = ["localhost", "*.localhost"]


class Access:
    def __init__(self, settings: HttpSettings) -> None:
        """Raises SetupError for a bad token, or a public address that nothing guards."""
        self._token_file = settings.token_file
        self.has_token = bool(self._token())
        is_public = _is_public(settings.host)
        if is_public and not (self.has_token or settings.allow_anonymous):
            raise SetupError(
                f"Whoever reaches {settings.host} could use this server. Give --token-file or "
                f"{TOKEN_VARIABLE}, or add --allow-anonymous if the network keeps others out."
            )
        # Any web page can reach loopback by pointing a name of its own there (DNS rebinding).
        hosts = settings.allowed_hosts or ("*" if is_public or self.has_token else "")
        self._names = [*_LOCAL_NAMES, *listed(f"{hosts},{settings.host}".lower())]

    def allows_host(self, header: str) -> bool:
        """Takes the `Host` header. An address always passes, as only a name can be rebound."""
        name = re.sub(r"\.?(:\d*)?$", "", header.lower())
        is_named = any(fnmatchcase(name, pattern) for pattern in self._names)
        return is_named or not name or _is_address(name.removeprefix("[").removesuffix("]"))

    def allows_tagging(self, authorization: bytes) -> bool:
        """Takes the `Authorization` header. The token is read each time, so it can be rotated."""
        if not self.has_token:
            return True
        try:
            token = self._token()
        except SetupError as error:
            log.error("Refusing a request. %s", error)
            return False
        scheme, _, given = authorization.decode(errors="surrogateescape").partition(" ")
        return hmac.compare_digest(_comparable(given), token) and scheme.lower() == "bearer"

    def _token(self) -> bytes:
        """Empty if none is set. Raises SetupError for a file that is missing or empty."""
        token = _comparable(read_secret(self._token_file, TOKEN_VARIABLE))
        if self._token_file and not token:
            raise SetupError(f"{self._token_file} is empty. Write the token there.")
        if _NOT_IN_HEADERS.search(token):
            raise SetupError(
                "The token has a line break or a control character. Write it on one line."
            )
        return token


def _comparable(token: str) -> bytes:
    """An accented letter is the same whether it is typed or saved as one character or two."""
    return unicodedata.normalize("NFC", token.strip()).encode(errors="surrogateescape")


def _is_public(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError) as error:
        raise SetupError(f"Cannot listen on {host}: {error}. Choose another --host.") from error
    return not all(ip_address(address[0]).is_loopback for *_, address in found)


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
