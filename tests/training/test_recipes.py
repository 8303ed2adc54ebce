"""Our own recipes, and users' recipes of the older formats."""

import orjson
import pytest

from orthoner import SetupError
from orthoner_train.data.corpora import corpus_files
from orthoner_train.recipe_file import check_recipe, read_recipe
from tests.support import DATA, ROOT, needs_data

RECIPES = ROOT / "train" / "recipes"
SECOND = (ROOT / "tests/released/format2/recipe.toml").read_text()
FIRST = """
name = "old"
labels = ["PER", "LOC"]
rename = { PERS = "PER", GPE = "LOC", OTH = "MISC" }
tables.en = { kind = "words", source = "en.vec" }
network = { kind = "window", hidden = 30, projection = 9, dropout = 0.35 }
training = { epochs = 7, learning_rate = 0.002 }
teacher = { model = "bert", layers = 10, tuned_layers = 5 }
corpus = [
    { path = "a.txt", lang = "en", train = true, repeat = 2, teacher_words = 500 },
    { path = "b.txt", lang = "de", dev = [0, 0.1], text = [0.1, 1], measure_only = true },
]
"""


def checked(path, text=None):
    if text:
        path.write_text(text)
    recipe = read_recipe(path)
    check_recipe(recipe, recipe.encoder)
    return recipe


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_our_recipes_are_of_todays_format_and_use_a_test_file_only_to_test(path):
    recipe = checked(path)
    assert not recipe.translated_from
    assert not any("-test" in each.path and (each.train or each.dev) for each in recipe.corpus)
    assert not any("-test" in each.path for each in recipe.text)


@needs_data
@pytest.mark.parametrize("name", ["distilled.toml", "xl.toml"])
def test_the_shipped_models_train_on_open_labels_only(name):
    files = [each.entry for each in corpus_files(read_recipe(RECIPES / name).corpus, DATA)]
    assert sum(bool(each.train) for each in files) > 40
    for each in files:
        about = (DATA / each.path).with_name("about.json")
        is_closed = any(name in each.path for name in ("wikineural", "wikiann", "masakhaner"))
        is_closed |= about.exists() and orjson.loads(about.read_bytes())["role"] != "train"
        assert not (each.train and is_closed), each.path
        assert not ("-test" in each.path and (each.train or each.dev)), each.path
        assert "tweebank" not in each.path


def test_a_recipe_of_the_first_format_is_translated_whole(tmp_path):
    recipe = checked(tmp_path / "old.toml", FIRST)
    [stage], [reader], [text] = recipe.stage, recipe.readers.values(), recipe.text
    assert (stage.epochs, stage.patience, stage.batch_words) == (7, 3, 1000)
    assert (stage.learning_rate, stage.dropout, stage.row_dropout) == (0.002, 0.35, 0.4)
    assert (reader.kind, reader.hidden, recipe.encoder.projection) == ("window", 30, 9)
    assert [(each.weight, each.group) for each in recipe.corpus] == [(2, "gold"), (1, "measure")]
    assert recipe.corpus[0].map == {
        "PER": "PER",
        "LOC": "LOC",
        "PERS": "PER",
        "GPE": "LOC",
        "*": "O",
    }
    assert (text.path, text.lang, text.part) == ("b.txt", "de", (0.1, 1))
    teacher = recipe.teachers[text.teacher]
    assert (teacher.encoder.source, teacher.encoder.adapted_layers) == ("bert", 5)
    assert ([each.path for each in teacher.corpus], teacher.stage[0].words) == (["a.txt"], 500)


def test_a_teacher_of_the_second_format_becomes_a_recipe(tmp_path):
    more = '\n[[text]]\npath = "t/{lang}"\nteacher = "teacher"\n[teacher]\nmodel = "m"\nwords = 900'
    recipe = checked(tmp_path / "old.toml", SECOND + more)
    teacher = recipe.teachers["teacher"]
    assert (teacher.corpus, teacher.stage[0].words) == (recipe.corpus, 900)
    assert (recipe.augment.anonymous, teacher.augment.anonymous) == (0.1, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SECOND.replace("[alignment]", "[alignment]\ntrue_case = true"), "`alignment.true_case`"),
        (SECOND + "[augment]\ntranslated_words = 9", "`augment.translated_words` has no effect"),
        (FIRST.replace("teacher = {", "# {"), "Give both or none"),
        (FIRST.replace("repeat = 2", "measure_only = true"), "for measuring only"),
        (FIRST.replace("hidden", "hiden"), r"hiden.*\$.network"),
    ],
    ids=range(5),
)
def test_an_older_recipe_with_an_idle_or_wrong_key_is_refused(tmp_path, text, message):
    with pytest.raises(SetupError, match=message):
        checked(tmp_path / "old.toml", text)
