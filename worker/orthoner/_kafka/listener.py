"""Asks a broker one question over a bare socket.

kafka-python reports a wrong certificate and a stopped broker alike, as a time-out. One must stop
the worker, and the other must not.
"""

import re
import socket
import ssl
import struct

from orthoner._errors import SetupError, UnavailableError

_TIMEOUT_SECONDS = 5
_CORRELATION = b"ortn"
# ApiVersions v0, which every listener answers, even before a login.
_QUESTION = struct.pack(">ihh4sh", 10, 18, 0, _CORRELATION, -1)
_TLS_ALERT = b"\x15\x03"
_ADDRESS = re.compile(r"(?:\w+://)?(\[[0-9A-Fa-f:]+\]|[^\s:/@]+)(?::(\d{1,5}))?")


def parse_bootstrap(bootstrap: str) -> list[tuple[str, int]]:
    addresses = []
    for entry in bootstrap.split(","):
        match = _ADDRESS.fullmatch(entry.strip())
        if match is None or not 0 < int(match[2] or 9092) < 2**16:
            raise SetupError("--bootstrap takes HOST:PORT, or several with commas between.")
        addresses.append((match[1], int(match[2] or 9092)))
    return addresses


def check_listeners(bootstrap: str, tls: ssl.SSLContext | None) -> None:
    """Returns if any broker answers. Raises SetupError for a TLS fault, else UnavailableError."""
    causes = []
    for host, port in parse_bootstrap(bootstrap):
        try:
            _check_listener(host.strip("[]"), port, tls)
        except OSError as error:
            causes.append(f"{host}:{port} ({error.strerror or error})")
        else:
            return
    raise UnavailableError(f"No Kafka broker answers at {', '.join(causes)}. Check --bootstrap.")


def _check_listener(host: str, port: int, tls: ssl.SSLContext | None) -> None:
    broker = f"The broker at {host}:{port}"
    try:
        answer = _ask(host, port, tls)
    except ssl.SSLCertVerificationError as error:
        raise SetupError(
            f"{broker} has a certificate that we cannot trust: {error.verify_message.rstrip('.')}. "
            "Give its authority with --tls-ca-file, and use the host name that it was issued for."
        ) from error
    except (ssl.SSLError, ConnectionResetError, BrokenPipeError) as error:
        if "ALERT" in str(error):
            raise SetupError(
                f"{broker} refused our TLS handshake ({getattr(error, 'reason', error)}). "
                "Give a certificate that it trusts with --tls-cert-file and --tls-key-file."
            ) from error
        if tls and _ask(host, port, None).endswith(_CORRELATION):
            raise SetupError(f"{broker} does not use TLS. Drop the --tls settings.") from error
        raise
    if answer.startswith(_TLS_ALERT):
        raise SetupError(f"{broker} uses TLS. Add --tls, or --tls-ca-file.")
    if not answer.endswith(_CORRELATION):
        raise ConnectionError("no answer in Kafka's protocol")


def _ask(host: str, port: int, tls: ssl.SSLContext | None) -> bytes:
    with socket.create_connection((host, port), _TIMEOUT_SECONDS) as bare:
        connection = tls.wrap_socket(bare, server_hostname=host) if tls else bare
        with connection, connection.makefile("rb") as answer:
            connection.sendall(_QUESTION)
            head = answer.read(2)
            return head if head == _TLS_ALERT else head + answer.read(6)
