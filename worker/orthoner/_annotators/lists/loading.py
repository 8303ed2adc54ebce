"""From the settings to the annotators of `--names` and `--patterns`."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.lists.name_index import Matching, NameIndex
from orthoner._annotators.lists.names_file import read_entries
from orthoner._annotators.lists.reloading import Reloading, Versioned
from orthoner._annotators.lists.settings import ListSettings
from orthoner._annotators.lists.values import ListText
from orthoner._base.cache import cache_root, cached_folder
from orthoner._base.errors import SetupError

log = logging.getLogger(__name__)

_LEAST_CACHED_BYTES = 256 * 1024  # A smaller file is compiled in a moment.
_FORMAT = 1  # of a compiled list


def list_annotators(
    settings: ListSettings, is_linked: bool, redacted_labels: Collection[str]
) -> Iterator[Annotator]:
    if settings.names:
        matching = Matching(settings.names_ignore_case, settings.names_inflected, is_linked)
        build = partial(NameList, **asdict(matching), redacted_labels=redacted_labels)
        yield _reloading("names", settings.names, partial(_index_of, matching=matching), build)
    if settings.patterns:
        from orthoner._annotators.lists.patterns_file import read_patterns
        from orthoner._annotators.lists.user_patterns import UserPatterns

        yield _reloading("patterns", settings.patterns, read_patterns, UserPatterns)


def _reloading(
    kind: str, setting: str, read: Callable[[Path], Any], build: Callable[[Any], Versioned]
) -> Annotator:
    if isinstance(setting, ListText):  # It has no file that could change.
        return Reloading(kind, Path(os.devnull), lambda _: setting.rows, build)
    return Reloading(kind, Path(setting), read, build)


class _BadListError(Exception):
    """Carries a fault of the list past the handling of faults of the cache."""


def _index_of(path: Path, matching: Matching) -> NameIndex:
    """A large file is compiled once into the cache, under a digest of its bytes."""
    if not (os.access(path, os.R_OK) and path.is_file() and _is_large(path)):
        return NameIndex.compiled(read_entries(path), matching)
    digest, source = _digest(path, matching), f"{path.absolute()} {matching}"

    def build(folder: Path) -> None:
        log.info("Compiling --names %s, once for this cache.", path)
        try:
            index = NameIndex.compiled(read_entries(path), matching)
            if _digest(path, matching) != digest:
                raise SetupError(f"{path} changed while it was being read. Try again.")
        except SetupError as error:
            raise _BadListError(error) from error
        index.save(folder)
        _remove_compiled(source)
        (folder / "source").write_bytes(os.fsencode(source))

    try:
        return NameIndex.mapped(cached_folder(f"names/{digest}", build))
    except _BadListError as error:
        raise error.args[0] from None
    except (SetupError, OSError, ValueError, EOFError) as error:
        log.warning("Compiling --names in memory, as its copy in the cache failed: %s", error)
        return NameIndex.compiled(read_entries(path), matching)


def _is_large(path: Path) -> bool:
    return path.stat().st_size >= _LEAST_CACHED_BYTES


def _digest(path: Path, matching: Matching) -> str:
    """Another release may cut names into other tokens."""
    digest = hashlib.sha256(f"{_FORMAT} {version('orthoner')} {matching}".encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()[:32]


def _remove_compiled(source: str) -> None:
    """What was made of the same file before it changed. A process that maps it keeps its copy."""
    for marker in cache_root().glob("names/*/source"):
        if marker.read_bytes() == os.fsencode(source):
            shutil.rmtree(marker.parent, ignore_errors=True)
