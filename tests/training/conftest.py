"""A toy world: "German" is English with other spellings, in a vector space turned at random."""

import random

import numpy as np
import pytest

from orthoner_train.export import exporter
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import train

DIMENSION = 24
KINDS = {"HERO": "hero", "PLANET": "planet", "O": "word"}
RECIPE = """
name = "toy"

[encoder]
kind = "vectors"
tables.en = { kind = "words", source = "en.vec", languages = ["en"] }
tables.de = { kind = "words", source = "de.vec", languages = ["de"] }
projection = 16
spelling_rows = 50

[readers.toy]
hidden = 12
layers = 2

[alignment]
dictionaries = "en-{lang}.tsv"

[[stage]]
epochs = 4
patience = 3
batch_words = 60
learning_rate = 0.02
dropout = 0.2
row_dropout = 0.9

[[corpus]]
path = "en.conll"
lang = "en"
train = [0, 0.8]
dev = [0.8, 1]
"""


def export(source, repository, version=None):
    """The folder of the one version that it writes."""
    [folder] = exporter.export(source, repository, version)
    return folder


def spelling(lang, kind, number):
    """Nothing in it gives the kind away: only the vector does."""
    return "".join(random.Random(f"{lang}{kind}{number}").choices("abcdefghijklmnop", k=7))


def write_corpus(path, lang):
    chance = random.Random(lang)
    lines = []
    for _ in range(300):
        for label in chance.choices(list(KINDS), [1, 1, 4], k=chance.randint(1, 9)):
            word = spelling(lang, KINDS[label], chance.randrange(100))
            lines.append(f"{word} {label if label == 'O' else 'B-' + label}")
        lines.append("")
    path.write_text("\n".join(lines))


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    chance = np.random.default_rng(0)
    words = [(kind, number) for kind in KINDS.values() for number in range(100)]
    english = np.repeat(chance.normal(size=(3, DIMENSION)), 100, axis=0)
    english += 0.5 * chance.normal(size=english.shape)
    turn, _ = np.linalg.qr(chance.normal(size=(DIMENSION, DIMENSION)))
    for lang, vectors in (("en", english), ("de", english @ turn)):
        rows = (
            f"{spelling(lang, *word)} {' '.join(map(str, vector))}\n"
            for word, vector in zip(words, vectors, strict=True)
        )
        (folder / f"{lang}.vec").write_text("".join(rows))
        write_corpus(folder / f"{lang}.conll", lang)
    pairs = (f"{spelling('en', *word)}\t{spelling('de', *word)}\n" for word in words)
    (folder / "en-de.tsv").write_text("".join(pairs))
    (folder / "recipe.toml").write_text(RECIPE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORTHONER_CACHE", str(folder / "cache"))
        yield folder


@pytest.fixture(scope="package")
def run(world):
    train(read_recipe(world / "recipe.toml"), world, world / "run")
    return world / "run"


@pytest.fixture(scope="package")
def exported(world, run):
    return export(run, world / "repo")
