"""Tags the requests that are waiting together. None waits for company."""

import logging
import math
import threading
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import islice

from orthoner._base.errors import DocumentError, UnavailableError
from orthoner._http.answers import Answer, answer_to, asked_in, refusal
from orthoner._http.settings import HttpSettings
from orthoner._messages.documents import Decoder, DeletionError
from orthoner._pipeline.pipeline import Outcome, Pipeline
from orthoner._service.status import LATENCY_BOUNDS, Status

log = logging.getLogger(__name__)

_BATCH_BYTES = 256 * 1024  # A larger request goes alone.
_TURN_SECONDS = 0.2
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

    def __init__(self, pipeline: Pipeline, decoder: Decoder, settings: HttpSettings) -> None:
        self._pipeline, self._decoder, self._settings = pipeline, decoder, settings
        self.status = Status(kafka_is_up=True)  # So that readiness does not wait for it.
        self._jobs: deque[_Job] = deque()
        self._arrival = threading.Condition()
        self._stops_at = math.inf
        self._checks_at = 0.0

    def submit(self, body: bytes) -> Future[Answer]:
        job = _Job(body)
        job.answer.set_running_or_notify_cancel()  # Then no caller can cancel it under us.
        with self._arrival:
            if self._stops_at < math.inf:
                job.answer.set_result(_STOPPING)
            else:
                self._jobs.append(job)
                self._arrival.notify()
        return job.answer

    def stop(self) -> None:
        """Refuses new requests. `run` ends when the others are answered, or out of time."""
        self._stops_at = min(self._stops_at, time.monotonic() + self._settings.drain_timeout)

    def run(self) -> None:
        """Raises SetupError if the engine turns out not to serve the model."""
        jobs: list[_Job] = []
        try:
            while self._stops_at == math.inf or (self._jobs and time.monotonic() < self._stops_at):
                self.status.note_progress()
                jobs = self._take()
                for job, answer in zip(jobs, self._answers(jobs), strict=True):
                    self._note_latency(job)
                    job.answer.set_result(answer)
        finally:
            with self._arrival:
                self.stop()
                for job in (*jobs, *self._jobs):
                    if not job.answer.done():
                        job.answer.set_result(_STOPPING)

    def _take(self) -> list[_Job]:
        jobs: list[_Job] = []
        room = _BATCH_BYTES
        with self._arrival:
            if not self._jobs and self._checks_at:
                self._arrival.wait(_TURN_SECONDS)
            while self._jobs and (not jobs or len(self._jobs[0].body) <= room):
                jobs.append(self._jobs.popleft())
                room -= len(jobs[-1].body)
        return jobs

    def _answers(self, jobs: Sequence[_Job]) -> list[Answer]:
        """While the engine is away, requests are refused at once, and only checks wait for it."""
        try:
            if time.monotonic() >= self._checks_at:
                self._check()
            if not (jobs and self.status.engine_is_up):
                return [_ENGINE_AWAY] * len(jobs)
            return self._tagged(jobs)
        except UnavailableError as outage:
            log.warning("%s", outage)
            self.status.engine_is_up = False
            self._checks_at = time.monotonic() + _CHECK_SECONDS
            return [_ENGINE_AWAY] * len(jobs)

    def _check(self) -> None:
        self._pipeline.check_engine()
        if self._decoder.framing is not None:
            self._decoder.framing.check()
        self.status.engine_is_up, self._checks_at = True, time.monotonic() + _CHECK_SECONDS

    def _tagged(self, jobs: Sequence[_Job]) -> list[Answer]:
        most = self._settings.max_request_documents
        asked = [asked_in(job.body, self._decoder, most) for job in jobs]
        outcomes = self._pipeline.process([each for one in asked for each in one.documents])
        self._checks_at = time.monotonic() + _CHECK_SECONDS
        self.status.counts.update(map(_kind, outcomes))
        rest = iter(outcomes)
        return [answer_to(one, list(islice(rest, len(one.documents)))) for one in asked]

    def _note_latency(self, job: _Job) -> None:
        seconds = time.monotonic() - job.arrived_at
        self.status.latency_counts[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        self.status.latency_seconds += seconds


def _kind(outcome: Outcome) -> str:
    if isinstance(outcome, DeletionError):
        return "tombstone"
    return outcome.code if isinstance(outcome, DocumentError) else "result"
