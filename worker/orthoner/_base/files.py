"""The one place where users' text files are opened: compression, encodings and line ends."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from orthoner._base.errors import SetupError

STDIN = Path("-")
MAX_LINE_CHARACTERS = 64 * 1024 * 1024
_HEAD_CHARACTERS = 500_000

_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
PARQUET_START = b"PAR1\x15"
# Read as text, these would only be called badly encoded.
_NOT_TEXT = {
    PARQUET_START: "Parquet. Give its own path if it holds documents, and else save it as CSV",
    b"ARROW1\x00": "an Arrow or Feather file. Save it as Parquet",
    b"Obj\x01": "an Avro file. Save it as JSON Lines or Parquet",
    b"\xd0\xcf\x11\xe0": "an Office file. Save it as CSV or as text",
    b"\x78\x9c": "compressed with zlib, as spaCy's .spacy files are. Export it as JSON",
}


@contextmanager
def open_bytes(path: Path, members: Sequence[str] = ()) -> Iterator[io.BufferedReader]:
    """Open `path` (`-` is stdin), decompressing gzip, bzip2 and xz whatever the file's name.

    Of a zip archive it opens the one file with the first suffix in `members` that any has.
    """
    if path == STDIN and sys.stdin is None:
        raise SetupError("Standard input is closed. Give a file, or pipe the documents in.")
    with ExitStack() as stack:
        stream: Any
        try:
            stream = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise SetupError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(stream)
        head = stream.peek(16)
        if head.startswith(b"PK\x03\x04"):
            stream = stack.enter_context(_zip_member(path, stream, members))
        for magic, decompress in _DECOMPRESSORS.items():
            if head.startswith(magic):
                stream = stack.enter_context(decompress(stream))
        try:
            yield stream
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, BadZipFile) as error:
            raise SetupError(f"{path} is cut off or damaged ({error}). Copy it again.") from error


def _zip_member(path: Path, stream: Any, suffixes: Sequence[str]) -> io.BufferedReader:
    if not suffixes:
        raise SetupError(
            f"{path} is a zip archive or an Office file. Extract it as text, or save it as CSV."
        )
    try:
        archive = ZipFile(stream)
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        for suffix in suffixes:
            if len(found := [name for name in names if name.lower().endswith(suffix)]) == 1:
                return io.BufferedReader(archive.open(found[0]), 1 << 20)  # type: ignore[arg-type]
    except (BadZipFile, RuntimeError) as error:
        raise SetupError(f"Cannot read the archive {path} ({error}). Copy it again.") from error
    raise SetupError(f"{path} does not hold exactly one {suffixes[0]} file. Extract the right one.")


def is_valid_unicode(text: str) -> bool:
    """False for a lone surrogate, which is also what `raw_lines` makes of a bad byte."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def raw_lines(
    path: Path, encoding: str | None = None, keep_ends: bool = False, members: Sequence[str] = ()
) -> Iterator[tuple[int, str]]:
    """Numbered lines. Bad bytes become lone surrogates, for the caller to judge.

    Only LF, CRLF and CR end a line. A line over MAX_LINE_CHARACTERS is cut one past that length.
    """
    with open_bytes(path, members) as stream:
        start = stream.peek(8)
        for magic, kind in _NOT_TEXT.items():
            if start.startswith(magic) and not encoding:
                raise SetupError(f"{path} is {kind}.")
        encoding = encoding or json.detect_encoding(start)
        try:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        except LookupError as error:
            raise SetupError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-8.") from error
        number = 0
        try:
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                rest = line
                while len(rest) > MAX_LINE_CHARACTERS and not rest.endswith(("\r", "\n")):
                    rest = text.readline(MAX_LINE_CHARACTERS + 1)
                # Files joined with cat have a byte order mark on later lines too.
                yield number, (line if keep_ends else line.rstrip("\r\n")).removeprefix("\ufeff")
        except UnicodeError as error:
            raise SetupError(
                f"{path} is not valid {encoding} after line {number}. Save it as UTF-8, "
                "or for documents name its --encoding."
            ) from error
        finally:
            if not stream.closed:
                text.detach()


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    return checked_lines(path, raw_lines(path, encoding))


def checked_lines(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Raises SetupError at a bad byte or an overlong line."""
    for number, line in lines:
        if len(line) > MAX_LINE_CHARACTERS:
            raise SetupError(
                f"{path}:{number}: the line is over {MAX_LINE_CHARACTERS:,} characters. Split it."
            )
        if not is_valid_unicode(line):
            raise SetupError(
                f"{path}:{number}: the text is not UTF-8. Save the file as UTF-8, "
                "or for documents name its encoding, as in --encoding cp1252."
            )
        yield number, line


def read_text(path: Path, encoding: str | None = None) -> str:
    return "\n".join(line for _, line in read_lines(path, encoding))


def with_head(
    lines: Iterable[tuple[int, str]],
) -> tuple[list[str], Iterator[tuple[int, str]]]:
    """The first lines, to tell a format from, and all the lines still to be read."""
    rest, head, size = iter(lines), [], 0
    for numbered in rest:
        head.append(numbered)
        size += len(numbered[1]) + 1
        if size > _HEAD_CHARACTERS:
            break
    return [line.rstrip("\r\n") for _, line in head], chain(head, rest)
