"""`orthoner worker`: settings to running workers."""

import gc
import logging
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import count

import msgspec

from orthoner._base.errors import UnavailableError, require_extra
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._service.list_watcher import watching_lists
from orthoner._service.log_filter import RepeatFilter
from orthoner._service.process import on_hangup, on_termination, set_up_logging
from orthoner._service.settings import MonitoringSettings
from orthoner._service.snapshot import Snapshot
from orthoner._transport.kafka.connector import KafkaConnector
from orthoner._transport.kafka.topics import check_topic_names
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for, encoder_for
from orthoner._transport.settings import ConnectionSettings, WorkerSettings
from orthoner._worker.forwarding import Forwarding
from orthoner._worker.loop import Worker
from orthoner._worker.policies import Backoff
from orthoner._worker.replies import MOST_ENTITIES, Replier
from orthoner._worker.stage import Trace, untraced
from orthoner._worker.supervisor import Supervisor

log = logging.getLogger(__name__)

_CLOSING_SECONDS = 4.0


@dataclass(frozen=True)
class Service:
    worker: WorkerSettings
    connection: ConnectionSettings
    tagging: PipelineSettings
    messages: MessageSettings
    output: OutputSettings
    monitoring: MonitoringSettings

    def run(self) -> None:
        """Blocks until SIGTERM or SIGINT."""
        on_hangup(lambda: None)  # It would end the process, until there are lists to reload.
        check_topic_names(self.worker)
        name = self.worker.instance_id or uuid.uuid4().hex
        states = [Snapshot()] * self.worker.processes
        with ExitStack() as stack:
            if self.monitoring.http_port:
                from orthoner._service.probes import serving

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
        for handler in logging.root.handlers:
            handler.addFilter(RepeatFilter())
        decoder = decoder_for(self.messages)
        is_wide = bool(
            self.tagging.annotators.linking.link or self.tagging.annotators.redaction.redact
        )
        encoder = encoder_for(self.output, self.messages, settings.output, is_wide)
        with ExitStack() as stack:
            pipeline = stack.enter_context(closing(self._pipeline()))
            pipeline.most_entities = MOST_ENTITIES
            stack.enter_context(watching_lists(pipeline))
            topics = (settings.output, settings.dead_letter)
            replier = Replier(pipeline, decoder, *topics, encoder, self.output)
            connector = KafkaConnector(self.connection, settings, name, replier.check_compacted)
            trace = self._trace(stack, pipeline.model, replier.outputs.forwarding)
            worker = Worker(
                connector.connect, replier, settings, bool(self.monitoring.http_port), trace
            )
            show(Snapshot(pipeline.model, worker.status, pipeline.statistics))
            on_termination(worker.stop)
            gc.freeze()  # A full collection would walk every module, and pause us for 40 ms.
            worker.run()

    def _pipeline(self) -> Pipeline:
        """Waits for Triton, where the choice of the model is left to it."""
        failures = count(1)
        while True:
            try:
                return load_pipeline(self.tagging, self.messages)
            except UnavailableError as outage:
                delay = Backoff().delay(next(failures))
                log.warning("%s Trying again in %.1f s.", outage, delay)
                time.sleep(delay)

    def _trace(self, stack: ExitStack, model: str, forwarding: Forwarding) -> Trace:
        if not self.monitoring.otlp_endpoint:
            return untraced
        require_extra("tracing", "opentelemetry")
        from orthoner._worker.tracing import Tracing

        tracing = Tracing(self.monitoring.otlp_endpoint, self.worker.group, model, forwarding)
        return stack.enter_context(closing(tracing)).batch
