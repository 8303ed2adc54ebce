"""Tags the requests that are waiting in one batch, without waiting for more to come."""

import logging
import threading
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus

from orthoner._base.errors import DocumentError, UnavailableError
from orthoner._http.answers import Answer, Answerer, answer_with, joined, refusal
from orthoner._service.status import LATENCY_BOUNDS, Status
from orthoner._service.tagging_process import TaggingProcess

log = logging.getLogger(__name__)

_BATCH_BYTES = 256 * 1024  # A larger request goes alone.
_CHECK_SECONDS = 5.0
_STOPPING = refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", "The server stops. Try again.")
_ENGINE_AWAY = refusal(
    HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", "Triton or the registry is away. Try again."
)


@dataclass(frozen=True)
class _Job:
    body: bytes
    answer: Future[Answer] = field(default_factory=Future)
    arrived_at: float = field(default_factory=time.monotonic)


class Batcher:
    """One thread is in `run`. Any may call the rest."""

    def __init__(self, process: TaggingProcess[Answerer]) -> None:
        self._process = process
        self.status = Status(kafka_is_up=True)  # So that readiness does not wait for it.
        self._jobs: deque[_Job] = deque()  # Each stays until it is answered.
        self._changed = threading.Condition()
        self._is_closed = False
        self._checks_at = 0.0

    def submit(self, body: bytes) -> Future[Answer]:
        job = _Job(body)
        job.answer.set_running_or_notify_cancel()  # Then no caller can cancel it under us.
        with self._changed:
            if self._is_closed:
                job.answer.set_result(_STOPPING)
            else:
                self._jobs.append(job)
                self._changed.notify()
        return job.answer

    def close(self) -> None:
        """Refuses every request that has no answer yet, also those that are being tagged."""
        with self._changed:
            self._is_closed = True
            while self._jobs:
                self._jobs.popleft().answer.set_result(_STOPPING)
            self._changed.notify()

    def run(self) -> None:
        """Until `close`. Raises SetupError if the engine turns out not to serve the model."""
        while (bodies := self._next_batch()) is not None:
            answers = self._answers(bodies)
            with self._changed:
                for answer in () if self._is_closed else answers:
                    self._finish(self._jobs.popleft(), answer)

    def _next_batch(self) -> list[bytes] | None:
        """Empty when the engine is due for a check, and None after `close`."""
        bodies: list[bytes] = []
        room = self._process.batch_bytes(_BATCH_BYTES)
        with self._changed:
            seconds = self._checks_at - time.monotonic()
            self._changed.wait_for(lambda: self._jobs or self._is_closed, seconds)
            for job in self._jobs:
                room -= len(job.body)
                if bodies and room < 0:
                    break
                bodies.append(job.body)
            return None if self._is_closed else bodies

    def _answers(self, bodies: Sequence[bytes]) -> list[Answer]:
        """While the engine is away, requests are refused at once, and only checks wait for it."""
        is_due = time.monotonic() >= self._checks_at
        if not (is_due or self.status.engine_is_up):
            return [_ENGINE_AWAY] * len(bodies)
        try:
            if is_due:
                self._process.check()
                self.status.engine_is_up = True
            return self._tagged(bodies) if bodies else []
        except UnavailableError as outage:
            if not self._is_closed:
                log.warning("%s", outage)
            self.status.engine_is_up = False
            return [_ENGINE_AWAY] * len(bodies)
        finally:
            self._checks_at = time.monotonic() + _CHECK_SECONDS

    def _tagged(self, bodies: Sequence[bytes]) -> list[Answer]:
        try:
            return self._process.call(Answerer.answer, bodies, sizes=list(map(len, bodies)))
        except DocumentError:
            return list(map(self._one_by_one, bodies))

    def _one_by_one(self, body: bytes) -> Answer:
        """Each document has its own time limit, so a slow one fails alone."""
        try:
            values = self._process.call(Answerer.split, body, sizes=[len(body)])
            if values is None:
                return self._process.call(Answerer.answer, [body], sizes=[len(body)])[0]
        except DocumentError as error:
            return answer_with(error)
        return joined([self._alone(value, place) for place, value in enumerate(values, 1)])

    def _alone(self, value: bytes, place: int) -> Answer:
        try:
            return self._process.call(Answerer.answer_document, value, place, sizes=[len(value)])
        except DocumentError as error:
            return answer_with(error)

    def _finish(self, job: _Job, answer: Answer) -> None:
        seconds = time.monotonic() - job.arrived_at
        self.status.latency_counts[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        self.status.latency_seconds += seconds
        self.status.counts.update(answer.kinds)
        job.answer.set_result(answer)
