"""Replies from the tagging process. A record that stalls or ends it becomes a dead letter."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from orthoner._base.errors import DocumentError
from orthoner._service.tagging_process import TaggingProcess
from orthoner._transport.transport import Record
from orthoner._worker.replies import MaxBytes, Outputs, Replier, Reply

_REMEMBERED_FAILURES = 16


class IsolatedReplier:
    def __init__(self, process: TaggingProcess[Replier]) -> None:
        """Loads the model. Raises SetupError or UnavailableError."""
        self._process = process
        self.outputs = process.call(_outputs_of)
        self.model = process.model
        # A rebalance gives up a slow batch and delivers it again, while its call goes on.
        self._lock = threading.Lock()
        self._failures: deque[tuple[object, DocumentError]] = deque(maxlen=_REMEMBERED_FAILURES)

    def check(self) -> None:
        self._process.check()

    def reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]:
        """Even a lone record is tried a second time, as the fault may have been the machine's."""
        with self._lock:
            failed = dict(self._failures)
            if not (failed and any(_identity(each) in failed for each in records)):
                with suppress(DocumentError):
                    return self._reply(records, max_bytes)
            return [self._reply_alone(record, max_bytes) for record in records]

    def _reply_alone(self, record: Record, max_bytes: MaxBytes) -> Reply:
        failure = dict(self._failures).get(_identity(record))
        if failure is None:
            try:
                return self._reply([record], max_bytes)[0]
            except DocumentError as error:
                failure = DocumentError(error.code, error.detail)  # Its traceback holds the batch.
                self._failures.append((_identity(record), failure))
        return self.outputs.refuse(record, failure, max_bytes)

    def _reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]:
        limits = {each: max_bytes(each) for each in (self.outputs.output, self.outputs.dead_letter)}
        sizes = [len(record.value or b"") for record in records]
        return self._process.call(Replier.reply, records, limits.__getitem__, sizes=sizes)


def _outputs_of(replier: Replier) -> Outputs:
    return replier.outputs


def _identity(record: Record) -> object:
    """An offset alone may name another record once its topic is made anew."""
    return record.place, hash(record.value)
