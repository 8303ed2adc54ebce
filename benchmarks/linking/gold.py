"""The gold sets, and their texts as the default model tags them."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

import orthoner

Article = dict[str, Any]

# LGL's articles take turns: one to fit the weights on, and one to score.
FITTED, SCORED = slice(0, None, 2), slice(1, None, 2)


def articles(data: Path, name: str) -> list[Article]:
    with gzip.open(data / "redaction-and-linking" / "linking" / f"{name}-dev.jsonl.gz") as file:
        return [orjson.loads(line) for line in file]


def tagged(some: Sequence[Article], link: bool = True) -> list[Any]:
    with orthoner.load(link=link) as tagger:
        return tagger.tag({key: each[key] for key in ("id", "lang", "text")} for each in some)


def overlapping(span: Any, others: Sequence[Any]) -> Iterator[Any]:
    return (each for each in others if each["start"] < span["end"] and each["end"] > span["start"])
