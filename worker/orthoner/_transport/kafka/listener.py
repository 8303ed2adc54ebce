"""Greets a broker over a bare socket, before the real clients connect.

kafka-python reports a wrong certificate, a wrong password and a stopped broker alike, as a
time-out. The first two must stop the worker, and the last must not.
"""

import re
import socket
import ssl
import struct
from collections.abc import Iterator, Mapping
from concurrent.futures import as_completed
from contextlib import contextmanager, suppress
from typing import Any

from kafka import errors
from kafka.net.sasl import get_sasl_mechanism

from orthoner._base.background import in_background
from orthoner._base.errors import SetupError, UnavailableError
from orthoner._transport.kafka.credentials import CredentialsError

_TIMEOUT_SECONDS = 5
_MAX_ANSWER_BYTES = 1 << 20
_CORRELATION = b"ortn"
_TLS_ALERT = b"\x15\x03"
# Requests, as API key and version. Every listener answers the first, even before a login.
_API_VERSIONS, _METADATA, _SASL_HANDSHAKE, _SASL_AUTHENTICATE = (18, 0), (3, 4), (17, 1), (36, 0)
_STRICT_CHECKS = range(78, 95)  # OpenSSL's codes for a certificate that bends RFC 5280
_ADDRESS = re.compile(r"(?:\w+://)?(\[[0-9A-Fa-f:]+\]|[^\s:/@]+)(?::(\d{1,5}))?")


def parse_bootstrap(bootstrap: str) -> list[tuple[str, int]]:
    if not bootstrap:
        raise SetupError("A topic needs --bootstrap HOST:PORT, or ORTHONER_BOOTSTRAP.")
    addresses = []
    for entry in bootstrap.split(","):
        match = _ADDRESS.fullmatch(entry.strip())
        if match is None or not 0 < int(match[2] or 9092) < 2**16:
            raise SetupError("--bootstrap takes HOST:PORT, or several with commas between.")
        addresses.append((match[1], int(match[2] or 9092)))
    return addresses


def check_listeners(bootstrap: str, config: Mapping[str, Any], has_connected: bool = False) -> str:
    """The address of the first broker to accept the clients' `config`. A frozen one costs no time.

    Raises SetupError or kafka-python's error if one refuses it, and UnavailableError if none
    answers. Once this process `has_connected`, credentials that cannot be had are an outage.
    """
    causes = []
    greetings = {}
    for host, port in parse_bootstrap(bootstrap):
        listener = _Listener(host.strip("[]"), port, config["ssl_context"])
        greetings[in_background(listener.check_tls)] = listener, f"{host}:{port}"
    for greeting in as_completed(greetings):
        listener, address = greetings[greeting]
        try:
            greeting.result()
            if "sasl_mechanism" in config:
                listener.log_in(config)
            else:
                listener.check_needs_no_login()
        except CredentialsError as error:
            kind = UnavailableError if has_connected or error.is_passing else SetupError
            raise kind(error.args[0]) from error
        except OSError as error:
            causes.append(f"{address} ({error.strerror or error})")
        else:
            return address
    raise UnavailableError(f"No Kafka broker answers at {', '.join(causes)}. Check --bootstrap.")


class _Listener:
    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        self._host, self._port, self._tls = host, port, tls
        self._name = f"The broker at {host}:{port}"

    def check_tls(self) -> None:
        try:
            self._greet(self._tls)
        except ssl.SSLCertVerificationError as error:
            is_strict = self._tls and self._tls.verify_flags & ssl.VERIFY_X509_STRICT
            remedy = (
                "Python checks this since 3.13. Have it issued anew, or add --tls-lenient."
                if is_strict and error.verify_code in _STRICT_CHECKS
                else "Give its authority with --tls-ca-file, "
                "and use the host name that it was issued for."
            )
            raise SetupError(
                f"{self._name} has a certificate that we cannot trust: "
                f"{error.verify_message.rstrip('.')}. {remedy}"
            ) from error
        except (ssl.SSLError, ConnectionResetError, BrokenPipeError) as error:
            if isinstance(error, ssl.SSLError) and "ALERT" in str(error.reason):
                raise SetupError(
                    f"{self._name} refused our TLS handshake ({error.reason}). Give a certificate "
                    "that it trusts with --tls-cert-file and --tls-key-file."
                ) from error
            if self._tls and self._answers_in_the_clear():
                raise SetupError(f"{self._name} does not use TLS. Drop the --tls flags.") from error
            raise

    def check_needs_no_login(self) -> None:
        try:
            with self._connect(self._tls) as connection:
                _ask(connection, _METADATA, struct.pack(">i?", 0, False))
        except ConnectionError as error:
            self._greet(self._tls)  # Raises if the broker has only just gone down.
            raise SetupError(f"{self._name} wants a login. Set --sasl-mechanism.") from error

    def log_in(self, config: Mapping[str, Any]) -> None:
        name = config["sasl_mechanism"]
        mechanism = get_sasl_mechanism(name)(host=self._host, **config)
        with self._connect(self._tls) as connection:
            _past_error(
                _ask(connection, _SASL_HANDSHAKE, struct.pack(">h", len(name)) + name.encode())
            )
            while not mechanism.is_done():
                token = mechanism.auth_bytes()
                answer = _past_error(_ask(connection, _SASL_AUTHENTICATE, _sized(token)))
                message_bytes = max(int.from_bytes(answer[:2], signed=True), 0)
                mechanism.receive(answer[2 + message_bytes + 4 :])

    def _answers_in_the_clear(self) -> bool:
        try:
            self._greet(None)
        except (OSError, SetupError):
            return False
        return True

    def _greet(self, tls: ssl.SSLContext | None) -> None:
        with self._connect(tls) as connection:
            if tls is None:
                _send(connection, _API_VERSIONS, b"")
                if connection.recv(2, socket.MSG_PEEK) == _TLS_ALERT:
                    raise SetupError(f"{self._name} uses TLS. Add --tls, or --tls-ca-file.")
            else:
                # A broker that rejects our certificate hangs up, but first says why.
                with suppress(OSError):
                    _send(connection, _API_VERSIONS, b"")
            _receive(connection)

    @contextmanager
    def _connect(self, tls: ssl.SSLContext | None) -> Iterator[socket.socket]:
        with (
            socket.create_connection((self._host, self._port), _TIMEOUT_SECONDS) as bare,
            tls.wrap_socket(bare, server_hostname=self._host) if tls else bare as connection,
        ):
            yield connection


def _sized(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def _send(connection: socket.socket, api: tuple[int, int], body: bytes) -> None:
    connection.sendall(_sized(struct.pack(">hh4sh", *api, _CORRELATION, -1) + body))


def _receive(connection: socket.socket) -> bytes:
    with connection.makefile("rb") as stream:
        head = stream.read(8)
        if head[4:] != _CORRELATION:
            raise ConnectionResetError("no answer in Kafka's protocol")
        return stream.read(min(int.from_bytes(head[:4]) - 4, _MAX_ANSWER_BYTES))


def _ask(connection: socket.socket, api: tuple[int, int], body: bytes) -> bytes:
    _send(connection, api, body)
    return _receive(connection)


def _past_error(answer: bytes) -> bytes:
    """What follows the error code that an answer starts with."""
    if code := int.from_bytes(answer[:2], signed=True):
        raise errors.for_code(code)()
    return answer[2:]
