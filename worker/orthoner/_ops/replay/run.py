"""`orthoner replay`: a source through a sink, at a limited rate, with a checkpoint."""

import logging
import os
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from orthoner._base.errors import SetupError, require_extra
from orthoner._data.sources.item import in_batches
from orthoner._data.sources.parquet import is_parquet
from orthoner._data.sources.source import open_source, topic_in
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import find_model
from orthoner._ops.replay.checkpoint import Checkpoint, Progress
from orthoner._ops.replay.parquet_output import spool_of, wants_parquet, write_parquet
from orthoner._ops.replay.sinks import FileSink, SendBackSink, Sink, TopicSink
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for, encoder_for
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from orthoner._worker.replies import Replier

log = logging.getLogger(__name__)

_BATCHES_A_SECOND = 5
_EXISTS = "{} exists. Choose another file, or add --restart to replace it."
_MISLEADING_SUFFIXES = {".csv", ".tsv", ".xlsx", ".avro", ".arrow", ".feather", ".gz", ".zip"}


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
        checkpoint = self._checkpoint()
        # What was read from stdin, or written to stdout, cannot be gone back to.
        keeps_progress = not (is_dry or "-" in (self.source, self.destination))
        resumed = checkpoint.load() if keeps_progress and not restart else None
        spool = self._spool(is_dry, bool(resumed), restart)
        with ExitStack() as stack:
            decoder = decoder_for(self.messages)
            source = stack.enter_context(
                open_source(self.source, self.cut, self.connection, decoder)
            )
            progress = resumed or Progress(
                position=source.start, consistency=self.tagging.model.consistency
            )
            if resumed:
                log.info("Resuming after %s records.", f"{progress.position.taken:,}")
            pipeline = None
            if self.destination:
                name = progress.model or self.tagging.model.model
                model = self.tagging.replace(model=name, consistency=progress.consistency)
                pipeline = stack.enter_context(closing(load_pipeline(model, self.messages)))
                pipeline.check_engine()
                progress.model = _with_version(name or pipeline.models[0])
            kept_bytes = progress.output_bytes if resumed or restart else None
            sink = self._sink(stack, pipeline, is_dry, kept_bytes, spool)
            counts, due = Counter(progress.counts), time.monotonic()
            most = max(1, int(rate / _BATCHES_A_SECOND)) if rate else sys.maxsize
            if keeps_progress:
                checkpoint.save(progress)
            for batch in in_batches(source.items(progress.position), most):
                if rate:
                    time.sleep(max(due - time.monotonic(), 0))
                    due = time.monotonic() + len(batch) / rate
                counts.update(sink.take(batch))
                if keeps_progress:
                    progress.position.advance(batch)
                    progress.counts = dict(counts)
                    progress.output_bytes = sink.file.tell() if isinstance(sink, FileSink) else 0
                    checkpoint.save(progress)
        if spool:
            write_parquet(spool, Path(self.destination))
        if keeps_progress:
            checkpoint.clear()
        if spool:
            spool.unlink()  # Last, as a replay that is stopped before this resumes from it.
        return counts

    def _spool(self, is_dry: bool, is_resumed: bool, restart: bool) -> Path | None:
        """Where results are collected, if they are to become Parquet."""
        path = Path(self.destination)
        if topic_in(self.destination) is not None:
            return None
        if not wants_parquet(path):
            if path.suffix.lower() in _MISLEADING_SUFFIXES:
                log.warning("%s will hold JSON Lines. For a table, write to a .parquet file.", path)
            return None
        require_extra("parquet", "pyarrow")
        if is_dry:
            return None
        spool = spool_of(path)
        if is_resumed and path.is_file() and not (spool.exists() or is_parquet(path)):
            path.rename(spool)  # Release 0.1.0 wrote JSON Lines under any name.
        if path.is_dir() or (path.exists() and path.stat().st_size and not (is_resumed or restart)):
            raise SetupError(_EXISTS.format(path))
        return spool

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
        written = {_identity(self.destination), f"topic:{self.dead_letter}"}
        if self.source != "-" and _identity(self.source) in written:
            raise SetupError(f"{self.source} is both read and written. Choose another destination.")

    def _sink(
        self,
        stack: ExitStack,
        pipeline: Pipeline | None,
        is_dry: bool,
        kept_bytes: int | None,
        spool: Path | None,
    ) -> Sink:
        def publisher(*topics: str) -> Publisher:
            # A dry run creates nothing, so it cannot check a topic that is yet to be made.
            checked = [] if is_dry and self.create_topics else list(filter(None, topics))
            return stack.enter_context(
                closing(Publisher(self.connection, checked, self.create_topics))
            )

        if pipeline is None:
            return SendBackSink(publisher(), self.error_codes, is_dry)
        decoder, topic = decoder_for(self.messages), topic_in(self.destination)
        if topic is not None:
            # A dry run must not register a schema.
            output = OutputSettings() if is_dry else self.output
            is_wide = bool(
                self.tagging.annotators.linking.link or self.tagging.annotators.redaction.redact
            )
            encoder = encoder_for(output, self.messages, topic, is_wide)
            replier = Replier(pipeline, decoder, topic, self.dead_letter, encoder, self.output)
            return TopicSink(replier, publisher(topic, self.dead_letter), is_dry)
        if self.destination == "-" and not is_dry:
            return FileSink(pipeline, decoder, sys.stdout.buffer)
        path, kept_bytes = (
            (Path(os.devnull), None) if is_dry else (spool or Path(self.destination), kept_bytes)
        )
        return FileSink(pipeline, decoder, stack.enter_context(_open_output(path, kept_bytes)))


def _identity(name: str) -> str:
    return name if topic_in(name) is not None or name in ("", "-") else str(Path(name).resolve())


def _with_version(model: str) -> str:
    """So that neither a new default nor a newer version takes over halfway."""
    folder = find_model(model)
    is_exact = folder == Path(model) or model.rpartition(":")[2].isdecimal()
    return model if is_exact else f"{model}:{folder.name}"


def _open_output(path: Path, kept_bytes: int | None) -> BinaryIO:
    """Cut back to `kept_bytes`, so that a batch written before an interruption is not doubled."""
    size = path.stat().st_size if path.exists() else 0
    if kept_bytes is None and size:
        raise SetupError(_EXISTS.format(path))
    if size < (kept_bytes or 0):
        raise SetupError(f"{path} is shorter than this replay left it. Add --restart.")
    file = path.open("ab")
    if size:
        file.truncate(kept_bytes)
        file.seek(0, os.SEEK_END)
    return file
