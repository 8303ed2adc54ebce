"""`--processes N`: workers as child processes, restarted when they die."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from orthoner._base.errors import SetupError
from orthoner._service.process import on_hangup
from orthoner._service.snapshot import Snapshot
from orthoner._worker.policies import Backoff

log = logging.getLogger(__name__)

_DO_NOT_RESTART = 3
_STABLE_SECONDS = 60.0
_TICK_SECONDS = 0.2
_SNAPSHOT_SECONDS = 1.0

# Takes the child's index, and a function to hand its state to.
Serve = Callable[[int, Callable[[Snapshot], None]], None]


@dataclass
class _Slot:
    index: int
    process: BaseProcess | None = None
    starts_at: float = 0.0
    failures: int = 0


class Supervisor:
    def __init__(self, serve: Serve, states: list[Snapshot], grace_seconds: float) -> None:
        """`serve` must be picklable. Each of `states` has a child, which keeps it fresh."""
        self._serve = serve
        self._states = states
        self._slots = [_Slot(index) for index in range(len(states))]
        self._grace_seconds = grace_seconds
        self._is_stopping = False

    def stop(self) -> None:
        self._is_stopping = True

    def run(self) -> None:
        """Blocks until `stop`. If a child raises SetupError, all are stopped and so does this."""
        on_hangup(self._pass_on_hangup)
        try:
            while not self._is_stopping:
                for slot in self._slots:
                    self._keep_running(slot)
                time.sleep(_TICK_SECONDS)
        finally:
            self._stop_children()

    def _pass_on_hangup(self) -> None:
        """A child that is still starting has yet to read its lists, and would die of it."""
        for slot, state in zip(self._slots, self._states, strict=True):
            if state.model and slot.process and slot.process.pid:
                with suppress(ProcessLookupError):
                    os.kill(slot.process.pid, signal.SIGHUP)

    def _keep_running(self, slot: _Slot) -> None:
        now = time.monotonic()
        if slot.process is None:
            if now >= slot.starts_at:
                slot.process = self._start(slot.index)
        elif slot.process.exitcode == _DO_NOT_RESTART:
            raise SetupError(f"Worker {slot.index} stopped for the reason above, and so did all.")
        elif slot.process.exitcode is not None and not self._is_stopping:
            log.warning("Worker %d ended with status %d.", slot.index, slot.process.exitcode)
            slot.failures = 1 if now > slot.starts_at + _STABLE_SECONDS else slot.failures + 1
            slot.process, slot.starts_at = None, now + Backoff(longest=30).delay(slot.failures)

    def _start(self, index: int) -> BaseProcess:
        # Spawned and not forked, which is unsafe once libraries have started threads.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_run_child, args=(self._serve, index, theirs))
        process.start()
        theirs.close()
        threading.Thread(target=self._listen, args=(index, ours), daemon=True).start()
        log.info("Started worker %d as process %s.", index, process.pid)
        return process

    def _listen(self, index: int, pipe: Connection) -> None:
        with pipe, suppress(EOFError, OSError):
            while True:
                self._states[index] = pipe.recv()
        self._states[index] = Snapshot()

    def _stop_children(self) -> None:
        children = [slot.process for slot in self._slots if slot.process is not None]
        for child in children:
            child.terminate()
        deadline = time.monotonic() + self._grace_seconds
        for child in children:
            child.join(max(0, deadline - time.monotonic()))
            child.kill()
            child.join()


def _run_child(serve: Serve, index: int, pipe: Connection) -> None:
    def keep_sending(state: Snapshot) -> None:
        with suppress(OSError):
            while True:
                pipe.send(state.frozen())
                time.sleep(_SNAPSHOT_SECONDS)

    on_hangup(lambda: None)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        serve(
            index,
            lambda state: threading.Thread(target=keep_sending, args=(state,), daemon=True).start(),
        )
    except SetupError as error:
        log.error("%s", error)
        raise SystemExit(_DO_NOT_RESTART) from None


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
