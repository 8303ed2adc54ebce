"""A recipe: the TOML file that says how to make a model. docs/training.md lists its keys."""

import hashlib
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from orthoner._model.manifest import TableKind

RECIPE_FORMAT = 3
NAME_PATTERN = r"^[A-Za-z0-9][\w.-]*$"

Name = Annotated[str, Meta(pattern=NAME_PATTERN)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(gt=0)]
Weight = Annotated[float, Meta(ge=0)]
# All of a file, none of it, or the sentences between two fractions of it.
Part = bool | tuple[Share, Share]
Input = Literal["matrices", "vectors", "pieces", "spelling", "romanised", "gazetteer", "language"]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class CorpusRecipe(Section, frozen=True, kw_only=True):
    """Labelled files by `path`, or every set that an `about.json` among `described` describes."""

    path: str = ""
    described: str = ""
    lang: str = ""
    train: Part = False
    dev: Part = False
    test: Part = False
    map: dict[str, str] = {}
    complete: list[str] = []
    trim_attached: bool = False
    group: str = "gold"
    weight: Rate = 1.0
    sets: dict[str, Weight] = {}
    with_measuring_sets: bool = False
    encoding: str = ""
    tag_names: str = ""
    gold_offsets: str = ""
    credit: str = ""
    licence: str = ""


class TextRecipe(Section, frozen=True, kw_only=True):
    """Plain text for a teacher to label. Without one, the files carry a model's labels already."""

    path: str
    lang: str = ""
    teacher: str = ""
    keep: bool = False  # In tuning, the model is to keep its answers on it.
    part: Part = True
    sentences: Count = 0
    hardest: Share = 1.0
    words: dict[str, Count] = {}  # to label, the hardest first, by language
    sources: dict[str, Rate] = {}  # weigh how hard their sentences count
    leave_out: list[str] = []
    parallel: list[str] = []
    held_out: Count = 0
    sure: Share = 0.6
    samples: Count = 0  # of each sentence's labels, by their probabilities
    complete: list[str] = []
    by_capitals: bool = False  # For a language that the teacher hardly knows.
    weight: Rate = 1.0
    languages: dict[str, Weight] = {}
    from_stage: Positive = 1
    encoding: str = ""
    credit: str = ""
    licence: str = ""


class TableRecipe(Section, frozen=True, kw_only=True):
    kind: TableKind
    source: str
    dimension: Positive = 300
    top: Count = 0
    languages: list[str] = []
    scripts: list[str] = []


class NameList(Section, frozen=True, kw_only=True):
    """Columns of names in a CSV or TSV file with a heading."""

    path: str
    columns: Annotated[list[str], Meta(min_length=1)]
    credit: str = ""
    licence: str = ""


class CodesRecipe(Section, frozen=True, kw_only=True, tag="codes", tag_field="kind"):
    """A word's code from its pieces, spelling and lists, all of which the model holds itself."""

    source: str
    dimension: Positive = 96
    source_width: Positive = 512
    piece_width: Positive = 64
    spelling_rows: Positive = 400_000
    spelling_width: Positive = 16
    hidden: Positive = 256
    # The int8 copy adds two numbers to a code and two units to a layer, which makes round sizes.
    code: Positive = 126
    counted_text: str = ""
    gazetteer: bool = True
    lists: Annotated[list[NameList], Meta(max_length=4)] = []
    scripts: list[str] = []
    dictionary_of: dict[str, str] = {}
    without: list[Input] = []


class VectorsRecipe(Section, frozen=True, kw_only=True, tag="vectors", tag_field="kind"):
    """A word's vector from tables outside the model, such as fastText's."""

    tables: dict[str, TableRecipe] = {}
    lookup: Literal["pretrained", "random", "fine-tuned"] = "pretrained"
    projection: Positive = 127
    shapes: bool = True
    table_facts: bool = False
    language: bool = False
    gazetteer: str = ""
    capitals: bool = False
    spelling_rows: Count = 0
    spelling_width: Positive = 16


class TransformerRecipe(Section, frozen=True, kw_only=True, tag="transformer", tag_field="kind"):
    """The first `layers` of a hub model, frozen, with low-rank adapters on the last of them."""

    source: str
    revision: str = "main"
    layers: Count = 0  # all
    adapted_layers: Count = 10
    rank: Positive = 32
    window: Annotated[int, Meta(ge=16)] = 192


EncoderRecipe = CodesRecipe | VectorsRecipe | TransformerRecipe


class ReaderRecipe(Section, frozen=True, kw_only=True):
    kind: Literal["bilstm", "lstm", "window"] = "bilstm"
    layers: Positive = 1
    hidden: Positive = 126
    head: Positive = 64
    neighbours: Count = 2
    start: str = ""  # a finished model to go on from


class AlignmentRecipe(Section, frozen=True, kw_only=True):
    dictionaries: str = ""
    english_column: Literal[1, 2] = 1
    matrices: str = ""
    languages: list[str] = []
    plain: bool = False
    true_case: bool = False
    aliases: dict[str, str] = {}
    credit: str = ""
    licence: str = ""


class MixRecipe(Section, frozen=True, kw_only=True):
    """Which sentences are drawn."""

    size_power: Share = 0.5
    nameless: Share = 0.5
    labels: dict[str, Weight] = {}
    languages: dict[str, Rate] = {}
    context: Share = 0.0


class AugmentRecipe(Section, frozen=True, kw_only=True):
    """The share of the drawn sentences that each edit changes."""

    joined: Share = 0.0
    recased: Share = 0.0
    swapped_names: Share = 0.0
    swapped_labels: list[str] = []  # all
    decorated: Share = 0.0
    particles: Share = 0.0
    as_xhosa: Share = 0.0
    ciphered: Share = 0.0
    technical: Share = 0.0
    planted_names: list[str] = []  # languages
    anonymous: Share = 0.0
    translated_words: Count = 0
    translated_languages: list[str] = []
    stand_ins: bool = False


class StageRecipe(Section, frozen=True, kw_only=True):
    """So many `words` or `epochs`. The rate's factor runs in a line along `schedule`."""

    words: Count = 0
    epochs: Count = 0
    patience: Count = 0
    minutes: Weight = 0
    readers: list[str] = []
    batch_words: Positive = 3000
    learning_rate: Rate = 0.004
    schedule: tuple[Share, Share] = (1.0, 0.0)
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    row_dropout: Share = 0.3
    imitation: Weight = 0.5
    orthogonal_updates: bool = False
    augment: AugmentRecipe | None = None  # in place of the recipe's


class Recipe(Section, frozen=True, kw_only=True):
    """Without an `encoder` and `readers`, it tunes the model that `--from` names."""

    format: Literal[3] = 3
    name: Name
    seed: Count = 1
    labels: list[str] = []
    coarse: dict[str, str] = {}
    encoder: EncoderRecipe | None = None
    readers: dict[Name, ReaderRecipe] = {}
    stage: Annotated[list[StageRecipe], Meta(min_length=1)]
    corpus: Annotated[list[CorpusRecipe], Meta(min_length=1)]
    text: list[TextRecipe] = []
    teachers: "dict[Name, Recipe]" = {}
    alignment: AlignmentRecipe = field(default_factory=AlignmentRecipe)
    mix: MixRecipe = field(default_factory=MixRecipe)
    augment: AugmentRecipe = field(default_factory=AugmentRecipe)
    measured_words: Count = 0  # of each dev and test set; 0 for all
    translated_from: dict[str, Any] = {}  # the recipe as it was, if of an older format


def digest(*settings: object) -> str:
    """A short name for what a result was made from, so that a stale one is never reused."""
    return hashlib.sha256(msgspec.json.encode(settings)).hexdigest()[:12]
