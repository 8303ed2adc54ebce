"""Other networks behind the same export, and fine-tuning."""

import numpy as np
import orjson
import pytest

import orthoner
from orthoner._engines.vector_input import from_graphs
from orthoner._model.folder import INT8_FILE, ONNX_FILE, WORDS_FILE, ModelFolder
from orthoner._text.words import Words
from orthoner_train.data.text import text_lines
from orthoner_train.recipe import TextRecipe
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import train
from tests.support import run_cli
from tests.training.conftest import RECIPE, export, spelling

WINDOW = 'kind = "window"\n'


def trained(world, folder, reader, encoder=""):
    text = RECIPE.replace("spelling_rows = 50", encoder).replace("layers = 2", reader)
    text = text.replace("row_dropout = 0.9", "row_dropout = 0.4")
    text = text.replace("epochs = 4", "epochs = 8")  # A random table starts from nothing.
    (folder / "recipe.toml").write_text(text)
    train(read_recipe(folder / "recipe.toml"), world, folder / "run")
    return export(folder / "run", folder / "repo")


def share_found(model, lang, kind, label):
    words = [spelling(lang, kind, number) for number in range(100)]
    results = orthoner.load(model).tag({"text": word, "lang": lang} for word in words)
    return np.mean([[e["label"] for e in result["entities"]] == [label] for result in results])


@pytest.mark.parametrize(
    ("reader", "encoder", "crosses_languages"),
    [
        ('kind = "lstm"', "", True),
        (WINDOW, "", True),
        (WINDOW, 'lookup = "fine-tuned"\ncapitals = true\ntable_facts = true', True),
        (WINDOW + "neighbours = 0", 'lookup = "random"\nshapes = false', False),
    ],
)
def test_each_network_learns_and_only_pretrained_vectors_cross_languages(
    world, tmp_path, reader, encoder, crosses_languages
):
    model = trained(world, tmp_path, reader, encoder)
    english, german = (
        share_found(model, lang, "hero", "HERO") - share_found(model, lang, "word", "HERO")
        for lang in ("en", "de")
    )
    assert english > 0.3
    assert (german > 0.3) == crosses_languages


def test_a_gazetteer_tells_of_names_that_training_never_saw(world, tmp_path):
    names = [spelling(lang, "hero", n) for lang in ("en", "de") for n in range(100)]
    (tmp_path / "names.csv").write_text("".join(f"{name},HERO\n" for name in names))
    encoder = f'lookup = "random"\ngazetteer = "{tmp_path}/names.csv"'
    assert share_found(trained(world, tmp_path, WINDOW, encoder), "de", "hero", "HERO") > 0.9


def test_the_int8_copy_of_a_stack_is_near_and_ignores_its_batch(exported):
    folder = ModelFolder.open(exported)
    words = [spelling("en", kind, n) for n in range(20) for kind in ("hero", "word", "planet")]
    embedded = folder.lexicon().embedder("en").embed(Words.of(words))

    def emissions(graph, lengths):
        codes_of, engine = from_graphs(folder.read(WORDS_FILE), folder.read(graph))
        return engine.submit(codes_of(embedded)[: sum(lengths)], np.array(lengths)).result()

    together = emissions(INT8_FILE, [2, 40, 18])
    assert together == pytest.approx(emissions(ONNX_FILE, [2, 40, 18]), abs=0.3)
    assert together[:2] == pytest.approx(emissions(INT8_FILE, [2]), abs=1e-5)


def test_fine_tuning_adds_a_label_and_keeps_the_old_ones(world, exported, tmp_path):
    chance, lines = np.random.default_rng(0), []
    for _ in range(200):
        for kind in chance.choice(["hero", "word", "word", "ship"], 5):
            word = (
                f"R2D{chance.integers(99)}"
                if kind == "ship"
                else spelling("en", kind, chance.integers(100))
            )
            lines.append(f"{word} {'B-SHIP' if kind == 'ship' else 'O'}")
        lines.append("")
    (tmp_path / "ships.conll").write_text("\n".join(lines))
    flags = ("--from", exported, "--lang", "en", "--name", "ships")
    assert run_cli("train", "ships.conll", *flags, cwd=tmp_path).returncode == 0
    assert run_cli("export", "runs/ships", cwd=tmp_path).stdout == "model_repo/ships/1\n"
    tuned = tmp_path / "model_repo" / "ships"
    text = " R2D700 ".join(spelling("en", "word", number) for number in (1, 2))
    [result] = orthoner.load(tuned).tag([{"text": text, "lang": "en"}])
    assert [entity["label"] for entity in result["entities"]] == ["SHIP"]
    assert share_found(tuned, "de", "hero", "HERO") > 0.9
    manifest = orjson.loads(run_cli("model", "info", tuned, "--json").stdout)
    assert manifest["labels"] == ["HERO", "PLANET", "SHIP"]


def test_a_dump_of_a_topic_serves_as_text(tmp_path):
    (path := tmp_path / "dump.jsonl").write_text('{"text": "It  rains. We stay."}\n{"text": ""}\n')
    lines = text_lines(path, "en", TextRecipe(path=""))
    assert [line.sentence for line in lines] == ["It rains.", "We stay."]
