from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner._model.crf import Crf, legal_moves
from orthoner_train import training
from orthoner_train.data.tags import TagScheme
from orthoner_train.data.text import (
    Guess,
    Line,
    labelled,
    sampled_examples,
    split_off,
    text_examples,
)
from orthoner_train.recipe import TextRecipe
from orthoner_train.teachers import likely_spans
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
        return [[Guess(0, 8, "ORG", 0.5), Guess(0, 10, "LOC", 0.2, False)] for _ in sentences]

    path = tmp_path / "en.tsv"
    whole = labelled(lines, "en", label, path)
    path.write_bytes(path.read_bytes()[:-50])
    assert labelled(lines, "en", label, path) == whole
    assert asked[5:] == ["Sentence 3", "Sentence 4"]
    assert whole[4] == ("web", "Sentence 4", "0:8:ORG:50", "0:10:LOC:20")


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


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 4))
def test_a_spans_probability_is_that_of_all_paths_that_have_it(seed, words):
    chance = np.random.default_rng(seed)
    crf = Crf(*chance.normal(size=(2, 5)), chance.normal(size=(5, 5)))
    emissions, (may_start, may_follow) = 2 * chance.normal(size=(words, 5)), legal_moves(5)
    weights, total, scheme = Counter(), 0, TagScheme([0, 1])
    for path in map(list, product(range(5), repeat=words)):
        if may_start[path[0]] and may_follow[path[:-1], path[1:]].all():
            moves = crf.start[path[0]] + crf.transitions[path[:-1], path[1:]].sum()
            weight = np.exp(moves + crf.end[path[-1]] + emissions[range(words), path].sum())
            total += weight
            weights.update(dict.fromkeys(scheme.spans(path), weight))
    expected = {span: each / total for span, each in weights.items() if each / total >= 0.02}
    assert {each[:3]: each[3] for each in likely_spans(crf, emissions)} == pytest.approx(expected)


def test_each_span_is_sampled_as_often_as_it_is_likely_and_never_over_another():
    line = Line("", "Ada left New York", "0:3:PER:90 4:8:O:55 9:17:LOC:50", "13:17:PER:30")
    examples = list(sampled_examples([line] * 200, "en", ["PER", "LOC"], 4))
    counts = Counter(span for each in examples for span in each.spans)
    expected = {(0, 1, "PER"): 720, (2, 4, "LOC"): 400, (3, 4, "PER"): 240}
    assert (len(examples), counts) == (800, pytest.approx(expected, abs=20))
