"""A child process that runs calls, and is killed if one goes over its time limit.

Nothing less stops a call into C that holds the GIL or never returns. The parent only waits on a
socket, so it goes on answering probes and signals whatever the child does.
"""

import ctypes
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from io import BufferedIOBase
from typing import Any

import psutil

from orthoner._base.server_waits import is_waiting_for_server
from orthoner._service.time_limit import TICK_SECONDS, Clock

_PR_SET_PDEATHSIG = 1
_LITTLE_CPU = 0.025  # seconds in a tick
# The parent decides when the child ends, also when a signal goes to the whole process group.
_MAIN = f"""
import signal
for name in "SIGINT", "SIGTERM", "SIGHUP":
    if hasattr(signal, name):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
from {__name__} import _answer_requests
_answer_requests()
"""


class ChildEndedError(Exception):
    """The message says why, and follows the word "Tagging"."""


class Child:
    """One thread at a time may `ask`. Any may call the rest."""

    def __init__(self, handler: Callable[..., Any]) -> None:
        """`handler` is pickled once. In the child it takes each request, and gives the answer."""
        self._clock: Clock | None = None
        ours, theirs = socket.socketpair()
        with ours, theirs:
            started: Future[subprocess.Popen[bytes]] = Future()
            threading.Thread(target=self._watch, args=(theirs, started), daemon=True).start()
            self._process = started.result()
            self._stream = ours.makefile("rwb")
        pickle.dump(handler, self._stream)

    def ask(self, request: tuple[Any, ...], seconds: float = math.inf) -> Any:
        """Blocks until the answer, or the time limit. Raises ChildEndedError."""
        clock = self._clock = Clock(seconds)
        try:
            _send(request, self._stream)
            return pickle.load(self._stream)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            with suppress(OSError):
                self._stream.close()
            if clock.is_over:
                raise ChildEndedError(f"took over its time limit of {seconds:.1f} s") from None
            status = self._process.returncode
            raise ChildEndedError(f"ended its process with status {status}") from None
        finally:
            self._clock = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _watch(self, requests: socket.socket, started: Future[subprocess.Popen[bytes]]) -> None:
        """Starts the child and keeps its clock. On Linux the child cannot outlive this thread."""
        try:
            waits, their_waits = socket.socketpair()
            with their_waits:
                process = _start(requests, their_waits)
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        waits.setblocking(False)
        with waits, suppress(psutil.NoSuchProcess):
            watched, before = psutil.Process(process.pid), 0.0
            while process.poll() is None:
                clock = self._clock
                time.sleep(TICK_SECONDS)
                now, is_waiting = sum(watched.cpu_times()[:2]), _has_received(waits)
                if clock and clock is self._clock:
                    # If a blocked call holds the GIL, other threads spend a little asking for it.
                    is_asleep = (
                        now - before < _LITTLE_CPU and watched.status() == psutil.STATUS_SLEEPING
                    )
                    clock.tick(0 if is_asleep else now - before, is_waiting)
                    if clock.is_over:
                        process.kill()
                before = now


def _start(*sockets: socket.socket) -> subprocess.Popen[bytes]:
    """The child inherits what the shell opened for us, such as the pipe of `--names <(...)`."""
    for each in sockets:
        each.set_inheritable(True)
    command = [sys.executable, "-P", "-c", _MAIN, *(str(each.fileno()) for each in sockets)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, env=environment, close_fds=False)


def _has_received(waits: socket.socket) -> bool:
    try:
        return bool(waits.recv(4096))
    except OSError:
        return False


def _send(value: object, stream: BufferedIOBase) -> None:
    pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _answer_requests() -> None:
    """The child's main function."""
    if sys.platform == "linux":  # Elsewhere an orphan ends only once its call has returned.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    requests, waits = (socket.socket(fileno=int(each)) for each in sys.argv[1:])
    requests.set_inheritable(False)
    threading.Thread(target=_report_waits, args=(waits,), daemon=True).start()
    with suppress(EOFError, ConnectionError), requests.makefile("rwb") as stream:
        handler = pickle.load(stream)
        while True:
            _send(handler(*pickle.load(stream)), stream)


def _report_waits(waits: socket.socket) -> None:
    """Sends a byte in each tick in which the child waits for a server."""
    with suppress(OSError):
        while True:
            time.sleep(TICK_SECONDS)
            if is_waiting_for_server():
                waits.send(b".")
