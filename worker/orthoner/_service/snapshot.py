"""One worker's state at one moment, in a form that can cross between processes."""

import copy
import time
from dataclasses import dataclass, field

from orthoner._pipeline.statistics import Statistics
from orthoner._service.status import Status


@dataclass(frozen=True)
class Snapshot:
    """The default is that of a worker that is still loading."""

    model: str = ""
    status: Status = field(default_factory=Status)
    statistics: Statistics = field(default_factory=Statistics)

    def frozen(self) -> "Snapshot":
        """A copy that the worker's thread does not change."""
        while True:
            try:
                return copy.deepcopy(self)
            except RuntimeError:  # A dict gained a key meanwhile, which each does only a few times.
                continue

    def is_live(self, stall_seconds: float) -> bool:
        turned = self.status.progressed_at
        return turned is None or time.monotonic() - turned < stall_seconds

    def waits_for(self) -> list[str]:
        if not self.model:
            return ["the model to load"]
        needs = {
            "Triton or the registry": self.status.engine_is_up,
            "Kafka": self.status.kafka_is_up,
        }
        return [name for name, is_up in needs.items() if not is_up]
