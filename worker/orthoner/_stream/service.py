"""`orthoner worker`: settings to running workers."""

import re
import sys
import uuid
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import msgspec

from orthoner._errors import SetupError
from orthoner._kafka.topics import check_topic_name
from orthoner._kafka.transport import KafkaConnector
from orthoner._loading import load_pipeline
from orthoner._process import on_termination, set_up_logging
from orthoner._settings import ConnectionSettings, MessageSettings, ModelSettings, WorkerSettings
from orthoner._stream.replies import Replier
from orthoner._stream.supervisor import Supervisor
from orthoner._stream.worker import Worker

_CLOSING_SECONDS = 4.0


@dataclass(frozen=True)
class Service:
    worker: WorkerSettings
    connection: ConnectionSettings
    model: ModelSettings
    messages: MessageSettings

    def run(self) -> None:
        """Blocks until SIGTERM or SIGINT."""
        check_topic_names(self.worker)
        name = self.worker.instance_id or uuid.uuid4().hex
        if self.worker.processes == 1:
            self._serve(self.worker, name)
            return
        grace_seconds = self.worker.drain_timeout + _CLOSING_SECONDS
        serve = partial(self._serve_as_child, name)
        supervisor = Supervisor(serve, self.worker.processes, grace_seconds)
        on_termination(supervisor.stop)
        supervisor.run()

    def _serve_as_child(self, parent_name: str, index: int) -> None:
        """A restarted child keeps its name, and so ends its predecessor's transaction at once."""
        set_up_logging(f"worker {index}")
        name = f"{parent_name}-{index}"
        instance_id = self.worker.instance_id and name
        self._serve(msgspec.structs.replace(self.worker, instance_id=instance_id), name)

    def _serve(self, settings: WorkerSettings, name: str) -> None:
        on_termination(sys.exit)
        connector = KafkaConnector(self.connection, settings, name)
        with closing(load_pipeline(self.model, self.messages)) as pipeline:
            decoder = self.messages.decoder()
            replier = Replier(pipeline, decoder, settings.output, settings.dead_letter)
            worker = Worker(connector.connect, replier, settings)
            on_termination(worker.stop)
            worker.run()


def check_topic_names(settings: WorkerSettings) -> None:
    inputs, outputs = settings.input_topics, [settings.output, settings.dead_letter]
    for topic in inputs + outputs:
        check_topic_name(topic)
    try:
        pattern = re.compile(settings.input_pattern)
    except re.error as error:
        raise SetupError(f"--input-pattern is no regular expression: {error}.") from error
    for topic in outputs:
        if topic in inputs or pattern.fullmatch(topic):
            raise SetupError(
                f"{topic!r} is both read and written, so the worker would feed on its own "
                "messages. Give the input, the output and the dead letters separate topics."
            )
    if settings.output == settings.dead_letter:
        raise SetupError("--output and --dead-letter are one topic. Give each its own.")
