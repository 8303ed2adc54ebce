"""Read a corpus file, telling its format from its content."""

import re
from pathlib import Path

from orthoner._corpora.columns import read_columns
from orthoner._corpora.inline import looks_inline, read_inline
from orthoner._corpora.json_spans import read_json_spans
from orthoner._corpora.sentence import Sentence
from orthoner._errors import SetupError
from orthoner._files import read_lines

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*(\{|$))')


def read_corpus(path: Path, encoding: str | None = None) -> list[Sentence]:
    """Raises SetupError, with the file and line, on anything that it cannot read."""
    lines = list(read_lines(path, encoding))
    content = (line for _, line in lines if line.strip())
    first = next((line for line in content if not line.startswith(("#", "-DOCSTART-"))), None)
    if first is None:
        raise SetupError(f"{path} holds no sentences. Check the path.")
    if _JSON_START.match(first):
        return list(read_json_spans(path, lines))
    if looks_inline(first):
        return list(read_inline(path, lines))
    return list(read_columns(path, lines))
