"""`orthoner replay`: a source through a sink, at a limited rate, with a checkpoint."""

import hmac
import logging
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from orthoner._base.errors import SetupError
from orthoner._data.sources.item import Item, in_batches
from orthoner._data.sources.source import Source, open_source, topic_in
from orthoner._engines.choice import second_model
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import find_model
from orthoner._ops.originals import Originals
from orthoner._ops.replay.checkpoint import Checkpoint, Progress
from orthoner._ops.replay.destination import FileDestination, is_stream
from orthoner._ops.replay.sinks import FileSink, SendBackSink, Sink, TopicSink
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import JsonEncoder, decoder_for, encoder_for
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from orthoner._worker.replies import Replier

log = logging.getLogger(__name__)

_BATCHES_A_SECOND = 5


@dataclass(frozen=True)
class Replay:
    """With no `destination`, dead letters are sent back."""

    source: str
    destination: str
    dead_letter: str
    error_codes: tuple[str, ...]
    cut: SourceSettings
    connection: ConnectionSettings
    tagging: PipelineSettings
    messages: MessageSettings
    create_topics: bool = False
    output: OutputSettings = field(default_factory=OutputSettings)

    def run(self, rate: float, is_dry: bool, restart: bool) -> Counter[str]:
        """What became of the records, also of those before an interruption."""
        self._check_is_not_circular()
        checkpoint, decoder = self._checkpoint(), decoder_for(self.messages)
        keeps_progress = not (is_dry or is_stream(self.source) or is_stream(self.destination))
        resumed = checkpoint.load() if keeps_progress and not restart else None
        with ExitStack() as stack:
            source = self._open_source(stack, decoder, resumed)
            progress = resumed or Progress(
                position=source.start, consistency=self.tagging.model.consistency
            )
            file = None
            if not self.destination:
                originals = Originals(stack, self.connection)
                publisher = self._publisher(stack, is_dry)
                sink: Sink = SendBackSink(publisher, originals, self.error_codes, is_dry)
            elif (topic := topic_in(self.destination)) is not None:
                sink = self._topic_sink(stack, self._pipeline(stack, progress), topic, is_dry)
            else:
                file = FileDestination(self.destination, source, decoder, is_dry)
                pipeline = self._pipeline(stack, progress)
                output = stack.enter_context(file.open(resumed, restart))
                sink = FileSink(pipeline, decoder, output, file.line)
            counts = Counter(progress.counts)
            if keeps_progress:
                checkpoint.save(progress)
            for batch in _paced(source.items(progress.position), rate):
                counts.update(sink.take(batch))
                if keeps_progress:
                    progress.position.advance(batch)
                    progress.counts = dict(counts)
                    if file:
                        progress.output_bytes = output.size
                        progress.output_checksum = output.checksum
                    checkpoint.save(progress)
        if file:
            file.finish()
        if keeps_progress:
            checkpoint.clear()
        if file:
            file.tidy()  # Last, as a replay that is stopped before this resumes from the spool.
        return counts

    def _checkpoint(self) -> Checkpoint:
        route = {
            "source": _identity(self.source),
            "destination": _identity(self.destination),
            "dead_letter": self.dead_letter,
            "error_codes": self.error_codes,
        }
        return Checkpoint(
            route, self.connection, self.cut, *self.tagging.groups(), self.messages, self.output
        )

    def _check_is_not_circular(self) -> None:
        written = {topic_in(self.destination), self.dead_letter} - {None, ""}
        if topic_in(self.source) in written:
            raise SetupError(f"{self.source} is both read and written. Choose another destination.")

    def _open_source(self, stack: ExitStack, decoder: Decoder, resumed: Progress | None) -> Source:
        redacts = self.tagging.annotators.redaction.is_on
        source = stack.enter_context(
            open_source(self.source, self.cut, self.connection, decoder, redacts=redacts)
        )
        if resumed:
            if not source.skip_to(resumed.position):
                raise SetupError(
                    f"{self.source} has been replaced or changed since this replay was "
                    "interrupted. Add --restart to read it from its start."
                )
            log.info("Resuming after %s records.", f"{resumed.position.taken:,}")
        return source

    def _pipeline(self, stack: ExitStack, progress: Progress) -> Pipeline:
        """With the models and the key that the replay began with. Notes them in `progress`."""
        if progress.model:
            try:
                find_model(progress.model)
            except SetupError as error:
                raise SetupError(
                    f"This replay began with {progress.model}, and can go on only with that. "
                    f"{error} To start over with another model, add --restart."
                ) from error
        name = progress.model or self.tagging.model.model
        second = progress.second_model or second_model(self.tagging.model)
        models = {"model": name, "second_model": second, "cascade": False}
        settings = self.tagging.replace(**models, consistency=progress.consistency)
        pipeline = stack.enter_context(closing(load_pipeline(settings, self.messages)))
        pipeline.check_engine()
        progress.model = _with_version(name or pipeline.models[0])
        progress.second_model = second and _with_version(second)
        key = pipeline.redaction_key
        key_id = hmac.digest(key, b"checkpoint", "sha256")[:4].hex() if key else ""
        if progress.key_id not in (None, key_id):
            raise SetupError(
                "This replay began with another redaction key, so its pseudonyms and hashed keys "
                "would not match. Give that key, or add --restart."
            )
        progress.key_id = key_id
        return pipeline

    def _publisher(self, stack: ExitStack, is_dry: bool, *topics: str) -> Publisher:
        # A dry run creates nothing, so it cannot check a topic that is yet to be made.
        checked = [] if is_dry and self.create_topics else list(filter(None, topics))
        return stack.enter_context(closing(Publisher(self.connection, checked, self.create_topics)))

    def _topic_sink(self, stack: ExitStack, pipeline: Pipeline, topic: str, is_dry: bool) -> Sink:
        is_wide = self.tagging.annotators.linking.link or pipeline.redacts
        encoder = encoder_for(self.output, self.messages, topic, is_wide)
        if is_dry:
            encoder = JsonEncoder()  # Another would register a schema.
        decoder = decoder_for(self.messages)
        replier = Replier(pipeline, decoder, topic, self.dead_letter, encoder, self.output)
        publisher = self._publisher(stack, is_dry, topic, self.dead_letter)
        replier.check_compacted(publisher.compacted)
        return TopicSink(replier, publisher, is_dry)


def _paced(items: Iterable[Item], rate: float) -> Iterator[list[Item]]:
    """In batches, at most `rate` items a second. 0 is no limit."""
    due = time.monotonic()
    for batch in in_batches(items, max(1, int(rate / _BATCHES_A_SECOND)) if rate else sys.maxsize):
        if rate:
            time.sleep(max(due - time.monotonic(), 0))
            due = time.monotonic() + len(batch) / rate
        yield batch


def _identity(name: str) -> str:
    return name if topic_in(name) is not None or name in ("", "-") else str(Path(name).resolve())


def _with_version(model: str) -> str:
    """So that neither a new default nor a newer version takes over halfway."""
    folder = find_model(model)
    is_exact = folder == Path(model) or model.rpartition(":")[2].isdecimal()
    return model if is_exact else f"{model}:{folder.name}"
