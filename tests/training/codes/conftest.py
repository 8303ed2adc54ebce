"""The toy world again, with a tiny XLM-R whose embeddings are its vectors."""

import string

import numpy as np
import orjson
import pytest
import torch

from orthoner_train.export.exporter import export
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import train
from tests.training.conftest import DIMENSION

RECIPE = """
name = "toy"
labels = ["HERO", "PLANET", "MISC"]
coarse = { PLANET = "MISC" }

[encoder]
kind = "codes"
source = "encoder"
dimension = 16
source_width = 20
piece_width = 8
spelling_rows = 200
hidden = 32
code = 14
gazetteer = false
counted_text = "text/{lang}.txt"

[augment]
anonymous = 0.1

[alignment]
dictionaries = "en-{lang}.tsv"

[readers]
toy-small = { layers = 1, hidden = 14, head = 12 }
toy-large = { layers = 3, hidden = 14, head = 12 }

[[corpus]]
described = "corpora/*/about.json"
train = true
dev = true
test = true

[[text]]
path = "labelled/{lang}.tsv"
held_out = 50

[[stage]]
words = 8000
readers = ["toy-small"]
batch_words = 80
learning_rate = 0.02
orthogonal_updates = true

[[stage]]
words = 16000
batch_words = 80
learning_rate = 0.01
orthogonal_updates = true
"""
TRANSFORMER_RECIPE = """
name = "toy-xl"
encoder = { kind = "transformer", source = "encoder", rank = 4 }
readers = { toy-xl = { hidden = 12 } }
mix = { context = 0.3 }
stage = [{ words = 8000, batch_words = 80, learning_rate = 0.005 }]
corpus = [{ path = "en.conll", lang = "en", train = [0, 0.8], dev = [0.8, 1] }]
"""


def write_encoder(folder, world):
    from transformers import XLMRobertaConfig, XLMRobertaModel, XLMRobertaTokenizer

    lines = (world / "en.vec").read_text() + (world / "de.vec").read_text()
    rows = [line.split() for line in lines.splitlines()]
    pieces = [(mark, 0.0) for mark in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    pieces += [(piece, -12.0) for piece in ["▁", *string.ascii_lowercase, *"北京市", "北京"]]
    vectors = np.random.default_rng(0).normal(size=(len(pieces), DIMENSION)).tolist()
    pieces += [(f"▁{row[0]}", -5.0) for row in rows]
    vectors += [list(map(float, row[1:])) for row in rows]
    XLMRobertaTokenizer(vocab=pieces).save_pretrained(folder)
    sizes = {"intermediate_size": 16, "num_attention_heads": 1, "num_hidden_layers": 1}
    torch.manual_seed(0)
    model = XLMRobertaModel(
        XLMRobertaConfig(
            vocab_size=len(pieces), hidden_size=DIMENSION, max_position_embeddings=34, **sizes
        )
    )
    model.embeddings.word_embeddings.weight.data = torch.tensor(vectors)
    model.save_pretrained(folder)


def rows_of(path):
    return [[line.split() for line in each.splitlines()] for each in path.read_text().split("\n\n")]


def labelled_line(sentence):
    spans = (f"{8 * n}:{8 * n + 7}:{tag[2:]}:90" for n, (_, tag) in enumerate(sentence) if tag[2:])
    return f"toy\t{' '.join(word for word, _ in sentence)}\t{' '.join(spans)}\n"


@pytest.fixture(scope="package")
def data(world):
    """English has gold. German has a model's labels, and plain text."""
    write_encoder(world / "encoder", world)
    for folder in ("corpora/toy", "labelled", "text"):
        (world / folder).mkdir(parents=True, exist_ok=True)
    english = (world / "en.conll").read_text().replace("HERO", "hero").split("\n\n")
    for part, own in {
        "train": english[:200],
        "dev": english[200:250],
        "test": english[250:],
    }.items():
        (world / f"corpora/toy/en-{part}.tsv").write_text("\n\n".join(own))
    about = {"role": "train", "map": {"hero": "HERO"}, "complete": ["HERO", "PLANET", "MISC"]}
    (world / "corpora/toy/about.json").write_bytes(orjson.dumps(about | {"makers": "Toy corpus"}))
    lines = list(map(labelled_line, rows_of(world / "de.conll")))
    (world / "labelled/de.tsv").write_text("".join(lines))
    (world / "text/de.txt").write_text("".join(line.split("\t")[1] + "\n" for line in lines))
    (world / "distilled.toml").write_text(RECIPE)
    return world


@pytest.fixture(scope="package")
def distilled(data):
    train(read_recipe(data / "distilled.toml"), data, data / "distilled")
    return data / "distilled"


@pytest.fixture(scope="package")
def models(data, distilled):
    """The folders of the small reader and of the large one."""
    return list(export(distilled, data / "distilled-repo"))


@pytest.fixture(scope="package")
def adapted(data):
    (data / "xl.toml").write_text(TRANSFORMER_RECIPE)
    assert train(read_recipe(data / "xl.toml"), data, data / "xl")["en.conll, dev"] > 0.9
    return data / "xl"


@pytest.fixture
def recipe_with(tmp_path):
    def changed(old, new):
        assert old in RECIPE
        (tmp_path / "changed.toml").write_text(RECIPE.replace(old, new))
        return read_recipe(tmp_path / "changed.toml")

    return changed
