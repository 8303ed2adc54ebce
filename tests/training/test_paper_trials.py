"""The trials of the papers, on a few invented sentences in place of each file."""

import gzip
import lzma
from itertools import product
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace
from safetensors.numpy import save_file

from benchmarks.papers.lab import RECIPES, Lab
from benchmarks.papers.trials import cues
from benchmarks.papers.trials.recipe import read_trials
from benchmarks.papers.trials.runner import Runner
from benchmarks.papers.trials.vote import voted
from orthoner._data.corpora.labelled import Span
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.examples import Example

ARABIC = str.maketrans("bdklmnrsta", "بدكلمنرستا")
WORDS = ["a".join(letters) for letters in product("bdklmn", "rst", "bdklmnrst")]
LABELS = ["PER", "LOC", "ORG", "MISC"]
NAMES = dict(zip(LABELS, map(str.title, WORDS), strict=False))
PARTS = ["train", "dev", "test"]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with {".gz": gzip.open, ".xz": lzma.open}.get(path.suffix, open)(path, "wb") as file:
        file.write("\n".join(lines).encode())


def corpus(lang, labels, part="train"):
    """No word but a name is in two parts, and a name's place varies: so no sentence is either."""
    chance, plain = Random(part), WORDS[4:][PARTS.index(part) :: len(PARTS)]
    for label in [*labels] * 8:
        words, tags = chance.sample(plain, 2), ["O", "O"]
        words.insert(place := chance.randrange(3), NAMES[label])
        tags.insert(place, f"B-{label}")
        for word, tag in zip(words, tags, strict=True):
            yield f"{word.lower().translate(ARABIC) if lang == 'ar' else word}\t{tag}"
        yield ""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    data = tmp_path_factory.mktemp("papers")
    for part in PARTS:
        write(data / f"ner/wikiner/en-{part}.txt.gz", corpus("en", NAMES, part))
        write(data / f"ner/anercorp/ar-{part}.txt.gz", corpus("ar", NAMES, part))
    write(data / "ner/wikineural/en-dev.tsv.gz", corpus("en", NAMES))
    write(data / "corpora/gum/en-train.tsv.gz", corpus("en", ["PER", "LOC"]))
    for folder in ["text", "model-labelled"]:
        write(
            data / folder / "en.tsv.xz", [f"gap\t{' '.join(WORDS[4::3][n::7])}" for n in range(7)]
        )
    # Half of the pairs sound alike.
    pairs = [*zip(WORDS, WORDS, strict=True), *zip(WORDS, reversed(WORDS), strict=True)]
    write(data / "dictionaries/muse/ar-en.txt.gz", [f"{a.translate(ARABIC)} {b}" for a, b in pairs])
    pieces = ["[UNK]", *NAMES.values(), *WORDS, *(word.translate(ARABIC) for word in WORDS)]
    weights = np.random.default_rng(0).normal(size=(len(pieces), 16)).astype(np.float32)
    for name in ["bert-base-multilingual-cased", "bert-base-uncased"]:
        table = data / "google-bert" / name
        write(table / "vocab.txt", pieces)
        save_file({"word_embeddings.weight": weights}, table / "model.safetensors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORTHONER_CACHE", str(data / "cache"))
        yield Lab(data, data / "runs", data)


def shrunk(trial):
    encoder = trial.changes.get("encoder", {}) | {"projection": 32}
    stage = {"epochs": 6, "batch_words": 16, "learning_rate": 0.03}
    return replace(
        trial,
        changes=trial.changes | {"encoder": encoder, "reader": {"hidden": 16}, "stage": stage},
    )


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(RECIPES.glob("papers/*.toml")), ids=lambda path: path.stem)
def test_every_trial_learns_four_names(lab, path):
    runner = Runner(lab, {name: shrunk(trial) for name, trial in read_trials(path).items()})
    for name in runner.trials:
        reports = runner.reports(name, "test")
        assert reports.keys() == {"en", "ar"}
        assert reports["en"]["entity"]["micro"]["f1"] > 0.5, name


def test_a_vote_keeps_what_half_found_as_most_read_it():
    place, firm, lone = Span(0, 5, "LOC"), Span(0, 9, "ORG"), Span(12, 15, "PER")
    assert voted([[place, lone], [firm], [firm], []]) == [firm]
    assert voted([[place], [firm], [], []]) == [place]


def test_types_mark_the_longest_name_also_behind_an_arabic_particle():
    types = cues.Types([("New York", "LOC"), ("New", "PER"), ("مصر", "LOC")], ["PER", "LOC"])
    flags = types([Example("en", ["New", "York", "or", "ومصر"], [])])
    assert flags.tolist() == [[0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0]]


def test_a_transliteration_is_told_from_a_translation():
    assert cues.is_transliterated(Pair("Hassan", "حسن"))
    assert cues.is_transliterated(Pair("Paris", "باريس"))
    assert not cues.is_transliterated(Pair("good", "حسن"))
