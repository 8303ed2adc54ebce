"""Replies from the tagging process. A record that stalls or ends it becomes a dead letter."""

from collections.abc import Sequence

from orthoner._base.errors import DocumentError
from orthoner._service.tagging_process import TaggingProcess
from orthoner._transport.transport import Record
from orthoner._worker.replies import MaxBytes, Outputs, Replier, Reply


class IsolatedReplier:
    def __init__(self, process: TaggingProcess[Replier]) -> None:
        """Loads the model. Raises SetupError or UnavailableError."""
        self._process = process
        self.outputs = process.call(_outputs_of)
        self.model = process.model

    def check(self) -> None:
        self._process.check()

    def reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]:
        """Even a lone record is tried a second time, as the fault may have been the machine's."""
        try:
            return self._reply(records, max_bytes)
        except DocumentError:
            return [self._reply_alone(record, max_bytes) for record in records]

    def _reply_alone(self, record: Record, max_bytes: MaxBytes) -> Reply:
        try:
            return self._reply([record], max_bytes)[0]
        except DocumentError as error:
            return self.outputs.refuse(record, error, max_bytes)

    def _reply(self, records: Sequence[Record], max_bytes: MaxBytes) -> list[Reply]:
        limits = {each: max_bytes(each) for each in (self.outputs.output, self.outputs.dead_letter)}
        sizes = [len(record.value or b"") for record in records]
        return self._process.call(Replier.reply, records, limits.__getitem__, sizes=sizes)


def _outputs_of(replier: Replier) -> Outputs:
    return replier.outputs
