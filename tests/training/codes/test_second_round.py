import numpy as np
import pytest

from orthoner import SetupError
from orthoner._model.folder import ModelFolder
from orthoner_train import scoring
from orthoner_train.networks.restoring import restored, weights_in
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import Training
from tests.training.conftest import spelling

ROUND = """
extends = "{first}"

[readers]
toy-small = {{ layers = 1, hidden = 14, head = 12, start = "{small}" }}
toy-large = {{ layers = 3, hidden = 14, head = 12, start = "{large}" }}
"""
TAUGHT = """
[[text]]
path = "mixed/{lang}.txt"
teacher = "TEACHER"
hardest = 0.5
from_stage = 2

[[text]]
path = "labelled/{lang}.tsv"
held_out = 50
languages = { de = 0 }
"""


@pytest.fixture
def second_round(data, models, tmp_path):
    def recipe(more="", old="", new=""):
        text = ROUND.format(first=data / "distilled.toml", small=models[0], large=models[1])
        (tmp_path / "second.toml").write_text(text.replace(old, new) + more)
        return read_recipe(tmp_path / "second.toml")

    return recipe


def test_a_second_round_begins_with_the_answers_of_the_first(data, models, second_round, tmp_path):
    training = Training(second_round(), data, tmp_path)
    examples = training.datasets[1].shard.leading(200)
    found = scoring.emissions(training.model, examples)
    for model in models:
        finished = restored(weights_in(ModelFolder.open(model)))
        [(name, expected)] = scoring.emissions(finished, examples).items()
        assert found[name] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("layers = 3", "layers = 2", "sizes differ"),
        ("1, hidden = 14, head = 12, start", "1, hidden = 14, head = 12 } # ", "Only some readers"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(data, second_round, tmp_path, old, new, message):
    with pytest.raises(SetupError, match=message):
        Training(second_round(old=old, new=new), data, tmp_path)


def test_a_finished_model_labels_the_hardest_text_for_a_later_stage(
    data, models, second_round, tmp_path
):
    kinds = ["word", "hero", "word", "word", "planet"] * 12
    plain, named = (" ".join(spelling("en", k, 3) for k in own) for own in (["word"] * 5, kinds))
    (data / "mixed").mkdir()
    (data / "mixed/en.txt").write_text(f"{plain}\n{named}\n")
    training = Training(second_round(TAUGHT.replace("TEACHER", str(models[1]))), data, tmp_path)
    [_, taught] = (each for each in training.datasets if each.use == "train")
    [example] = taught.shard
    assert example.spans == [(n, n + 1, k.upper()) for n, k in enumerate(kinds) if k != "word"]
    assert [each.shard.lang for each in training.datasets if each.use == "dev"] == ["en", "de"]
    for number, is_shown in enumerate([False, True]):
        drawn = training.stages.mixture(number).draw(5000, np.random.default_rng(0))
        assert (example.words in [each.words for each in drawn]) == is_shown


def test_more_words_begin_with_the_fewer_and_a_favoured_source_comes_first(
    data, models, second_round, tmp_path
):
    sentences = list(dict.fromkeys((data / "text/de.txt").read_text().splitlines()))
    lines = (f"{['web', 'news'][at % 2]}\t{each}\n" for at, each in enumerate(sentences))
    (tmp_path / "de.tsv").write_text("".join(lines))

    def taught(words):
        entry = f"""[[text]]
            path = "{tmp_path}/{{lang}}.tsv"
            teacher = "{models[1]}"
            words = {{ "*" = 1, de = {words} }}
            sources = {{ news = 1e9 }}
            samples = 2
            complete = ["HERO"]
        """
        shard = Training(second_round(entry), data, tmp_path).datasets[-1].shard
        assert shard.unmarked == {"PLANET", "MISC"}
        assert 2 * words - 60 < shard.size <= 2 * words
        return [" ".join(each.words) for each in shard]

    few, more = taught(100), taught(300)
    assert more[: len(few)] == few
    assert few[::2] == few[1::2]
    assert set(more) <= set(sentences[1::2])
