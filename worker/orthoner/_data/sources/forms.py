"""Which form a text file has, told from its first lines and its name."""

import re
from collections.abc import Sequence
from pathlib import Path

from orthoner._data.corpora.exports import is_one_json_value
from orthoner._data.corpora.tagged import looks_tagged
from orthoner._data.sources.headings import Headings
from orthoner._data.sources.spreadsheet import find_header

# An object, or spaCy's pair of a text and its entities.
_JSON_LINE = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*"([^"\\]|\\.)*+"\s*,\s*[\[{])')


def form_of(path: Path, head: Sequence[str], headings: Headings) -> str:
    """A value of `--file-format`."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if is_one_json_value(head):
        return "json"
    if not _is_object(head[0] if head else "") and looks_tagged(head):
        return "corpus"
    if suffixes & {".jsonl", ".ndjson", ".json"}:
        return "jsonl"
    header = find_header(path, head, headings)
    if suffixes & {".csv", ".tsv"} or (header and header.line == 0 and header.columns[1:]):
        return "csv"
    return "jsonl" if any(map(_JSON_LINE.match, head[:100])) else "text"


def _is_object(line: str) -> bool:
    """Looking for columns of tags in long lines of JSON would delay the first answer."""
    return line.startswith('{"') and line.rstrip().endswith("}")
