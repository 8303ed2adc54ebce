"""An annotator that is made from a user's file, and made again when that file changes."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.lists.state import ListState
from orthoner._base.errors import SetupError
from orthoner._messages.results import Result

if TYPE_CHECKING:
    from orthoner._annotators.lists.listed_names import NameList
    from orthoner._annotators.lists.user_patterns import UserPatterns

Versioned: TypeAlias = "NameList | UserPatterns"

log = logging.getLogger(__name__)

ContentT = TypeVar("ContentT")

_SETTLING_SECONDS = 0.2  # A file that changes meanwhile is still being written.


class Reloading(Generic[ContentT]):
    """Names its version in each result, under `kind`. One thread may refresh while another tags."""

    def __init__(
        self,
        kind: str,
        path: Path,
        read: Callable[[Path], ContentT],
        build: Callable[[ContentT], Versioned],
    ) -> None:
        """`read` and `build` raise SetupError, and here so does this."""
        self.kind, self._path, self._read, self._build = kind, path, read, build
        self._can_change = path.is_file()  # A pipe is read once.
        self.needed_labels: Collection[str] = ()  # A file without one of them is a bad one.
        self._seen = self._stamp()
        self._current = self._loaded()
        self.state = ListState(self._current.version)
        self._path = path.absolute()  # A Python caller may change its directory.

    @property
    def labels(self) -> Sequence[str]:
        return self._current.labels

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        annotator = self._current
        annotator.annotate(batch, results)
        for result in results:
            result.setdefault("lists", {})[self.kind] = annotator.version

    def refresh(self, is_forced: bool = False) -> None:
        """Reads the file if it has changed. A bad one is logged once, and the old one stays."""
        if not self._can_change or ((stamp := self._stamp()) == self._seen and not is_forced):
            return
        time.sleep(_SETTLING_SECONDS)
        try:
            loaded, fault = self._loaded(), None
        except Exception as error:  # Whatever a file does, the next one must be read.
            loaded, fault = self._current, error
        if self._stamp() != stamp:
            return
        self._seen, self._current = stamp, loaded
        self.state.version, self.state.is_stale = loaded.version, fault is not None
        if fault is None:
            self.state.reloads += 1
            log.info("Reloaded --%s %s as version %s.", self.kind, self._path, loaded.version)
        else:
            self.state.failures += 1
            log.error("Keeping version %s of --%s. %s", loaded.version, self.kind, fault)

    def _loaded(self) -> Versioned:
        annotator = self._build(self._read(self._path))
        for label in sorted({*self.needed_labels} - {*annotator.labels}):
            raise SetupError(
                f"{self._path} no longer has the label {label}, so nothing would be redacted as "
                "such. Put it back, or restart without it in --redact."
            )
        return annotator

    def _stamp(self) -> tuple[int, ...]:
        """Of what the path leads to, so that a swapped symbolic link is a change."""
        try:
            found = self._path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
