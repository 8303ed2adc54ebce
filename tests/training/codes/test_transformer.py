"""An adapter on a tiny XLM-R: training, serving and tuning."""

import numpy as np
import pytest
import torch

import orthoner
from orthoner._model.folder import ADAPTER_FILE, ModelFolder
from orthoner_train import scoring
from orthoner_train.data.examples import Example
from orthoner_train.networks.restoring import restored
from orthoner_train.objectives import Anchor
from orthoner_train.recipe import StageRecipe
from orthoner_train.run_folder import read_run
from tests.training.codes.test_tuning import command, ships, written
from tests.training.conftest import export, spelling

KINDS = ["word", "hero", "word", "planet", "word"]


def labels_of(model, *more):
    text = " ".join([*(spelling("en", kind, 7) for kind in KINDS), *more])
    [result] = orthoner.load(model).tag([{"text": text, "lang": "en"}])
    return [entity["label"] for entity in result["entities"]]


def test_only_the_adapter_is_stored_and_it_was_trained(adapted):
    adapter = read_run(adapted)[0].arrays(ADAPTER_FILE)
    assert all(".lora_" in name and np.abs(array).max() > 0 for name, array in adapter.items())
    assert len(adapter) == 2 * 6


def test_a_sentence_is_read_alike_whatever_is_packed_beside_it(adapted):
    model = restored(read_run(adapted)[0])
    first, long = (Example("en", [spelling("en", k, n) for k in KINDS * n], []) for n in (1, 9))
    [alone], [packed] = (scoring.emissions(model, e).values() for e in ([first], [long, first]))
    assert packed[-len(KINDS) :] == pytest.approx(alone, abs=0.05)


def test_characters_of_one_piece_are_told_apart(adapted):
    model = restored(read_run(adapted)[0])
    [scores] = scoring.emissions(model, [Example("zh", list("市北京"), [])]).values()
    assert scores[1].tolist() != scores[2].tolist()


def test_a_copy_for_tuning_shares_the_frozen_base_and_no_other_weight(adapted):
    start = restored(read_run(adapted)[0])
    copy = start.with_labels([*start.labels, "SHIP"])
    pairs = list(zip(start.parameters(), copy.parameters(), strict=True))
    assert [old is new for old, new in pairs] == [not old.requires_grad for old, _ in pairs]
    assert torch.equal(copy.output.weight[7:12], start.output.weight[5:])


def test_the_starts_answers_are_remembered_in_any_batch(adapted):
    start, chance = restored(read_run(adapted)[0]), np.random.default_rng(0)
    examples = [Example("en", [spelling("en", k, n) for k in KINDS * n], []) for n in (1, 2, 3)]
    anchor, stage = Anchor(start), StageRecipe(dropout=0)
    for own in (examples[1:], examples):
        [batch] = start.batches(own, 100, chance)
        is_word, [read] = batch.is_word(), start(batch).values()
        assert torch.allclose(anchor(batch, stage)[is_word], read[is_word], atol=0.05)


@pytest.mark.slow
def test_it_is_served_and_then_tuned_on_a_new_label(adapted, tmp_path):
    model = export(adapted, tmp_path / "repo")
    assert labels_of(model) == ["HERO", "PLANET"]
    labels = written(tmp_path / "ships.jsonl", ships("en", 60, 0))
    assert (
        command(
            labels, "--from", model, "--run", tmp_path / "run", "--learning-rate", 0.01
        ).exit_code
        == 0
    )
    tuned = export(tmp_path / "run", tmp_path / "repo")
    assert ModelFolder.open(tuned).manifest.encoder == "transformer"
    assert labels_of(tuned, "R2D4040") == ["HERO", "PLANET", "SHIP"]
