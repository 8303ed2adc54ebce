"""A replay's output, which a later run can check and go on with."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from orthoner._base.errors import SetupError
from orthoner._ops.replay.checkpoint import Progress

_CHUNK_BYTES = 1 << 20


class OutputFile:
    """Counts what is written, so it never has to ask a pipe for its position."""

    def __init__(self, stream: BinaryIO, size: int = 0, checksum: int = 0) -> None:
        self._stream, self.size, self.checksum = stream, size, checksum
        self.flush = stream.flush

    def write(self, data: bytes) -> None:
        self._stream.write(data)
        self.size += len(data)
        self.checksum = zlib.crc32(data, self.checksum)


def check_is_free(path: Path, may_replace: bool) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise SetupError(f"Cannot write {path}. Give a file's name in a folder that exists.")
    if path.is_file() and path.stat().st_size and not may_replace:
        raise SetupError(f"{path} exists. Choose another file, or add --restart to replace it.")


@contextmanager
def new_output(path: Path) -> Iterator[OutputFile]:
    with path.open("wb") as stream:
        yield OutputFile(stream)


@contextmanager
def resumed_output(path: Path, progress: Progress) -> Iterator[OutputFile]:
    """Cut back to the checkpoint, so that a batch that was written after it is not doubled."""
    checksum = _checksum(path, progress) if progress.output_bytes else 0
    if checksum is None:
        raise SetupError(
            f"{path} has changed since this replay was interrupted. Add --restart to write it anew."
        )
    with path.open("ab") as stream:
        stream.truncate(progress.output_bytes)
        yield OutputFile(stream, progress.output_bytes, checksum)


def _checksum(path: Path, progress: Progress) -> int | None:
    """Of what the replay wrote, or None if the file does not start with that."""
    if not path.is_file():
        return None
    left, checksum, lines, last = progress.output_bytes, 0, 0, b""
    with path.open("rb") as stream:
        while chunk := stream.read(min(left, _CHUNK_BYTES)):
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
            lines, last = lines + chunk.count(b"\n"), chunk[-1:]
    if progress.output_checksum is None:  # Another run's lines would hardly end at the same byte.
        written = sum(progress.counts.values()) - progress.counts.get("tombstone", 0)
        is_same = (lines, last) == (written, b"\n")
    else:
        is_same = checksum == progress.output_checksum
    return checksum if is_same and not left else None
