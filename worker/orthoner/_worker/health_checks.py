"""Asks for the lag and tries an idle engine every few seconds, for the probes and the metrics."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from orthoner._base.errors import UnavailableError
from orthoner._service.status import Status
from orthoner._transport.transport import Lag, Transport
from orthoner._worker.scheduler import Scheduler

T = TypeVar("T")

_EVERY_SECONDS = 5.0


class _PeriodicCall(Generic[T]):
    def __init__(self, thread: str, call: Callable[[], T], scheduler: Scheduler) -> None:
        self._thread, self._call, self._scheduler = thread, call, scheduler
        self._job: Future[T] | None = None
        self._due = -math.inf

    def poll(self, may_start: bool = True) -> Future[T] | None:
        """Gives each answer once."""
        if self._job is None and may_start and self._scheduler.now() >= self._due:
            self._job = self._scheduler.start(self._thread, self._call)
        if self._job is None or not self._job.done():
            return None
        answer, self._job, self._due = self._job, None, self._scheduler.now() + _EVERY_SECONDS
        return answer


class HealthChecks:
    def __init__(
        self, transport: Transport, check: Callable[[], None], status: Status, scheduler: Scheduler
    ) -> None:
        self._status = status
        self._lag: _PeriodicCall[Lag | None] = _PeriodicCall("lag", transport.lag, scheduler)
        self._engine = _PeriodicCall("checking", check, scheduler)
        self._kafka_answers = True

    def poll(self, is_idle: bool, is_stalled: bool) -> None:
        """Does not block. Raises as the transport does, and SetupError for a wrong engine."""
        if answer := self._lag.poll():
            lag = answer.result()
            self._kafka_answers, self._status.lag = lag is not None, lag or {}
        self._status.kafka_is_up = self._kafka_answers and not is_stalled
        if checked := self._engine.poll(is_idle):
            try:
                checked.result()
            except UnavailableError:
                self._status.engine_is_up = False
            else:
                self._status.engine_is_up = True
