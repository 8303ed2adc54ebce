"""Recipes and checkpoints of formats 1 and 2, translated into today's.

A checkpoint was named after a digest of these schemas, so their keys and order must not change.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType, field
from msgspec.structs import asdict

from orthoner._base.errors import SetupError
from orthoner._base.structs import convert
from orthoner._model.lexicon import Lexicon
from orthoner_train.checkpoints import load_state, save_state
from orthoner_train.data.shards import Shard
from orthoner_train.recipe import (
    AlignmentRecipe,
    Count,
    Part,
    Positive,
    Rate,
    Recipe,
    Section,
    Share,
    TableRecipe,
    VectorsRecipe,
    digest,
)

log = logging.getLogger(__name__)

Values = dict[str, Any]

_TEACHER = "teacher"
_ADAPTER_RATE = 10  # times the rate at which a teacher's layers were tuned whole


class _Augment(Section, frozen=True, kw_only=True):
    joined: Share = 0.0
    recased: Share = 0.0
    swapped_names: Share = 0.0
    decorated: Share = 0.0
    particles: Share = 0.0
    translated_words: Count = 0
    translated_languages: list[str] = []
    stand_ins: bool = False


class _Corpus1(Section, frozen=True, kw_only=True):
    path: str
    lang: str
    train: Part = False
    dev: Part = False
    text: Part = False
    test: Part = False
    measure_only: bool = False
    teacher_words: Count = 0
    repeat: Rate = 1.0
    trim_attached: bool = False
    encoding: str | None = None
    tag_names: str | UnsetType = UNSET
    gold_offsets: str | UnsetType = UNSET
    credit: str = ""
    licence: str = ""


class _Network1(Section, frozen=True, kw_only=True):
    kind: Literal["bilstm", "lstm", "window"] = "bilstm"
    lookup: Literal["pretrained", "random", "fine-tuned"] = "pretrained"
    projection: Positive = 127
    hidden: Positive = 126
    layers: Positive = 1
    neighbours: Count = 2
    shapes: bool = True
    table_facts: bool = False
    language: bool = False
    gazetteer: str = ""
    capitals: bool = False
    spelling_rows: Count = 0
    spelling_width: Positive = 16
    dropout: Share = 0.2
    spelling_dropout: Share = 0.4


class _Training1(Section, frozen=True, kw_only=True):
    epochs: Positive = 20
    patience: Positive = 3
    batch_words: Positive = 1000
    learning_rate: Rate = 0.003


class _Teacher1(Section, frozen=True, kw_only=True):
    model: str
    layers: Positive = 12
    tuned_layers: Positive = 6
    batch_pieces: Positive = 512
    learning_rate: Rate = 1e-4


class _Recipe1(Section, frozen=True, kw_only=True):
    format: int = 1
    name: str
    seed: Count = 1
    labels: list[str] = []
    rename: dict[str, str] = {}
    tables: dict[str, TableRecipe] = {}
    corpus: list[_Corpus1]
    alignment: AlignmentRecipe = field(default_factory=AlignmentRecipe)
    network: _Network1 = field(default_factory=_Network1)
    training: _Training1 = field(default_factory=_Training1)
    augment: _Augment = field(default_factory=_Augment)
    teacher: _Teacher1 | None = None


class _Teacher2(Section, frozen=True, kw_only=True):
    model: str
    words: Positive
    layers: Count = 0
    tuned_layers: Count = 24
    hardest: Share = 0.25
    epochs: Positive = 4
    window: Positive = 256
    batch_words: Positive = 8000
    learning_rate: Rate = 2.5e-5


class _Mix2(Section, frozen=True, kw_only=True):
    size_power: Share = 0.5
    nameless: Share = 0.5
    anonymous: Share = 0.1
    as_xhosa: Share = 0.0
    languages: dict[str, Rate] = {}


class _Stage2(Section, frozen=True, kw_only=True):
    words: Positive
    readers: list[str] = []
    batch_words: Positive = 3000
    learning_rate: Rate = 0.004
    pace: tuple[Share, Share] = (1.0, 0.0)
    dropout: Share = 0.1
    row_dropout: Share = 0.3
    imitation: float = 0.5
    orthogonal_updates: bool = True


class _Recipe2(Section, frozen=True, kw_only=True):
    """Today's schema checks the sections that have hardly changed."""

    format: int
    name: str
    seed: Count = 1
    labels: list[str]
    coarse: dict[str, str] = {}
    encoder: Values
    hidden: Positive = 126
    readers: dict[str, Values]
    stage: list[_Stage2]
    gold: list[Values]
    text: list[Values] = []
    teacher: _Teacher2 | None = None
    alignment: AlignmentRecipe = field(default_factory=AlignmentRecipe)
    mix: _Mix2 = field(default_factory=_Mix2)
    augment: _Augment = field(default_factory=_Augment)


def translated(values: Values, number: int, path: Path) -> Recipe:
    """From the values of a recipe of format 1 or 2."""
    old = convert(values, _Recipe1, path) if number == 1 else convert(values, _Recipe2, path)
    new = _from_first(old) if isinstance(old, _Recipe1) else _from_second(old)
    new |= {"name": old.name, "seed": old.seed, "labels": old.labels, "alignment": old.alignment}
    return convert(msgspec.to_builtins(new | {"translated_from": old}), Recipe, path)


def network_sections(network: Values) -> tuple[Values, Values]:
    """The encoder and the reader in a `network` of format 1, which had the keys of both."""
    encoder = {key: network[key] for key in VectorsRecipe.__struct_fields__ if key in network}
    reader = {key: network[key] for key in ("kind", "hidden", "layers", "neighbours")}
    return encoder | {"kind": "vectors"}, reader


def _from_first(old: _Recipe1) -> Values:
    network = old.network
    encoder, reader = network_sections(asdict(network))
    if network.kind == "window" and reader.pop("layers") > 1:
        log.warning("A window reader has one layer. Delete `network.layers`.")
    dropouts = {"dropout": network.dropout, "row_dropout": network.spelling_dropout}
    labelled = [each for each in old.corpus if each.train or each.dev or each.test or not each.text]
    corpora = [_corpus(each, old) for each in labelled]
    taught = {"teacher": _TEACHER} if old.teacher else {"keep": True}
    new: Values = {
        "stage": [asdict(old.training) | dropouts],
        "augment": old.augment,
        "corpus": corpora,
        "text": [_file(each) | taught | {"part": each.text} for each in old.corpus if each.text],
    }
    if old.tables:
        new |= {"encoder": encoder | {"tables": old.tables}, "readers": {old.name: reader}}
    elif network != _Network1(dropout=network.dropout, spelling_dropout=network.spelling_dropout):
        raise SetupError("`network` has no effect without `tables`. Add them, or delete it.")
    sampled = [
        entry | {"weight": each.teacher_words, "dev": False, "test": False}
        for each, entry in zip(labelled, corpora, strict=True)
        if each.teacher_words
    ]
    if bool(old.teacher) != bool(sampled):
        raise SetupError(
            "A `teacher` learns from the corpora's `teacher_words`. Give both or none."
        )
    if old.teacher:
        words = sum(each.teacher_words for each in labelled)
        stage = {"words": words, "batch_words": old.teacher.batch_pieces * 2 // 3}
        own = {"corpus": sampled, "mix": {"size_power": 0, "nameless": 0.3}}
        new["teachers"] = {_TEACHER: _teacher(old, old.teacher, stage) | own}
    return new


def _file(old: _Corpus1) -> Values:
    shared = {key: getattr(old, key) for key in ("path", "lang", "credit", "licence")}
    return shared | {"weight": old.repeat, "encoding": old.encoding or ""}


def _corpus(old: _Corpus1, recipe: _Recipe1) -> Values:
    if old.measure_only and old.train:
        raise SetupError(f"The labels of {old.path} are for measuring only. Drop `train`.")
    renamed = recipe.rename
    if labels := recipe.labels:  # They alone were kept.
        kept = {label: label for label in labels} | renamed
        renamed = {kind: label for kind, label in kept.items() if label in labels} | {"*": "O"}
    own = ("train", "dev", "test", "trim_attached", "tag_names", "gold_offsets")
    return (
        _file(old)
        | {key: value for key in own if (value := getattr(old, key))}
        | {"map": renamed, "group": "measure" if old.measure_only else "gold"}
    )


def _from_second(old: _Recipe2) -> Values:
    mix, stages = asdict(old.mix), [asdict(stage) for stage in old.stage]
    for stage in stages:
        stage["schedule"] = stage.pop("pace")
        stage["orthogonal_updates"] = old.stage[0].orthogonal_updates
    augment = asdict(old.augment) | {key: mix.pop(key) for key in ("anonymous", "as_xhosa")}
    every_part = dict.fromkeys(("train", "dev", "test", "with_measuring_sets"), True)
    new: Values = {
        "coarse": old.coarse,
        "encoder": old.encoder | {"kind": "codes"},
        "readers": {name: each | {"hidden": old.hidden} for name, each in old.readers.items()},
        "stage": stages,
        "corpus": [each | every_part if "described" in each else each for each in old.gold],
        "text": old.text,
        "augment": augment | {"swapped_labels": ["PER", "LOC", "ORG"]},
        "mix": mix,
        "measured_words": 15_000,
    }
    if teacher := old.teacher:
        share = 1 if teacher.tuned_layers else teacher.hardest * teacher.epochs
        stage = {"words": round(share * teacher.words), "batch_words": teacher.batch_words}
        own = {"corpus": new["corpus"], "mix": mix, "augment": old.augment, "measured_words": 500}
        new["teachers"] = {_TEACHER: _teacher(old, teacher, stage) | own}
        new["teachers"][_TEACHER]["encoder"]["window"] = teacher.window
    return new


def _teacher(recipe: _Recipe1 | _Recipe2, old: _Teacher1 | _Teacher2, stage: Values) -> Values:
    """Adapters take the place of the layers that were tuned whole."""
    layers = {"layers": old.layers, "adapted_layers": old.tuned_layers}
    rate = old.learning_rate * (_ADAPTER_RATE if old.tuned_layers else 1 / 3)
    return {
        "name": _TEACHER,
        "seed": recipe.seed,
        "labels": recipe.labels,
        "encoder": {"kind": "transformer", "source": old.model, **layers},
        "readers": {_TEACHER: {}},
        "stage": [stage | {"learning_rate": rate}],
    }


def checkpoint_names(
    recipe: Recipe,
    lexicon: Lexicon,
    starts: object,
    stages: Sequence[Sequence[tuple[Shard, float]]],
) -> Iterator[str]:
    """What the release that read this recipe called each stage's checkpoint.

    `starts` are the checksums of the readers' starts, and `stages` the weighted shards of each.
    """
    old = recipe.translated_from
    if old["format"] == 1:
        examples = [(e.lang, e.words, e.spans) for shard, _ in stages[0] for e in shard]
        yield f"checkpoint-{digest(old, lexicon.tables, lexicon.languages, examples)}.pt"
        return
    encoder = msgspec.to_builtins(recipe.encoder)
    del encoder["kind"], encoder["lists"]
    readers = {
        name: {"layers": each.layers, "head": each.head, "start": each.start}
        for name, each in recipe.readers.items()
    }
    network = (encoder, old["hidden"], readers, recipe.alignment)
    name = digest(recipe.seed, starts, network, old["mix"], old["augment"])
    for stage, shards in zip(old["stage"], stages, strict=True):
        name = digest(name, stage, [(shard.folder.name, weight) for shard, weight in shards])
        yield f"stage-{name}.pt"


def translate_checkpoint(old: Path, new: Path) -> None:
    """Writes `new`, unless it exists or `old` does not."""
    if new.exists() or not old.exists():
        return
    state = load_state(old)
    if "history" in state:
        state |= {"optimisers": [state.pop("optimizer")], "rounds": len(state["history"])}
    else:
        state["rounds"] = state.pop("pools")
    # The CRF's three weights were the last of the first optimiser's, and are now the first.
    first = state["optimisers"][0]
    count = len(first["param_groups"][0]["params"])
    first["state"] = {(index + 3) % count: own for index, own in first["state"].items()}
    save_state(state, new)
