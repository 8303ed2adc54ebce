"""The process in which `worker` and `serve` tag, with a time limit on each call."""

import gc
import logging
import math
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar, cast

from orthoner._base.errors import DocumentError, OrthonerError, SetupError, UnavailableError
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.statistics import Statistics
from orthoner._service.child import Child, ChildEndedError
from orthoner._service.list_watcher import watch_lists
from orthoner._service.process import LogFormat, set_up_logging
from orthoner._service.settings import MonitoringSettings
from orthoner._service.time_limit import time_limit

log = logging.getLogger(__name__)

MOST_ENTITIES = 1_000_000  # in a document. More would pass the chart's limit on memory.
_BATCH_SECONDS = 10  # well within the time that SIGTERM allows
_BYTES_A_WORD = 6


class Tagging(Protocol):
    """What lives in the child: a pipeline, with whatever reads its input and writes its output."""

    @property
    def pipeline(self) -> Pipeline: ...

    def check(self) -> None: ...


TaggingT = TypeVar("TaggingT", bound=Tagging)
T = TypeVar("T")


class TaggingProcess(Generic[TaggingT]):
    """Threads may share it. A child that has ended is replaced at the next call.

    `model` is set by `load`. `statistics` are the present child's, as of its last answer.
    """

    def __init__(
        self,
        make: Callable[[], TaggingT],
        monitoring: MonitoringSettings,
        log_name: str = "",
    ) -> None:
        """`make` is pickled, and runs in each child."""
        self.model, self.statistics = "", Statistics()
        self._handler = _Handler(make, log_name, monitoring.log_format)
        self._least_seconds = monitoring.record_timeout
        self._words_per_second = 0.0
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._is_loaded = self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Does not wait for a call, which then raises UnavailableError."""
        self._is_closed = True
        if self._child:
            self._child.kill()

    def load(self) -> None:
        """Blocks for as long as it takes. Raises SetupError or UnavailableError."""
        with self._lock:
            self._loaded_child()

    def call(self, method: Callable[..., T], *arguments: Any, sizes: Sequence[int] = ()) -> T:
        """Gives `method(tagging, *arguments)`, within the time limit of records of these sizes.

        Raises DocumentError if it takes too long, raises or ends the child. The caller then tries
        each record alone. Raises SetupError or UnavailableError if no record is at fault.
        """
        with self._lock:
            child = self._loaded_child()
            try:
                seconds = time_limit(self._least_seconds, sizes, self._words_per_second)
                return cast(T, self._ask(child, (method, *arguments), seconds))
            except ChildEndedError as ended:
                log.error("Tagging %s. Starting it again.", ended)
                detail = (
                    f"Tagging {ended}. Split the document, or allow more memory or a longer "
                    "--record-timeout, and please report it."
                )
                raise DocumentError("processing_failed", detail) from None

    def check(self) -> None:
        """Raises UnavailableError or SetupError unless the engine and the registry are there."""
        try:
            self.call(_check)
        except DocumentError:
            raise UnavailableError("The engine could not be checked.") from None

    def batch_bytes(self, most: int) -> int:
        """`most`, or less for a model so slow that such a batch would take minutes."""
        return int(min(most, self._words_per_second * _BYTES_A_WORD * _BATCH_SECONDS))

    def reload_lists(self) -> None:
        """Safe in a signal handler."""
        if self._child:
            self._child.send_signal(signal.SIGHUP)

    def _loaded_child(self) -> Child:
        self._check_open()
        if self._child is None or not self._child.is_alive:
            self._child, self._is_loaded = Child(self._handler), False
        if not self._is_loaded:
            try:
                self.model, self._words_per_second = self._ask(self._child, (_describe,))
            except ChildEndedError as ended:
                kind = UnavailableError if self.model else SetupError  # It has loaded before.
                raise kind(f"Loading the model {ended}. It may need more memory.") from None
            self._is_loaded = True
        return self._child

    def _ask(self, child: Child, request: tuple[Any, ...], seconds: float = math.inf) -> Any:
        try:
            answer, statistics = child.ask(request, seconds)
        except ChildEndedError:
            self._check_open()
            raise
        vars(self.statistics).update(vars(statistics))
        if isinstance(answer, OrthonerError):
            raise answer
        return answer

    def _check_open(self) -> None:
        if self._is_closed:
            raise UnavailableError("Tagging has stopped.")


class _Handler:
    """The child's side. It loads at the first request, or at the next if a server was away."""

    def __init__(self, make: Callable[[], Tagging], log_name: str, log_format: LogFormat) -> None:
        self._make, self._log_name, self._log_format = make, log_name, log_format
        self._tagging: Tagging | None = None

    def __call__(self, method: Callable[..., object], *arguments: Any) -> tuple[object, Statistics]:
        try:
            self._tagging = self._tagging or self._loaded()
        except OrthonerError as error:
            return error, Statistics()
        try:
            answer = method(self._tagging, *arguments)
        except OrthonerError as error:
            answer = error
        except Exception as error:
            # The type and the line alone: an exception's message may quote the text.
            cause, last = type(error).__name__, traceback.extract_tb(error.__traceback__)[-1]
            log.error("Tagging raised %s at %s:%s.", cause, last.filename, last.lineno)
            detail = f"Tagging raised {cause}. Please report it, with the document."
            answer = DocumentError("processing_failed", detail)
        return answer, self._tagging.pipeline.statistics

    def _loaded(self) -> Tagging:
        set_up_logging(self._log_name, self._log_format)
        try:
            tagging = self._make()
        except OSError as error:
            raise SetupError(
                f"{error}. Check the path, its permissions and the free space."
            ) from error
        tagging.pipeline.most_entities = MOST_ENTITIES
        watch_lists(tagging.pipeline)
        gc.freeze()  # A full collection would walk every module, and pause us for 40 ms.
        return tagging


def _describe(tagging: Tagging) -> tuple[str, float]:
    return tagging.pipeline.model, tagging.pipeline.words_per_second


def _check(tagging: Tagging) -> None:
    tagging.check()
