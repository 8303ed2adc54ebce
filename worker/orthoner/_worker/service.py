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

from msgspec.structs import replace

from orthoner._base.errors import UnavailableError, require_extra
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._service.log_filter import RepeatFilter
from orthoner._service.process import on_hangup, on_termination, set_up_logging
from orthoner._service.settings import MonitoringSettings
from orthoner._service.snapshot import Snapshot
from orthoner._service.tagging_process import TaggingProcess
from orthoner._transport.kafka.connector import KafkaConnector
from orthoner._transport.kafka.topics import check_topic_names
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for, encoder_for
from orthoner._transport.settings import ConnectionSettings, WorkerSettings
from orthoner._worker.forwarding import Forwarding
from orthoner._worker.isolation import IsolatedReplier
from orthoner._worker.loop import Worker
from orthoner._worker.policies import Backoff
from orthoner._worker.replies import Replier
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
        log_name, name = f"worker {index}", f"{parent_name}-{index}"
        set_up_logging(log_name, self.monitoring.log_format)
        settings = replace(self.worker, instance_id=self.worker.instance_id and name)
        self._serve(settings, name, show, log_name)

    def _serve(
        self,
        settings: WorkerSettings,
        name: str,
        show: Callable[[Snapshot], None],
        log_name: str = "",
    ) -> None:
        """`show` is given the worker's state once. That state then keeps changing."""
        on_termination(sys.exit)
        for handler in logging.root.handlers:
            handler.addFilter(RepeatFilter())
        make = partial(_replier, settings, self.tagging, self.messages, self.output)
        with ExitStack() as stack:
            process = TaggingProcess(make, self.monitoring, log_name)
            replier = _started(stack.enter_context(process))
            on_hangup(process.reload_lists)
            settings = replace(settings, batch_bytes=process.batch_bytes(settings.batch_bytes))
            outputs = replier.outputs
            connector = KafkaConnector(self.connection, settings, name, outputs.check_compacted)
            trace = self._trace(stack, process.model, outputs.forwarding)
            worker = Worker(
                connector.connect, replier, settings, bool(self.monitoring.http_port), trace
            )
            show(Snapshot(process.model, worker.status, process.statistics))
            on_termination(worker.stop)
            gc.freeze()  # A full collection would walk every module, and pause us for 40 ms.
            worker.run()

    def _trace(self, stack: ExitStack, model: str, forwarding: Forwarding) -> Trace:
        if not self.monitoring.otlp_endpoint:
            return untraced
        require_extra("tracing", "opentelemetry")
        from orthoner._worker.tracing import Tracing

        tracing = Tracing(self.monitoring.otlp_endpoint, self.worker.group, model, forwarding)
        return stack.enter_context(closing(tracing)).batch


def _started(process: TaggingProcess[Replier]) -> IsolatedReplier:
    """Waits for Triton, where the choice of the model is left to it."""
    failures = count(1)
    while True:
        try:
            return IsolatedReplier(process)
        except UnavailableError as outage:
            delay = Backoff().delay(next(failures))
            log.warning("%s Trying again in %.1f s.", outage, delay)
            time.sleep(delay)


def _replier(
    settings: WorkerSettings,
    tagging: PipelineSettings,
    messages: MessageSettings,
    output: OutputSettings,
) -> Replier:
    """Runs in the tagging process."""
    decoder = decoder_for(messages)
    is_wide = bool(tagging.annotators.linking.link or tagging.annotators.redaction.redact)
    encoder = encoder_for(output, messages, settings.output, is_wide)
    pipeline = load_pipeline(tagging, messages)
    return Replier(pipeline, decoder, settings.output, settings.dead_letter, encoder, output)
