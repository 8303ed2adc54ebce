"""The worker's loop: connect, join the group, keep batches flowing, and start again after a fault.

Only this loop changes the worker's state. Whatever blocks runs on the scheduler's threads.
"""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future

from orthoner._base.errors import UnavailableError
from orthoner._service.process import finishing_seconds
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Transport
from orthoner._worker.counts import RecordCounts
from orthoner._worker.flow import Flow
from orthoner._worker.health_checks import HealthChecks
from orthoner._worker.policies import Backoff
from orthoner._worker.replies import Replying
from orthoner._worker.scheduler import Scheduler, ThreadScheduler
from orthoner._worker.stage import Trace, untraced

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.1
_JOIN_SECONDS = 0.5
# A rebalance waits this long for our batches. Those done by then are never done twice.
_TAGGING_PATIENCE_SECONDS, _KAFKA_PATIENCE_SECONDS = 2.0, 10.0


class Worker:
    def __init__(
        self,
        connect: Callable[[], Transport],
        replier: Replying,
        settings: WorkerSettings,
        is_watched: bool = False,
        trace: Trace = untraced,
        scheduler: Scheduler | None = None,
    ) -> None:
        """If `is_watched`, it also asks for its lag and tries an idle engine every few seconds."""
        self._connect = connect
        self._replier = replier
        self._settings = settings
        self._is_watched = is_watched
        self._trace = trace
        self._scheduler = scheduler or ThreadScheduler()
        self._counts = RecordCounts(settings)
        self.status = self._counts.status
        self._connecting: Future[Transport] | None = None
        self._transport: Transport | None = None
        self._flow: Flow | None = None
        self._checks: HealthChecks | None = None
        self._failures = self._committed_at_failure = 0
        self._retry_at = -math.inf
        self._stop_by = math.inf

    @property
    def committed(self) -> int:
        """Records. Other threads may read it."""
        return self._counts.committed

    def stop(self) -> None:
        """Asks `run` to finish the batches in flight and return. Safe in a signal handler."""
        seconds = finishing_seconds(self._settings.drain_timeout)
        self._stop_by = min(self._stop_by, self._scheduler.now() + seconds)

    def run(self) -> None:
        """Blocks until `stop`. Outages are retried for as long as they last. Raises SetupError."""
        try:
            while self.turn():
                self._scheduler.wait(self._seconds_to_next_turn())
        finally:
            self._disconnect()
            self._scheduler.close()
            log.info("Stopped. %s", self._counts.summary())

    def turn(self) -> bool:
        """Does what can be done now. False once the worker has stopped, and left the group."""
        self.status.note_progress()
        try:
            if self._transport is None:
                self._seek_connection()
            elif self._flow is None:
                self._join(self._transport)
            else:
                self._serve(self._transport, self._flow)
            if self._checks:
                flow = self._flow
                self._checks.poll(not flow or flow.is_empty, bool(flow and flow.is_stalled))
        except UnavailableError as error:
            self._disconnect()
            self._back_off(error)
        if self._is_stopping() and self._flow is None:
            self._disconnect()
            return False
        return True

    def _seconds_to_next_turn(self) -> float:
        """Unless a call ends or a record arrives sooner."""
        if self._flow and self._flow.paused_until is not None:
            return self._flow.paused_until - self._scheduler.now()
        return _TICK_SECONDS

    def _seek_connection(self) -> None:
        if self._connecting is None:
            if self._scheduler.now() >= self._retry_at and not self._is_stopping():
                self._connecting = self._scheduler.start("connecting", self._checked_transport)
        elif self._connecting.done():
            connected, self._connecting = self._connecting, None
            self._transport = connected.result()
            self.status.kafka_is_up = True
            log.info("Ready: tagging with %s.", self._replier.model)
            self._join(self._transport)

    def _checked_transport(self) -> Transport:
        """The engine first, so that a worker with the wrong model never joins the group."""
        self.status.engine_is_up = False
        self._replier.check()
        self.status.engine_is_up = True
        return self._connect()

    def _join(self, transport: Transport) -> None:
        if transport.join(_JOIN_SECONDS):
            self._flow = Flow(
                transport, self._replier, self._settings, self._counts, self._scheduler, self._trace
            )
        if self._is_watched and (self._flow or not self._checks):
            self._checks = HealthChecks(
                transport, self._replier.check, self.status, self._scheduler
            )
        self._scheduler.wake()

    def _serve(self, transport: Transport, flow: Flow) -> None:
        if not transport.keep_alive():
            now = self._scheduler.now()
            flow.end(now + _TAGGING_PATIENCE_SECONDS, now + _KAFKA_PATIENCE_SECONDS)
        if self._is_stopping():
            flow.end(self._stop_by, self._stop_by)
        flow.advance()
        if flow.is_over:
            self._flow = None
            self._counts.check_limit()
            self._scheduler.wake()

    def _disconnect(self) -> None:
        flow, transport = self._flow, self._transport
        self._flow = self._transport = self._checks = None
        self.status.kafka_is_up, self.status.lag = False, {}
        if flow:
            flow.drop()
        if transport:
            transport.close()

    def _back_off(self, error: UnavailableError) -> None:
        if self._is_stopping():
            log.warning("%s What was not committed will be delivered again.", error)
            return
        has_progressed = self.committed > self._committed_at_failure
        self._failures = 1 if has_progressed else self._failures + 1
        self._committed_at_failure = self.committed
        delay = Backoff().delay(self._failures)
        self._retry_at = self._scheduler.now() + delay
        log.warning("%s Trying again in %.1f s.", error, delay)

    def _is_stopping(self) -> bool:
        return self._stop_by < math.inf
