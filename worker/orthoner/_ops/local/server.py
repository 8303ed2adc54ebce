"""A server as a child process that cannot outlive us."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from orthoner._base.errors import SetupError

LOOPBACK = "127.0.0.1"

_START_SECONDS = 180
_STOP_SECONDS = 15
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Server:
    name: str
    address: str
    process: subprocess.Popen[bytes]
    log: Path

    def failure(self, what: str) -> SetupError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-25:])
        return SetupError(f"{self.name} {what}. Its log ends:\n{tail}")

    def await_ready(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if self.process.poll() is not None:
                raise self.failure(f"exited with status {self.process.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {_START_SECONDS} s")
            time.sleep(0.1)


def claim_port(port: int = 0) -> int:
    """`port` if it is free, or any free one for 0."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError as error:
            raise SetupError(
                f"Cannot use port {port}: {error.strerror}. Choose another."
            ) from error
        return int(probe.getsockname()[1])


@contextmanager
def running(
    name: str,
    port: int,
    command: Sequence[str],
    environment: Mapping[str, str],
    log: Path,
    is_ready: Callable[[], bool],
) -> Iterator[Server]:
    """Yields once `is_ready`. Call it from a thread that lives as long as the server should."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**os.environ, **environment},
            start_new_session=True,
            preexec_fn=_dying_with_parent(),
        )
    server = Server(name, f"{LOOPBACK}:{port}", process, log)
    try:
        server.await_ready(is_ready)
        yield server
    finally:
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _dying_with_parent() -> Callable[[], object] | None:
    """On Linux the kernel ends the server even if we are killed."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def run_step(what: str, command: Sequence[str]) -> None:
    """Runs a set-up command, and shows its output only if it fails."""
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        raise SetupError(f"Could not {what}:\n{(done.stdout + done.stderr)[-3000:]}")
