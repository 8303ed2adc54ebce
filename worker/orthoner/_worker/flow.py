"""The batches in flight, from one joining of the group to the next.

Each is received, tagged, published and only then committed, and none overtakes another. The four
steps work on different batches at once.
"""

import logging
import math
import time

from orthoner._base.errors import DocumentError, UnavailableError
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Offsets, Transport
from orthoner._worker.counts import RecordCounts
from orthoner._worker.policies import Backoff
from orthoner._worker.replies import Replying
from orthoner._worker.scheduler import Scheduler
from orthoner._worker.stage import Stage, Trace, Work

log = logging.getLogger(__name__)

BATCHES_IN_FLIGHT = 3  # counted in full batches: small ones may be many
# A commit takes as much CPU as a small batch, and only a crash waits for it.
_COMMIT_PAUSE_SECONDS = 0.1
_BACKLOG_SHARE = 0.25  # of a full batch
# Between the starts of small batches. Each costs as much CPU as some 25 sentences do, so without
# this a worker would fill a core at almost any rate.
_BATCH_PAUSE_SECONDS = 0.011
_SLOW_SECONDS = 10.0
_PUBLISH_SECONDS, _COMMIT_SECONDS = 120.0, 20.0
_POISON = DocumentError(
    "processing_failed",
    "Worker after worker died while tagging this record. Give them more memory, or split it.",
)


class Flow:
    """No method blocks. After an error it is only good for `drop`."""

    def __init__(
        self,
        transport: Transport,
        replier: Replying,
        settings: WorkerSettings,
        counts: RecordCounts,
        scheduler: Scheduler,
        trace: Trace,
    ) -> None:
        self._transport = transport
        self._replier = replier
        self._settings = settings
        self._counts = counts
        self._scheduler = scheduler
        self._trace = trace
        self._timing = counts.status.stages.timing
        self._is_transactional = settings.guarantee == "exactly-once"
        self._tagging = Stage("tagging", self._tag, scheduler)
        self._publishing = Stage("publishing", self._publish, scheduler)
        self._committing = Stage("committing", self._commit, scheduler)
        self._outages = 0
        self._retry_at = -math.inf
        self.paused_until: float | None = None  # No batch is taken before then.
        self._is_ending = False
        self._tagged_by = self._committed_by = math.inf

    @property
    def is_empty(self) -> bool:
        return not self._held()

    @property
    def is_over(self) -> bool:
        return self._is_ending and self.is_empty

    @property
    def is_stalled(self) -> bool:
        """Whether Kafka has been slow to take our messages or offsets."""
        return max(self._publishing.busy_seconds, self._committing.busy_seconds) > _SLOW_SECONDS

    def advance(self) -> None:
        """Moves every batch as far as it can go now. Raises SetupError or UnavailableError."""
        # 1. Collect. A batch reaches the commit only once the broker has acknowledged all of it.
        self._counts.add_committed(self._committing.poll())
        self._committing.waiting += self._publishing.poll()
        self._publishing.waiting += self._tagged()
        self._keep_deadlines()
        # 2. Publish. A producer has one transaction at a time, which ends with the commit.
        if not (self._is_transactional and self._committing.held):
            self._publishing.submit()
        # 3. Commit. A crash before this point repeats batches; none can lose one.
        if self._is_commit_due():
            self._committing.submit()
        # 4. Take more.
        self._receive()
        if self._scheduler.now() >= self._retry_at:
            self._tagging.submit()

    def end(self, tagged_by: float = math.inf, committed_by: float = math.inf) -> None:
        """Starts no more tagging, and gives up what is unfinished at these times."""
        self._is_ending = True
        self._tagged_by = min(self._tagged_by, tagged_by)
        self._committed_by = min(self._committed_by, committed_by)

    def drop(self) -> None:
        """What is not committed will be delivered again."""
        for stage in (self._tagging, self._publishing, self._committing):
            stage.drop_all()

    def _receive(self) -> None:
        now = self._scheduler.now()
        if self.paused_until is not None and now < self.paused_until:
            return
        self.paused_until = None
        if self._has_room() and (batch := self._transport.receive(self._scheduler.wake)):
            work = Work(batch, self._trace)
            self._tagging.waiting.append(work)
            if self._full_batches([work]) < _BACKLOG_SHARE:
                self.paused_until = now + _BATCH_PAUSE_SECONDS
            else:
                self._scheduler.wake()  # There may be room for another.

    def _tag(self, works: list[Work]) -> None:
        limit = self._transport.max_message_bytes
        for work in works:
            if work.batch.is_poison:
                refuse = self._replier.outputs.refuse
                work.replies = [refuse(each, _POISON, limit) for each in work.batch.records]
            elif work.batch.records:
                work.replies = self._replier.reply(work.batch.records, limit)

    def _publish(self, works: list[Work]) -> None:
        messages = [each.message for work in works for each in work.replies if each.message]
        with self._timing("publishing"):
            self._transport.publish(messages)
        _note_readable(works)

    def _commit(self, works: list[Work]) -> None:
        offsets: Offsets = {}
        for work in works:
            offsets |= work.batch.ends
        with self._timing("committing"):
            self._transport.commit(offsets)
        if self._is_transactional:
            _note_readable(works)

    def _tagged(self) -> list[Work]:
        """An outage of the engine or the registry is waited out, and costs no connection."""
        try:
            works = self._tagging.poll()
        except UnavailableError as outage:
            self._counts.status.engine_is_up = False
            self._outages += 1
            delay = Backoff().delay(self._outages)
            self._retry_at = self._scheduler.now() + delay
            log.warning("%s Trying again in %.1f s.", outage, delay)
            return []
        for work in works:
            if work.replies:
                self._counts.status.engine_is_up, self._outages = True, 0
                work.replies = work.amend(work.replies)
                if self._counts.is_over_limit_with(work.replies):
                    self.end()
        return works

    def _keep_deadlines(self) -> None:
        now = self._scheduler.now()
        if self._is_ending:
            self._tagging.drop_waiting()
        if now >= self._tagged_by and self._tagging.running:
            log.info("A batch was not tagged in time, and will be delivered again.")
            self._tagging.drop_all()
        # A call that is under way cannot be taken back, so its connection has to go.
        if now >= self._committed_by and not self.is_empty:
            raise UnavailableError("A batch was given up before Kafka acknowledged it.")
        limits = {self._publishing: _PUBLISH_SECONDS, self._committing: _COMMIT_SECONDS}
        for stage, seconds in limits.items():
            if stage.busy_seconds > seconds:
                raise UnavailableError(f"Kafka did not answer for {seconds:g} s of {stage.name}.")

    def _is_commit_due(self) -> bool:
        return (
            self._is_transactional
            or self._is_ending
            or self._scheduler.now() >= self._committing.started_at + _COMMIT_PAUSE_SECONDS
            or self._full_batches(self._committing.waiting) >= 1
            or any(work.batch.is_isolated for work in self._committing.waiting)
        )

    def _has_room(self) -> bool:
        """A quiet stream is read only when tagging can start, so that its batch is up to date."""
        running = self._tagging.running
        if self._is_ending or self._tagging.waiting:
            return False
        if running and self._full_batches(running) < _BACKLOG_SHARE:
            return False
        return self._full_batches(self._held()) <= BATCHES_IN_FLIGHT - 1

    def _held(self) -> list[Work]:
        return self._committing.held + self._publishing.held + self._tagging.held

    def _full_batches(self, works: list[Work]) -> float:
        return max(
            sum(len(work.batch.records) or 1 for work in works) / self._settings.batch_records,
            sum(work.batch.size for work in works) / self._settings.batch_bytes,
        )


def _note_readable(works: list[Work]) -> None:
    for work in works:
        work.readable_at = time.time()
