"""Counts what a worker has done, and says when too much of it has failed."""

import logging
import time
from collections.abc import Sequence

from orthoner._base.errors import SetupError
from orthoner._service.status import Status
from orthoner._transport.settings import WorkerSettings
from orthoner._worker.policies import DEAD_LETTER_WINDOW, DeadLetterLimit
from orthoner._worker.replies import Reply
from orthoner._worker.stage import Work

log = logging.getLogger(__name__)

_REPORT_SECONDS = 60.0


class RecordCounts:
    def __init__(self, settings: WorkerSettings) -> None:
        self.status = Status()
        self.committed = 0  # records
        self._settings = settings
        self._limit = DeadLetterLimit(settings.max_dead_letter_share)
        self._reported_at = time.monotonic()

    def is_over_limit_with(self, replies: Sequence[Reply]) -> bool:
        """Asked right after tagging, so that no further batch is drained into dead letters."""
        self._limit.add(reply.is_dead_letter for reply in replies)
        return self._limit.is_passed

    def check_limit(self) -> None:
        """For when all that was tagged is committed."""
        if self._limit.is_passed:
            raise SetupError(
                f"Over {self._settings.max_dead_letter_share:.0%} of the last "
                f"{DEAD_LETTER_WINDOW:,} records became dead letters. {self.summary()} All are "
                f"committed. Read the orthoner-detail headers in {self._settings.dead_letter!r} "
                "for the cause, or set --max-dead-letter-share 1 to go on regardless."
            )

    def add_committed(self, works: Sequence[Work]) -> None:
        if not works:
            return
        failed = []
        for work in works:
            work.finish()
            records = work.batch.records
            self.status.counts.update(reply.kind for reply in work.replies)
            self.status.note_latencies(records, work.readable_at)
            self.committed += len(records)
            pairs = zip(records, work.replies, strict=True)
            failed += [
                (record.place, reply.kind) for record, reply in pairs if reply.is_dead_letter
            ]
        if failed:
            log.warning("Dead letters: %d. The first is %s, %s.", len(failed), *failed[0])
        if time.monotonic() > self._reported_at + _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            log.info("%s", self.summary())

    def summary(self) -> str:
        kinds = ", ".join(f"{kind} {n:,}" for kind, n in self.status.counts.most_common())
        return f"Records: {kinds or 'none'}."
