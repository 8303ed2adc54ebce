"""Untokenised text with character spans, as one JSON array or as JSON Lines.

Each item is `{"text", "entities"}`. An entity is `{"start", "end", "label"}` as in our results, or
`{"span": [start, end], "type"}` as in Stockmark's corpus.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import orjson

from orthoner._corpora.sentence import Sentence, Span
from orthoner._errors import SetupError


def read_json_spans(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Sentence]:
    filled = [(number, line) for number, line in lines if line.strip()]
    if filled[0][1].lstrip().startswith("["):
        items = _parse(path, 1, "\n".join(line for _, line in lines))
        for index, item in enumerate(items, 1):
            yield _sentence(f"{path}: item {index}", item)
    else:
        for number, line in filled:
            yield _sentence(f"{path}:{number}", _parse(path, number, line))


def _parse(path: Path, first_line: int, text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise SetupError(
            f"{path}:{first_line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Give one array of objects, or one object on each line."
        ) from error


def _sentence(place: str, item: Any) -> Sentence:
    try:
        text = item["text"]
        spans = sorted(
            Span(entity["span"][0], entity["span"][1], entity["type"])
            if "span" in entity
            else Span(entity["start"], entity["end"], entity["label"])
            for entity in item["entities"]
        )
        if not isinstance(text, str) or any(tuple(map(type, s)) != (int, int, str) for s in spans):
            raise TypeError
    except (KeyError, IndexError, TypeError) as error:
        raise SetupError(
            f'{place}: expected {{"text": "...", "entities": [{{"start": 0, "end": 4, '
            '"label": "LOC"}]}. Correct the item.'
        ) from error
    if any(not 0 <= span.start < span.end <= len(text) for span in spans):
        raise SetupError(f"{place}: a span lies outside the text. Count offsets in code points.")
    if any(left.end > right.start for left, right in pairwise(spans)):
        raise SetupError(f"{place}: two spans overlap. Keep one of them.")
    return Sentence(text, spans)
