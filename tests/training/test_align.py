import gzip
import random
import shutil
import socket

import numpy as np
import orjson
import pytest
from typer.testing import CliRunner

import orthoner
from orthoner import SetupError
from orthoner._cli.app import app
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner._model.vectors.sources import file_source, open_file
from orthoner._model.vectors.table import look_up
from orthoner_train.alignment.adding import add_language
from orthoner_train.alignment.dictionaries import Pair, read_for_tables
from orthoner_train.alignment.fitting import Aligner
from orthoner_train.alignment.matrix_file import read_matrix, write_matrix
from orthoner_train.alignment.retrieval import hubness, nearest
from orthoner_train.recipe_file import read_recipe
from orthoner_train.run_folder import read_run
from orthoner_train.training import train
from tests.support import DATA, needs_data, run_cli, word_table
from tests.training.conftest import DIMENSION, RECIPE, export, spelling
from tests.training.test_networks import share_found

HERO = {lang: spelling(lang, "hero", 0) for lang in ("en", "de")}


@pytest.fixture(scope="module")
def aligner(world):
    return Aligner(open_file(world / "de.vec"), open_file(world / "en.vec"))


@pytest.fixture(scope="module")
def pairs(world, aligner):
    return read_for_tables(world / "en-de.tsv", aligner.source, aligner.target)


def error_of(aligner, pairs, matrix):
    source, target = aligner.known_vectors(pairs)
    return np.abs(source @ matrix - target).max()


def test_from_fitting_to_neighbours_and_back(world, aligner, pairs, tmp_path):
    files = ("--source", world / "de.vec", "--target", world / "en.vec")
    files += ("--dictionary", world / "en-de.tsv")
    done = run_cli(
        "align", "fit", *files, "--out", "W.txt", "--plot", "p.svg", "--json", cwd=tmp_path
    )
    report, matrix = orjson.loads(done.stdout), np.loadtxt(tmp_path / "W.txt")
    assert error_of(aligner, pairs, matrix) < 1e-4
    assert (report["coverage"], report["precision"]["cosine"]) == (1, {"1": 1, "5": 1, "10": 1})
    assert 10 < report["precision"]["words"] < 60
    assert (tmp_path / "p.svg").read_text().count('<g id="text_') > 40
    assert (
        "at 1: 1.000" in run_cli("align", "evaluate", *files, "--matrix", tmp_path / "W.txt").stdout
    )

    across = ("--vectors", world / "en.vec", "--matrix", "W.txt", "--back")
    done = run_cli(
        "vectors", "neighbours", HERO["en"], *across, "--target", world / "de.vec", cwd=tmp_path
    )
    assert done.stdout.splitlines()[0] == f"1.000\t{HERO['de']}"
    run_cli("align", "apply", *across, "--out", "back.vec", cwd=tmp_path)
    mapped = look_up(open_file(tmp_path / "back.vec"), [HERO["en"]])
    assert mapped == pytest.approx(look_up(aligner.source, [HERO["de"]]), abs=1e-4)


def test_a_dictionary_is_read_in_either_column_order(aligner, pairs, tmp_path):
    muse = "".join(f"{foreign} {english}\r\n" for english, foreign in pairs)
    (tmp_path / "muse.gz").write_bytes(gzip.compress(muse.encode()))
    assert read_for_tables(tmp_path / "muse.gz", aligner.source, aligner.target) == pairs
    assert pairs[0] == (HERO["en"], HERO["de"])


def test_sgd_comes_near_and_refinement_makes_up_for_a_small_dictionary(aligner, pairs):
    assert error_of(aligner, pairs, aligner.fit(pairs, "sgd")) < 0.05
    few = pairs[::16]
    assert error_of(aligner, pairs, aligner.fit(few)) > 0.05
    assert error_of(aligner, pairs, aligner.fit(few, refinements=5)) < 0.02


def test_without_a_dictionary_words_spelled_alike_serve(world, aligner, pairs, tmp_path):
    text = (world / "de.vec").read_text()
    for english, foreign in pairs[::3]:
        text = text.replace(foreign, english)
    (tmp_path / "de.vec").write_text(text)
    run_cli(
        "align",
        "fit",
        "--source",
        "de.vec",
        "--target",
        world / "en.vec",
        "--out",
        "W",
        cwd=tmp_path,
    )
    assert error_of(aligner, pairs, np.loadtxt(tmp_path / "W")) < 1e-4


def test_csls_passes_over_a_hub():
    candidates, query = (
        np.array([[1, 0], [0.6, 0.8]], np.float32),
        np.array([[0.92, 0.39]], np.float32),
    )
    crowd = np.repeat(candidates[:1], 10, axis=0)
    assert nearest(query, candidates, 2).tolist() == [[0, 1]]
    assert nearest(query, candidates, 2, hubness(candidates, crowd)).tolist() == [[1, 0]]


def test_tables_that_cannot_be_aligned_are_refused(aligner):
    with pytest.raises(SetupError, match="24 dimensions and the target 2"):
        Aligner(aligner.source, word_table({"a": [1, 0]}))
    with pytest.raises(SetupError, match="No word pair has both"):
        aligner.fit([Pair("no", "nein")])


@pytest.mark.parametrize("given", [False, True])
def test_one_step_adds_a_language_as_a_new_version(
    world, exported, aligner, pairs, tmp_path, given
):
    write_matrix(tmp_path / "W", aligner.fit(pairs))
    flags = ("--vectors", world / "de.vec", "--dictionary", world / "en-de.tsv")
    flags += ("--matrix", "W") * given
    done = run_cli("align", "add", "--model", exported, "--lang", "nld", *flags, cwd=tmp_path)
    assert done.stdout == "model_repo/toy/2\n"
    added = tmp_path / done.stdout.strip()
    assert (added / "model.pt").read_bytes() == (exported / "model.pt").read_bytes()
    [result] = orthoner.load(added).tag([{"text": HERO["de"], "lang": "nl"}])
    assert (result["aligned"], result["entities"][0]["label"]) == (True, "HERO")
    assert share_found(added, "de", "hero", "HERO") > 0.9


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(np.transpose, "is transposed"), (np.flipud, "fitted to other vectors")],
)
def test_an_orthogonal_but_wrong_matrix_is_refused(
    world, exported, aligner, pairs, tmp_path, spoil, message
):
    write_matrix(tmp_path / "W", spoil(aligner.fit(pairs)))
    files = (file_source(world / "de.vec"), world / "en-de.tsv", tmp_path / "W")
    with pytest.raises(SetupError, match=message):
        add_language(ModelFolder.open(exported), "nl", tmp_path / "repo", *files)
    assert not (tmp_path / "repo").exists()


def test_the_default_model_is_extended_offline_and_its_other_languages_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It went online."))
    documents = [
        {"text": "Maria Lopez left Northwind Bank for Lisbon.", "lang": "en"},
        {"text": "Angela Merkel besuchte Siemens in München.", "lang": "de"},
        {"text": "زار أحمد حسن القاهرة.", "lang": "ar"},
        {"text": "Иван Петров работает в Казани."},
    ]
    faroese = [{"text": "Jógvan býr í Tórshavn.", "lang": "fo"}]
    *before, unaligned = orthoner.load().tag(documents + faroese)
    words = random.Random(0).choices(
        ModelFolder.open("").lexicon().embedder("en").table.vocabulary(5000), k=900
    )
    (tmp_path / "fo.tsv").write_text("".join(f"{w}\t{w}ur\n" for w in words if w.isalpha()))
    done = CliRunner().invoke(app, ["align", "add", "--lang", "fo", "--dictionary", "fo.tsv"])
    assert done.stdout == f"model_repo/{SMALL_MODEL}/3\n"
    *after, aligned = orthoner.load().tag(documents + faroese)
    assert (unaligned["aligned"], aligned["aligned"]) == (False, True)
    assert all(each["entities"] for each in before)
    assert after == [each | {"model": f"{SMALL_MODEL}:3"} for each in before]


def test_a_recipe_takes_published_matrices(world, aligner, pairs, tmp_path):
    write_matrix(tmp_path / "de.txt", aligner.fit(pairs))
    shutil.copy(world / "en-de.tsv", tmp_path)
    text = RECIPE.replace("[alignment]\n", f'[alignment]\nmatrices = "{tmp_path}/{{lang}}.txt"\n')
    (tmp_path / "recipe.toml").write_text(text)
    train(read_recipe(tmp_path / "recipe.toml"), world, tmp_path / "run")
    [trained] = read_run(tmp_path / "run")
    assert trained.manifest.languages["de"].precision_at_1 is None
    assert share_found(export(tmp_path / "run", tmp_path / "repo"), "de", "hero", "HERO") > 0.9


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 0\n0\n", "W:2"), ("2 2\n1 0\n0 1\n", "W:3"), ("1 0\n", "after 1 of 2")],
)
def test_a_broken_matrix_names_its_line(tmp_path, text, message):
    (tmp_path / "W").write_text(text)
    with pytest.raises(SetupError, match=message):
        read_matrix(tmp_path / "W", 2)


@needs_data
def test_smith_et_als_matrices_are_read():
    matrix = read_matrix(DATA / "matrices" / "ar.txt.gz", 300)
    assert matrix @ matrix.T == pytest.approx(np.eye(300), abs=1e-3)


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_trained_vectors_put_words_of_one_context_together(world, tmp_path, method):
    pytest.importorskip("fasttext")
    chance, topics = (
        np.random.default_rng(0),
        (["cat", "dog", "cow"], ["Zu\u0308rich", "Oslo", "Rome"]),
    )
    lines = (
        ", ".join(chance.choice(topics[number % 2], 8)).replace(",", "") for number in range(20_000)
    )
    (tmp_path / "text.txt").write_text("\n".join(lines))
    sizes = ("--dimension", DIMENSION, "--buckets", 500, "--method", method)
    assert (
        run_cli("vectors", "train", "text.txt", "--out", "a.bin", *sizes, cwd=tmp_path).returncode
        == 0
    )
    done = run_cli(
        "vectors", "neighbours", "Oslo", "--vectors", "a.bin", "--count", 2, cwd=tmp_path
    )
    assert set(done.stdout.split()[1::2]) == {"Zürich", "Rome"}
    assert 'kind = "subwords"' in run_cli("vectors", "import", "a.bin", cwd=tmp_path).stdout
