"""`orthoner doctor`: each thing that a worker needs, tried on its own."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

from kafka import errors

from orthoner._base.cache import cache_root
from orthoner._base.errors import OrthonerError, SetupError
from orthoner._engines import transformer
from orthoner._engines.choice import second_model
from orthoner._engines.loading import is_int8
from orthoner._engines.triton_channel import ON_CPU, ServedModel, TritonChannel
from orthoner._language.langid import is_unpacked
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import ModelFolder
from orthoner._model.vectors.sources import is_prepared
from orthoner._ops.input_sample import InputSample, latest_values
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.kafka.clients import Clients
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.topics import check_topic_names, check_topics
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.client import Registry
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import ConnectionSettings, WorkerSettings

_COORDINATOR_ATTEMPTS = 20
_SHOWN_MATCHES = 10


class Finding(NamedTuple):
    name: str
    verdict: Literal["ok", "FAIL", "skip", "hint"]
    detail: str


def _tried(name: str, check: Callable[[], str]) -> Generator[Finding, None, bool]:
    try:
        with sorting_errors(f"checking the {name}"):
            finding = Finding(name, "ok", check())
    except OrthonerError as error:
        finding = Finding(name, "FAIL", str(error))
    yield finding
    return finding.verdict == "ok"


@dataclass(frozen=True)
class Doctor:
    worker: WorkerSettings
    connection: ConnectionSettings
    tagging: PipelineSettings
    messages: MessageSettings
    output: OutputSettings

    def findings(self) -> Iterator[Finding]:
        has_model = yield from _tried("model", self._files)
        if (
            has_model
            and (yield from _tried("vector cache", self._cache))
            and self.tagging.model.triton
        ):
            yield from self._triton()
        else:
            yield Finding("Triton", "skip", "it needs --triton, the model and its vectors.")
        if self.messages.input_format == "registry" or self.output.output_format != "json":
            yield from _tried("schema registry", self._registry)
        if self.connection.bootstrap:
            yield from self._kafka()
        else:
            yield Finding("broker", "skip", "there is no --bootstrap.")

    def _folders(self) -> list[ModelFolder]:
        settings = self.tagging.model
        names = [settings.model, *filter(None, [second_model(settings)])]
        return [ModelFolder.open(name) for name in names]

    def _files(self) -> str:
        found = []
        for folder in self._folders():
            for name in folder.manifest.checksums:
                folder.read(name)
            found.append(f"{folder.manifest.name}:{folder.manifest.version} is whole.")
        return " ".join(found)

    def _cache(self) -> str:
        settings, folders = self.tagging.model, self._folders()
        if not all(is_prepared(own) for each in folders for own in each.manifest.tables.values()):
            raise SetupError(f"The vectors are not in {cache_root()}. Run `orthoner prepare`.")
        for each in folders[:-1] if settings.triton else folders:
            manifest = each.manifest
            if manifest.base and not transformer.is_prepared(each, is_int8(settings, manifest)):
                raise SetupError(
                    f"The weights of {manifest.name} are not in {cache_root()}. "
                    f"Run `orthoner prepare --model {each.path} --precision {settings.precision}`."
                )
        is_detecting = not (self.tagging.model.language_model or self.messages.lang)
        if is_detecting and not (is_unpacked() or os.access(cache_root(), os.W_OK)):
            raise SetupError(
                f"{cache_root()} is read-only and lacks the language detector. "
                "Run `orthoner prepare` where it is writable."
            )
        if settings.triton and folders[-1].manifest.base:
            return f"{folders[-1].manifest.name} needs none on Triton."
        load_pipeline(self.tagging.replace(triton=""), self.messages).close()
        return f"{cache_root()} holds the model's vectors, and they give the right answers."

    def _triton(self) -> Iterator[Finding]:
        devices: list[str | None] = []

        def check() -> str:
            with closing(load_pipeline(self.tagging, self.messages)) as pipeline:
                pipeline.check_engine()
            with closing(TritonChannel(self.tagging.model)) as channel:
                served = pipeline.models[-1]
                devices.append(channel.devices_of(ServedModel(*served.rsplit(":", 1))))
            where = f"on {devices[0]}" if devices[0] else "on a device that it does not tell"
            return f"{self.tagging.model.triton} serves {served} {where}, with the right answers."

        yield from _tried("Triton", check)
        if devices == [ON_CPU]:
            advice = "Give Triton a GPU, or leave out --triton: a worker is faster on its own."
            yield Finding("Triton", "hint", f"the model runs on the CPU. {advice}")

    def _registry(self) -> str:
        Registry(self.messages).check()
        return f"{self.messages.registry_url} answers."

    def _kafka(self) -> Iterator[Finding]:
        worker, admins = self.worker, []
        with ExitStack() as stack:

            def connect() -> str:
                admins.append(stack.enter_context(Clients(self.connection).admin()))
                return f"{len(admins[0].describe_cluster()['brokers'])} in the cluster."

            if not (yield from _tried("broker", connect)):
                return
            [admin] = admins
            if worker.output and worker.dead_letter:
                yield from _tried("topic names", self._names)
            if worker.input_pattern and (
                yield from _tried("input pattern", partial(self._matches, admin))
            ):
                for topic in self._matching(admin)[:_SHOWN_MATCHES]:
                    yield from self._sample(topic)
            outputs = filter(None, [worker.output, worker.dead_letter])
            rights = dict.fromkeys(worker.input_topics, "READ") | dict.fromkeys(outputs, "WRITE")
            for topic, right in rights.items():
                check = partial(self._topic, admin, topic, right)
                is_sound = yield from _tried(f"topic {topic}", check)
                if is_sound and right == "READ" and topic in admin.list_topics():
                    yield from self._sample(topic)
            if worker.group:
                yield from _tried(f"group {worker.group}", partial(self._group, admin))

    def _names(self) -> str:
        check_topic_names(self.worker)
        return "inputs and outputs are apart."

    def _sample(self, topic: str) -> Iterator[Finding]:
        """An empty topic gives no finding."""
        name = f"records of {topic}"
        try:
            if not (values := latest_values(self.connection, topic)):
                return
            sample = InputSample(values, decoder_for(self.messages))
        except OrthonerError as error:
            yield Finding(name, "FAIL", str(error))
            return
        if (yield from _tried(name, sample.check)):
            yield from (Finding(name, "hint", hint) for hint in sample.hints(self.messages.markup))

    def _matching(self, admin: Any) -> list[str]:
        try:
            pattern = re.compile(self.worker.input_pattern)
        except re.error as error:
            raise SetupError(f"It is no regular expression: {error}. Correct it.") from error
        return sorted(filter(pattern.fullmatch, admin.list_topics()))

    def _matches(self, admin: Any) -> str:
        if not (names := self._matching(admin)):
            raise SetupError(
                "No topic that this user may see matches it. Check it, and the rights."
            )
        check_topics(admin, dict.fromkeys(names, "READ"))
        return f"it matches {', '.join(names[:_SHOWN_MATCHES])}."

    def _topic(self, admin: Any, topic: str, right: str) -> str:
        if self.worker.create_topics and topic not in admin.list_topics():
            return "it is missing, and the worker will try to create it."
        check_topics(admin, {topic: right}, may_create=False)
        [described] = admin.describe_topics([topic])
        return f"{len(described['partitions'])} partitions, and this user may {right} it."

    def _group(self, admin: Any) -> str:
        name = self.worker.group
        for attempts_left in reversed(range(_COORDINATOR_ATTEMPTS)):
            try:
                group = admin.describe_groups([name], include_authorized_operations=True)[name]
                break
            except errors.CoordinatorNotAvailableError:  # A new cluster makes one when first asked.
                if not attempts_left:
                    raise
                time.sleep(0.5)
        granted = group.get("authorized_operations") or ["READ"]
        if "Authorization" in str(group.get("error")) or "READ" not in granted:
            raise errors.GroupAuthorizationFailedError(name)
        return f"{len(group['members'])} members, and this user may READ it."
