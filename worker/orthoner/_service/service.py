"""`orthoner worker`: settings to running workers."""

import gc
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

import msgspec

from orthoner._errors import require_extra
from orthoner._kafka.topics import check_topic_names
from orthoner._kafka.transport import KafkaConnector
from orthoner._loading import load_pipeline
from orthoner._monitoring.snapshot import Snapshot
from orthoner._process import on_termination, set_up_logging
from orthoner._registry.codecs import decoder_for, encoder_for
from orthoner._service.supervisor import Supervisor
from orthoner._settings import (
    ConnectionSettings,
    MessageSettings,
    ModelSettings,
    MonitoringSettings,
    OutputSettings,
    WorkerSettings,
)
from orthoner._stream.replies import Replier
from orthoner._stream.worker import Trace, Worker, untraced

_CLOSING_SECONDS = 4.0


@dataclass(frozen=True)
class Service:
    worker: WorkerSettings
    connection: ConnectionSettings
    model: ModelSettings
    messages: MessageSettings
    output: OutputSettings
    monitoring: MonitoringSettings

    def run(self) -> None:
        """Blocks until SIGTERM or SIGINT."""
        check_topic_names(self.worker)
        name = self.worker.instance_id or uuid.uuid4().hex
        states = [Snapshot()] * self.worker.processes
        with ExitStack() as stack:
            if self.monitoring.http_port:
                from orthoner._monitoring.server import serving

                stack.enter_context(serving(self.monitoring, lambda: [s.frozen() for s in states]))
            if self.worker.processes == 1:
                self._serve(self.worker, name, partial(states.__setitem__, 0))
                return
            grace_seconds = self.worker.drain_timeout + _CLOSING_SECONDS
            supervisor = Supervisor(partial(self._serve_as_child, name), states, grace_seconds)
            on_termination(supervisor.stop)
            supervisor.run()

    def _serve_as_child(
        self, parent_name: str, index: int, show: Callable[[Snapshot], None]
    ) -> None:
        """A restarted child keeps its name, and so ends its predecessor's transaction at once."""
        set_up_logging(f"worker {index}", self.monitoring.log_format)
        name = f"{parent_name}-{index}"
        instance_id = self.worker.instance_id and name
        self._serve(msgspec.structs.replace(self.worker, instance_id=instance_id), name, show)

    def _serve(self, settings: WorkerSettings, name: str, show: Callable[[Snapshot], None]) -> None:
        """`show` is given the worker's state once. That state then keeps changing."""
        on_termination(sys.exit)
        connector = KafkaConnector(self.connection, settings, name)
        decoder = decoder_for(self.messages)
        encoder = encoder_for(self.output, self.messages, settings.output)
        with ExitStack() as stack:
            pipeline = stack.enter_context(closing(load_pipeline(self.model, self.messages)))
            replier = Replier(pipeline, decoder, settings.output, settings.dead_letter, encoder)
            trace = self._trace(stack, pipeline.model)
            worker = Worker(
                connector.connect, replier, settings, bool(self.monitoring.http_port), trace
            )
            show(Snapshot(pipeline.model, worker.status, pipeline.statistics))
            on_termination(worker.stop)
            gc.freeze()  # A full collection would walk every module, and pause us for 40 ms.
            worker.run()

    def _trace(self, stack: ExitStack, model: str) -> Trace:
        if not self.monitoring.otlp_endpoint:
            return untraced
        require_extra("tracing", "opentelemetry")
        from orthoner._monitoring.tracing import Tracing

        tracing = Tracing(self.monitoring.otlp_endpoint, self.worker.group, model)
        return stack.enter_context(closing(tracing)).batch
