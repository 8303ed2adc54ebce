"""An ASGI application on a port, served by uvicorn from a thread of its own."""

import asyncio
import socket
import threading
from typing import Any, Self

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from orthoner._base.errors import SetupError

HEADERS_SECONDS = 10
# Longer than a load balancer's 60 s, or it would now and then send on a connection that we close.
IDLE_SECONDS = 75
_BACKLOG = 2048
_CLOSING_SECONDS = 0.5


class Listener:
    """Has its port from the start, and answers during its `with` block."""

    def __init__(
        self, app: ASGIApp, host: str, port: int, flags: str, notice_seconds: int = 0
    ) -> None:
        """`flags` are named if the port is taken. For `notice_seconds`, see `stop`."""
        self._socket = _bound(host, port, flags)
        self.port: int = self._socket.getsockname()[1]
        config = uvicorn.Config(
            app,
            http=_BoundedProtocol,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_lame_duck=notice_seconds,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._thread.join(_CLOSING_SECONDS)
        self._server.force_exit = True

    def stop(self) -> None:
        """Safe in a signal handler.

        During the notice it still answers, and tells each client not to use that connection again.
        Then it stops listening, and finishes the requests that have begun.
        """
        self._server.should_exit = True

    @property
    def has_stopped(self) -> bool:
        return not self._thread.is_alive()

    def _run(self) -> None:
        with self._socket:
            self._server.run([self._socket])


class _BoundedProtocol(H11Protocol):
    """Limits each wait for the client. Uvicorn's own limit ends with a request's first byte."""

    _timer: asyncio.TimerHandle | None = None
    _seconds: float | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._allow(HEADERS_SECONDS)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if (seconds := self._allowed_seconds()) != self._seconds:
            self._allow(seconds)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._allow(self._allowed_seconds())

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._allow(None)

    def _allowed_seconds(self) -> float | None:
        if self.flow.write_paused:  # The client has yet to read an answer.
            return IDLE_SECONDS
        if self.cycle and not self.cycle.response_complete:  # The application limits the body.
            return None
        is_idle = self.conn.their_state is h11.IDLE and not self.conn.trailing_data[0]
        return IDLE_SECONDS if is_idle and self.cycle else HEADERS_SECONDS

    def _allow(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._seconds = seconds
        self._timer = self.loop.call_later(seconds, self.transport.abort) if seconds else None


def _bound(host: str, port: int, flags: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        is_dual = host == "::" and socket.has_dualstack_ipv6()
        bound = socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=is_dual
        )
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another {flags}."
        ) from error
    # Or each body would wait 40 ms for the acknowledgement of its headers.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound
