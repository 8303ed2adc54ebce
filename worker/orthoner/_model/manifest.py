"""`manifest.json`: what a model version is. docs/models.md describes the format."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr

from orthoner._base.arrays import Floats

MANIFEST_FORMAT = 3
PIVOT = "en"
# For a manifest that has none. `python -m benchmarks.cascade` measures them.
_SMALL_MODELS_DOUBTS = (
    0.239,
    0.0387,
    0.026,
    0.018,
    0.0123,
    0.00777,
    0.00427,
    0.00179,
    0.000477,
    7.78e-05,
    0.0,
)

TableKind = Literal["pieces", "words", "subwords"]
# `vectors`: a graph turns a word's aligned vector into its code, on Triton too.
# `codes`: the worker turns each word into bytes. `transformer`: it reads pieces in context.
EncoderKind = Literal["vectors", "codes", "transformer"]
ReaderKind = Literal["bilstm", "lstm", "window"]


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    pass


class TableSource(Entry, frozen=True, kw_only=True):
    """A table serves its `languages`, and those written in its `scripts`. With neither: all."""

    kind: TableKind | Literal["unigram"]
    source: str
    fingerprint: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    top: int = 0  # how many of a file's words are used; 0 for all
    languages: list[str] = []
    scripts: list[str] = []


class Comparison(Entry, frozen=True, kw_only=True):
    fitted: float
    identity: float


class Language(Entry, frozen=True, kw_only=True):
    """The comparisons are why it has the matrix that it has.

    `number` tells the network the language. It is 0 for all that it saw no real text of.
    """

    table: str
    table_fingerprint: str
    matrix: Literal["fitted", "identity"]
    latin_script: bool = True
    dictionary_pairs: int = 0
    precision_at_1: Comparison | None = None
    dev_f1: Comparison | None = None
    number: int = 0
    trained_on: list[Literal["labels", "teacher", "translations"]] = []
    measured_f1: dict[str, float] = {}  # by corpus


class Measured(Entry, frozen=True, kw_only=True):
    """F1 by label, on gold or else against the teacher's labels of held-out text.

    `f1` is over people, places and organisations together. `entities` is how many that rests on.
    """

    against: Literal["gold", "teacher"]
    f1: float
    by_label: dict[str, float]
    entities: int


class DataSource(Entry, frozen=True, kw_only=True):
    name: str
    use: Literal["labels", "text", "dictionaries", "teacher", "base"]
    lang: str = ""
    credit: str = ""
    licence: str = ""


class Base(Entry, frozen=True, kw_only=True):
    """The pretrained transformer under an adapter. `source` is a name on the hub, or a folder."""

    source: str
    revision: str = ""
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]  # of its model.safetensors
    layers: int  # how many of its first layers are used
    window: int  # the most pieces that it reads at once, with the two that mark the ends
    heads: int
    first_position: int  # RoBERTa counts from after its padding id, and BERT from 0
    epsilon: float  # of its norms


class Probe(Entry, frozen=True, kw_only=True):
    """English words and their emissions, [words, tags]: a test of vectors and engine together."""

    words: list[str]
    emissions: list[list[float]]


class Calibration(Entry, frozen=True, kw_only=True):
    """Platt scaling: a line through the log odds of the CRF's probability."""

    slope: float = 1.0
    bias: float = 0.0

    def apply(self, scores: Floats) -> Floats:
        scaled: Floats = 1 / (1 + np.exp(-self.slope * log_odds(scores) - self.bias))
        return scaled


def log_odds(scores: Floats) -> Floats:
    bounded = scores.clip(1e-6, 1 - 1e-6)
    odds: Floats = np.log(bounded / (1 - bounded))
    return odds


class Manifest(Entry, frozen=True, kw_only=True):
    format: int = 1
    name: str
    version: int
    labels: list[str]
    encoder: EncoderKind = "vectors"
    reader: ReaderKind = "bilstm"
    base: Base | None = None
    dimension: int
    tables: dict[str, TableSource]
    languages: dict[str, Language]
    aliases: dict[str, str] = {}
    data: list[DataSource] = []
    network: dict[str, Any] = {}  # the recipe's, for fine-tuning
    calibration: Calibration = Calibration()
    probe: Probe
    checksums: dict[str, str] = {}
    coarse: dict[str, str] = {}  # what a fine label is shown as, where "" is nothing
    shares: str = ""  # NAME:VERSION, whose folder holds the files that this one lacks
    measured: dict[str, Measured] = {}  # by language
    # For a cascade: the doubt over which lie 0%, 10%, ..., 100% of the words of dev text.
    doubts: tuple[float, ...] = _SMALL_MODELS_DOUBTS

    def __post_init__(self) -> None:
        """Before format 3, the format's number told the encoder, and the recipe the reader."""
        if self.format < 3:
            force_setattr(self, "encoder", "vectors" if self.format == 1 else "codes")
            force_setattr(self, "reader", self.network.get("kind", "bilstm"))

    def as_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"
