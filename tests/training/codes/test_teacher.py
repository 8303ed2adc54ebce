import pytest

from orthoner_train import training
from orthoner_train.data.text import Line, labelled, split_off, text_examples
from orthoner_train.recipe import TextRecipe
from tests.training.conftest import spelling

TEACHER = """
[[text]]
path = "long/{lang}.txt"
teacher = "mine"

[teachers.mine]
encoder = { kind = "transformer", source = "encoder", rank = 4 }
readers = { mine = { hidden = 8 } }
stage = [{ words = 8000, batch_words = 80, learning_rate = 0.01 }]

[[corpus]]
"""


def test_a_recipes_own_teacher_labels_a_sentence_longer_than_its_window(
    data, recipe_with, tmp_path, monkeypatch
):
    (data / "long").mkdir()
    kinds = ["word", "hero", "word", "word", "planet"] * 24
    (data / "long/en.txt").write_text(" ".join(spelling("en", kind, 3) for kind in kinds))
    recipe = recipe_with("\n[[corpus]]\n", TEACHER)
    for _ in range(2):
        datasets = training.Training(recipe, data, tmp_path).datasets
        [[example]] = (each.shard for each in datasets if "long" in each.origin.name)
        expected = [(n, n + 1, kind.upper()) for n, kind in enumerate(kinds) if kind != "word"]
        assert example.spans == expected
        monkeypatch.setattr(training, "train", None)  # The labels are kept.


def test_labelling_resumes_after_half_a_line(tmp_path):
    lines, asked = [Line("web", f"Sentence {number}") for number in range(5)], []

    def label(lang, sentences):
        asked.extend(sentences)
        return [[(0, 8, "ORG", 0.5)] for _ in sentences]

    path = tmp_path / "en.tsv"
    whole = labelled(lines, "en", label, path)
    path.write_bytes(path.read_bytes()[:-40])
    assert labelled(lines, "en", label, path) == whole
    assert asked[5:] == ["Sentence 3", "Sentence 4"]
    assert whole[4] == ("web", "Sentence 4", "0:8:ORG:50")


@pytest.mark.parametrize(
    ("sure", "spans"),
    [(0.6, [(0, 1, "PER"), (1, 2, "?"), (2, 3, "?")]), (None, [(0, 1, "PER"), (2, 3, "LOC")])],
)
def test_what_the_teacher_doubted_is_masked_in_training(sure, spans):
    line = Line("", "Ada left Oslo", "0:3:PER:90 4:8:O:55 9:13:LOC:40")
    [example] = text_examples([line], "en", ["PER", "LOC"], sure)
    assert example.spans == spans


def test_held_out_text_is_not_trained_on_and_not_seen_in_translation():
    lines = [Line(("web", "flores")[n % 2], f"Sentence {n % 30}") for n in range(40)]
    kept, held = split_off(lines, TextRecipe(path="", parallel=["flores"], held_out=5))
    assert [line.source for line in held] == ["web"] * 5
    assert {line.sentence for line in kept}.isdisjoint(line.sentence for line in held)
