"""A model that reads pieces in context: its windows, its base, and its way to Triton."""

import shutil
import subprocess
import sys

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orthoner
from orthoner import SetupError
from orthoner._engines.loading import load_model
from orthoner._engines.network import Sentences
from orthoner._engines.piece_encoder import ID_COLUMN, PieceEncoder
from orthoner._model import folder as layout
from orthoner._model.base_weights import BASE_FILE
from orthoner._model.folder import ModelFolder
from orthoner._model.pieces import pieces_of
from orthoner._model.settings import ModelSettings
from tests.engines.transformer_model import NAME, WINDOW, trained_weights
from tests.harness.audit import essence
from tests.servers import results

pytestmark = pytest.mark.slow

TEXTS = [
    "Anna met Tom in Oslo. They left. It rained all day in the north, and nobody came.",
    "",
    "王明昨天在北京",
    "a <s> b </s> \u200b \ue000 " + "x" * 300,
    "one long sentence, " * 90,
    "Short. " * 70,
]


def reference_emissions(base, ids):
    """By transformers' own layers. [pieces, 2, tags]"""
    import torch
    from transformers import AutoModel

    arrays = {
        name: torch.tensor(each).float()
        for file in (layout.ADAPTER_FILE, layout.READER_FILE)
        for name, each in trained_weights()[file].items()
    }
    model = AutoModel.from_pretrained(base, num_hidden_layers=2).eval().requires_grad_(False)
    for name, module in model.named_modules():
        if f"{name}.lora_A.weight" in arrays:
            module.weight += arrays[f"{name}.lora_B.weight"] @ arrays[f"{name}.lora_A.weight"]
    states = model(torch.tensor([ids])).last_hidden_state[0]
    states = torch.layer_norm(states, states.shape[1:], arrays["norm.weight"], arrays["norm.bias"])
    states = states @ arrays["project.weight"].T + arrays["project.bias"]
    lstm = torch.nn.LSTM(states.shape[1], states.shape[1] // 2, bidirectional=True)
    lstm.load_state_dict({name: arrays[f"lstm.{name}"] for name in lstm.state_dict()})
    scores = (states + lstm(states)[0]) @ arrays["output.weight"].T + arrays["output.bias"]
    return scores.detach().numpy().reshape(len(ids), 2, -1)


def test_it_gives_the_emissions_of_the_adapted_base(shipped_transformer, tiny_base):
    words = ["Anna", "met", "王", "明", "in", "Oslo", "."]
    pieces = pieces_of(shipped_transformer.tokenizer(), words)
    assert pieces.is_inner.any()
    expected = reference_emissions(tiny_base, [0, *pieces.ids, 2])
    model = load_model(ModelSettings(precision="float32"), shipped_transformer)
    found = model.network.emissions(Sentences.of(words))
    assert found == pytest.approx(expected[pieces.firsts + 1, pieces.is_inner * 1], abs=1e-3)


@pytest.fixture(scope="module")
def tokenizer(shipped_transformer):
    return shipped_transformer.tokenizer()


WORDS = st.sampled_from(["a", "Oslo", ".", "北", "\ue000", "\u200b", "qzx" * 20])


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.lists(WORDS, min_size=1, max_size=40), st.booleans()), min_size=1, max_size=5
    )
)
def test_every_token_is_read_at_its_own_piece_in_a_window_that_fits(tokenizer, cases):
    sentences, continues = zip(*cases, strict=True)
    encoded = PieceEncoder(tokenizer, WINDOW)(
        Sentences.of(*sentences)._replace(continues=np.array(continues))
    )
    assert encoded.lengths.max() <= WINDOW
    ids = encoded.codes[:, ID_COLUMN]
    assert {(each[0], each[-1]) for each in np.split(ids, encoded.lengths.cumsum()[:-1])} == {
        (0, 2)
    }
    cut = [pieces_of(tokenizer, each) for each in sentences]
    expected = np.concatenate([own.ids[own.firsts] + 0.5 * own.is_inner for own in cut])
    assert encoded.for_tokens(ids[:, None] + [0, 0.5])[:, 0].tolist() == expected.tolist()


def test_only_sentences_that_follow_each_other_share_a_window(tokenizer):
    sentences = Sentences.of(*[["a"]] * 4)._replace(continues=np.array([0, 1, 0, 1], bool))
    assert len(PieceEncoder(tokenizer, WINDOW)(sentences).lengths) == 2


@pytest.mark.parametrize("chunk_tokens", [24_576, 150])
def test_a_result_does_not_depend_on_its_batch(shipped_transformer, monkeypatch, chunk_tokens):
    monkeypatch.setattr("orthoner._pipeline.spans.CHUNK_TOKENS", chunk_tokens)
    tagger = orthoner.load(shipped_transformer.path, lang="en")
    alone = [tagger.tag([text])[0]["entities"] for text in TEXTS]
    assert [each["entities"] for each in tagger.tag(TEXTS * 2)] == alone * 2
    assert alone[4][-1]["end"] > len(TEXTS[4]) - 40


class TestTheBase:
    @pytest.fixture
    def elsewhere(self, tmp_path, monkeypatch):
        """The folder that the user names, on a host with an empty cache."""
        monkeypatch.setenv("ORTHONER_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("ORTHONER_BASE", str(tmp_path))
        return tmp_path

    def prepare(self, folder):
        load_model(ModelSettings(), folder)

    def test_it_is_needed_only_once(self, shipped_transformer, tiny_base, elsewhere):
        shutil.copy(tiny_base / BASE_FILE, elsewhere)
        self.prepare(shipped_transformer)
        (elsewhere / BASE_FILE).unlink()
        self.prepare(shipped_transformer)

    def test_a_folder_without_it_is_named(self, shipped_transformer, elsewhere):
        with pytest.raises(SetupError, match=f"ORTHONER_BASE: .* holds no {BASE_FILE}"):
            self.prepare(shipped_transformer)

    def test_other_weights_are_refused(self, shipped_transformer, tiny_base, elsewhere):
        (elsewhere / BASE_FILE).write_bytes((tiny_base / BASE_FILE).read_bytes()[:-1])
        with pytest.raises(SetupError, match="not the base that this model was trained on"):
            self.prepare(shipped_transformer)

    def test_a_damaged_cache_names_its_remedy(self, shipped_transformer, tiny_base, elsewhere):
        shutil.copy(tiny_base / BASE_FILE, elsewhere)
        self.prepare(shipped_transformer)
        next(elsewhere.glob("cache/transformers/*/layers.0.mix.weight")).write_bytes(b"")
        with pytest.raises(SetupError, match="orthoner prepare"):
            self.prepare(shipped_transformer)


def test_preparing_and_tagging_import_no_torch(shipped_transformer, tmp_path, monkeypatch):
    monkeypatch.setenv("ORTHONER_CACHE", str(tmp_path))
    script = (
        "import sys, orthoner; orthoner.load(sys.argv[1], lang='en').tag(['Oslo']);"
        "print(*{'torch', 'transformers', 'onnx'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, shipped_transformer.path]).strip()
        == b""
    )


def test_export_replaces_the_placeholder_and_keeps_the_version(shipped_transformer, tmp_path):
    from orthoner_train.export.transformer import write_torchscript

    home = shutil.copytree(shipped_transformer.path.parent, tmp_path / NAME)
    assert write_torchscript(ModelFolder.open(home), tmp_path) == home / "1"
    assert sorted(each.name for each in home.iterdir()) == ["1", "config.pbtxt"]
    assert "dynamic_batching" in (home / "config.pbtxt").read_text()
    assert (home / "1" / layout.TORCHSCRIPT_FILE).exists()
    assert ModelFolder.open(home).manifest == shipped_transformer.manifest


def test_a_worker_on_triton_needs_no_base_and_gives_the_in_process_entities(
    shipped_transformer, repository_triton, topics, start_worker, tmp_path
):
    flags = ("--model", shipped_transformer.path, "--triton", repository_triton, "--lang", "en")
    bare = {"ORTHONER_BASE": str(tmp_path), "ORTHONER_CACHE": str(tmp_path)}
    worker = start_worker(topics, *flags, env=bare)
    topics.publish([orjson.dumps({"id": n, "text": text}) for n, text in enumerate(TEXTS[:3])])
    topics.wait_until_committed(worker)
    here = orthoner.load(shipped_transformer.path, lang="en", precision="float32").tag(TEXTS[:3])
    assert here[0]["entities"]
    assert list(map(essence, results(topics))) == list(map(essence, here))
