"""`manifest.json`: what a model version is. docs/models.md describes the format."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

MANIFEST_FORMAT = 1
PIVOT = "en"

TableKind = Literal["pieces", "words", "subwords"]


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    pass


class TableSource(Entry, frozen=True, kw_only=True):
    """A table serves its `languages`, and those written in its `scripts`. With neither: all."""

    kind: TableKind
    source: str
    fingerprint: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    languages: list[str] = []
    scripts: list[str] = []


class Comparison(Entry, frozen=True, kw_only=True):
    fitted: float
    identity: float


class Language(Entry, frozen=True, kw_only=True):
    """The comparisons are why it has the matrix that it has."""

    table: str
    table_fingerprint: str
    matrix: Literal["fitted", "identity"]
    latin_script: bool = True
    dictionary_pairs: int = 0
    precision_at_1: Comparison | None = None
    dev_f1: Comparison | None = None


class DataSource(Entry, frozen=True, kw_only=True):
    name: str
    use: Literal["labels", "text", "dictionaries", "teacher"]
    lang: str = ""
    credit: str = ""
    licence: str = ""


class Probe(Entry, frozen=True, kw_only=True):
    """English words and their emissions, [words, tags]: a test of vectors and engine together."""

    words: list[str]
    emissions: list[list[float]]


class Manifest(Entry, frozen=True, kw_only=True):
    format: int = MANIFEST_FORMAT
    name: str
    version: int
    labels: list[str]
    dimension: int
    tables: dict[str, TableSource]
    languages: dict[str, Language]
    aliases: dict[str, str] = {}
    data: list[DataSource] = []
    probe: Probe
    checksums: dict[str, str] = {}
