"""Reads a recipe of any format, and refuses one with a key that it does not act on."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._base.structs import check_format, convert, read_toml
from orthoner_train import old_formats
from orthoner_train.recipe import (
    RECIPE_FORMAT,
    CodesRecipe,
    EncoderRecipe,
    Recipe,
    Section,
    TransformerRecipe,
    VectorsRecipe,
)

_INHERITED_BY_TEACHERS = ("seed", "labels", "corpus", "mix")
_TRANSLATING = "translated_words translated_languages stand_ins"
_SAMPLING = "size_power nameless labels context"
_ALIGNING = "dictionaries english_column matrices languages plain true_case credit licence"
# The keys of each section that an encoder has no use for.
_FOREIGN_KEYS: dict[type, dict[str, str]] = {
    CodesRecipe: {"readers": "kind neighbours", "alignment": "true_case", "augment": _TRANSLATING},
    VectorsRecipe: {"readers": "head start", "augment": "anonymous", "stage": "orthogonal_updates"},
    TransformerRecipe: {
        "readers": "kind layers head neighbours start",
        "alignment": _ALIGNING,
        "augment": f"anonymous {_TRANSLATING}",
        "stage": "row_dropout orthogonal_updates",
    },
}


def read_recipe(path: Path) -> Recipe:
    values = read_toml(path)
    if "extends" in values:
        values = read_toml(path.parent / str(values.pop("extends"))) | values
    # A recipe of format 1 did not have to say so, and had neither of these keys.
    number = values.get("format", RECIPE_FORMAT if values.keys() & {"stage", "encoder"} else 1)
    check_format(number, RECIPE_FORMAT, path)
    if number < RECIPE_FORMAT:
        return old_formats.translated(values, number, path)
    if "translated_from" in values:
        raise SetupError(f"{path}: `translated_from` is no key of a recipe. Delete it.")
    if isinstance(teachers := values.get("teachers"), dict):
        inherited = {key: values[key] for key in _INHERITED_BY_TEACHERS if key in values}
        for name, own in teachers.items():
            teachers[name] = inherited | {"name": name} | own if isinstance(own, dict) else own
    return convert(values, Recipe, path)


def overridden(recipe: Recipe, epochs: int | None, learning_rate: float | None) -> Recipe:
    """With these, where they are given, in every stage."""
    changes: dict[str, float] = {"epochs": epochs, "words": 0} if epochs else {}
    changes |= {"learning_rate": learning_rate} if learning_rate else {}
    stages = [replace(stage, **changes) for stage in recipe.stage]
    return replace(recipe, stage=stages, translated_from={}) if changes else recipe


def check_recipe(recipe: Recipe, encoder: EncoderRecipe) -> None:
    """Raises SetupError for keys that do not fit together. In tuning, `encoder` is the model's."""
    if fault := next(_faults(recipe, encoder), None):
        raise SetupError(fault)
    for keys, reason in _idle_keys(recipe, encoder):
        if keys:
            raise SetupError(f"{keys[0]} has no effect {reason}. Delete that key.")
    for teacher in recipe.teachers.values():
        if teacher.encoder is None:
            raise SetupError(f"The teacher {teacher.name} has no `encoder`. Give it one.")
        check_recipe(teacher, teacher.encoder)


def _faults(recipe: Recipe, encoder: EncoderRecipe) -> Iterator[str]:
    readers = recipe.readers.values()
    if recipe.encoder and not readers:
        yield "The recipe makes no model. Name one in [readers]."
    if len(readers) > 1 and not isinstance(encoder, CodesRecipe):
        yield "Only an encoder of the kind `codes` has several readers. Keep one."
    if len({reader.hidden for reader in readers}) > 1:
        yield "The readers share their first layers. Give all the same `hidden`."
    named = {*recipe.coarse, *recipe.coarse.values(), *recipe.mix.labels}
    if strangers := named - {*recipe.labels, ""}:
        yield f"`coarse` or `mix.labels` names {sorted(strangers)}. Add them to `labels`."
    for stage in recipe.stage:
        if strangers := set(stage.readers) - set(recipe.readers):
            yield f"A stage names {sorted(strangers)}. Add them to [readers]."
        if bool(stage.words) == bool(stage.epochs):
            yield "A stage needs `words` or `epochs`. Give it one of the two."
        if stage.orthogonal_updates != recipe.stage[0].orthogonal_updates:
            yield "The stages share their optimiser. Give all the same `orthogonal_updates`."
    for each in (each for each in recipe.corpus if not (each.train or each.dev or each.test)):
        name = each.path or each.described
        yield f"The recipe does not use {name}. Set `train`, `dev` or `test`."


def _idle_keys(recipe: Recipe, encoder: EncoderRecipe) -> Iterator[tuple[list[str], str]]:
    """Keys that are set, and why they would have no effect."""

    def given(name: str, keys: str, is_idle: object = True) -> list[str]:
        value = getattr(recipe, name)
        sections = value.values() if isinstance(value, dict) else value
        every = [sections] if isinstance(sections, Section) else sections
        if name == "augment":
            every = [*every, *(stage.augment for stage in recipe.stage if stage.augment)]
        return [key for section in every if is_idle for key in _set_keys(section, name, keys)]

    kind = encoder.__struct_config__.tag
    for name, foreign in _FOREIGN_KEYS[type(encoder)].items():
        yield given(name, foreign), f"with an encoder of the kind `{kind}`"
    if recipe.encoder is None:
        keys = given("alignment", f"{_ALIGNING} aliases") + given("augment", _TRANSLATING)
        keys += given("mix", _SAMPLING)
        yield _set_keys(recipe, "", "readers coarse measured_words") + keys, "with --from"
    else:
        yield given("text", "keep"), "without --from or a teacher"
    yield given("stage", "imitation", len(recipe.readers) < 2), "with one reader"
    by_epochs = all(stage.epochs for stage in recipe.stage)
    yield given("mix", _SAMPLING, by_epochs), "in epochs"
    unlisted = not recipe.alignment.dictionaries
    keys = given("alignment", "english_column true_case", unlisted)
    yield keys + given("augment", _TRANSLATING, unlisted), "without `alignment.dictionaries`"
    untranslated = not recipe.augment.translated_words
    yield given("augment", _TRANSLATING, untranslated), "without `translated_words`"
    unused = recipe.teachers.keys() - {text.teacher for text in recipe.text}
    yield [f"`teachers.{name}`" for name in unused], "unless a text names it as its `teacher`"
    yield from _idle_in_entries(recipe)


def _idle_in_entries(recipe: Recipe) -> Iterator[tuple[list[str], str]]:
    for reader in recipe.readers.values():
        keys = "layers" if reader.kind == "window" else "neighbours"
        yield _set_keys(reader, "readers", keys), f"in a reader of the kind `{reader.kind}`"
    for corpus in recipe.corpus:
        own = "path lang map complete trim_attached encoding tag_names gold_offsets credit licence"
        keys = own if corpus.described else "sets with_measuring_sets"
        yield _set_keys(corpus, "corpus", keys), f"with{'out' * (not corpus.described)} `described`"
    for text in recipe.text:
        yield _set_keys(text, "text", "" if text.held_out else "parallel"), "without `held_out`"
        keys = "teacher sure held_out samples complete" * text.keep
        yield _set_keys(text, "text", keys), "with `keep`"
        yield _set_keys(text, "text", "sure" * bool(text.samples)), "with `samples`"
        is_ranked = text.words or text.hardest < 1
        yield _set_keys(text, "text", "sources" * (not is_ranked)), "without `words` or `hardest`"
        yield ["`text.from_stage`"] * (text.from_stage > len(recipe.stage)), "after the last stage"
    for table in getattr(recipe.encoder, "tables", {}).values():
        keys = "top" if table.kind == "pieces" else "dimension"
        yield _set_keys(table, "tables", keys), f"in a table of the kind `{table.kind}`"


def _set_keys(section: Section, name: str, keys: str) -> list[str]:
    """Those of `keys` that differ from their defaults, as a message names them."""
    return [
        f"`{name}.{field.name}`" if name else f"`{field.name}`"
        for field in msgspec.structs.fields(section)
        if field.name in keys.split() and getattr(section, field.name) != _default(field)
    ]


def _default(field: msgspec.structs.FieldInfo) -> object:
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default
