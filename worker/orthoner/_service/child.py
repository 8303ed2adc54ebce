"""A child process that runs calls, and is killed if one goes over its budget.

Nothing less stops a call into C that holds the GIL or never returns. The parent only waits on a
socket, so it goes on answering probes and signals whatever the child does.
"""

import ctypes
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

from orthoner._service.time_limit import TICK_SECONDS, Budget

_PR_SET_PDEATHSIG = 1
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
        self._budget: Budget | None = None
        self._overrun: str | None = None
        ours, theirs = socket.socketpair()
        with ours, theirs:
            started: Future[subprocess.Popen[bytes]] = Future()
            threading.Thread(target=self._run, args=(theirs, started), daemon=True).start()
            self._process = started.result()
            self._stream = ours.makefile("rwb")
        pickle.dump(handler, self._stream)

    def ask(self, request: tuple[Any, ...], budget: Budget | None = None) -> Any:
        """Blocks until the answer. Raises ChildEndedError."""
        self._budget = budget
        try:
            _send(request, self._stream)
            return pickle.load(self._stream)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            with suppress(OSError):
                self._stream.close()
            cause = self._overrun or f"ended its process with status {self._process.returncode}"
            raise ChildEndedError(cause) from None
        finally:
            self._budget = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _run(self, theirs: socket.socket, started: Future[subprocess.Popen[bytes]]) -> None:
        """Starts the child and watches it. On Linux the child cannot outlive this thread."""
        try:
            process = _start(theirs)
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        with suppress(psutil.NoSuchProcess):
            watched, before = psutil.Process(process.pid), 0.0
            while process.poll() is None:
                budget = self._budget
                time.sleep(TICK_SECONDS)
                now = sum(watched.cpu_times()[:2])
                if budget and budget is self._budget and (overrun := budget.tick(now - before)):
                    self._overrun = overrun
                    process.kill()
                before = now


def _start(theirs: socket.socket) -> subprocess.Popen[bytes]:
    """The child inherits what the shell opened for us, such as the pipe of `--names <(...)`."""
    theirs.set_inheritable(True)
    command = [sys.executable, "-P", "-c", _MAIN, str(theirs.fileno())]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, env=environment, close_fds=False)


def _answer_requests() -> None:
    if sys.platform == "linux":  # Elsewhere an orphan ends only once its call has returned.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    parent = socket.socket(fileno=int(sys.argv[1]))
    parent.set_inheritable(False)
    with suppress(EOFError, ConnectionError), parent.makefile("rwb") as stream:
        handler = pickle.load(stream)
        while True:
            _send(handler(*pickle.load(stream)), stream)


def _send(value: object, stream: BufferedIOBase) -> None:
    pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
