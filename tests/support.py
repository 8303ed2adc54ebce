"""A pipeline whose tags are scripted, so that tests don't depend on a model's accuracy."""

import os
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import pytest

from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._engines.engine import computed
from orthoner._engines.loading import Model
from orthoner._engines.network import Network
from orthoner._engines.word_cache import CachedWords
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.documents import Document
from orthoner._messages.settings import MessageSettings
from orthoner._model.crf import Crf
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Language, Manifest, Probe, TableSource
from orthoner._model.vectors.embedder import Alignment
from orthoner._model.vectors.word_table import WordTable, build_index
from orthoner._pipeline.pipeline import Pipeline, Reading
from orthoner._text.features import WORD_COLUMN, spelling_features
from orthoner._text.words import Words
from tests.harness.servers import ORTHONER

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("ORTHONER_TEST_DATA", ROOT.parent / "shared" / "data"))
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
FINGERPRINT = "0" * 64

# In CI, a `shared` folder without the corpora is a fault, so the tests run there and fail.
needs_data = pytest.mark.skipif(
    not DATA.is_dir() and not (os.environ.get("CI") and (ROOT.parent / "shared").is_dir()),
    reason="the corpora are absent: see docs/training.md and ORTHONER_TEST_DATA",
)


def unavailable(reason):
    """A skip on a developer's machine, and a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def word_table(vectors):
    matrix = np.array(list(vectors.values()), np.float32)
    return WordTable(build_index(word.encode() for word in vectors), matrix, vectors.keys)


def word_hashes(words):
    return spelling_features(Words.of(list(words)))[:, WORD_COLUMN]


class ScriptedEngine:
    """Favours each word's tag in `script`, which is keyed by normal form, and O elsewhere."""

    def __init__(self, script):
        hashes = word_hashes(script).tolist()
        self._tags = dict(zip(hashes, map(TAGS.index, script.values()), strict=True))
        self.calls = []
        self.before_call = lambda codes: None

    def check(self):
        pass

    def submit(self, codes, lengths):
        return computed(lambda: self._emissions(codes, lengths))

    def _emissions(self, codes, lengths):
        self.before_call(codes)
        self.calls.append(lengths.tolist())
        tags = [self._tags.get(word, 0) for word in codes[:, 0].tolist()]
        return 8 * np.eye(len(TAGS), dtype=np.float32)[tags]

    def close(self):
        pass


def scripted_model(engine, **changes):
    """English and German are aligned. The table serves a few scripts, and not Khmer."""
    scripts = ["Latn", "Arab", "Hans", "Jpan", "Thai", "Cyrl"]
    tables = {"t": TableSource(kind="words", source="", fingerprint=FINGERPRINT, scripts=scripts)}
    language = Language(table="t", table_fingerprint=FINGERPRINT, matrix="identity")
    languages = dict.fromkeys(["en", "de", "nb"], language)
    manifest = Manifest(
        name="scripted",
        version=1,
        labels=["PER", "LOC"],
        dimension=2,
        tables=tables,
        languages=languages,
        probe=Probe(words=[], emissions=[]),
    )
    table = word_table({"the": [1, 0]})
    alignments = dict.fromkeys(languages, Alignment())
    lexicon = Lexicon(tables, lambda name: table, languages, alignments, {"no": "nb"})
    crf = Crf(np.zeros(len(TAGS)), np.zeros(len(TAGS)), np.zeros((len(TAGS), len(TAGS))))
    network = Network(CachedWords(lexicon, lambda each: each.features[:, [WORD_COLUMN]]), engine)
    return Model(msgspec.structs.replace(manifest, **changes), lexicon, crf, network)


def scripted_pipeline(engine, annotators=(), identifier=None, **reading):
    identifier = identifier or LangidIdentifier()
    return Pipeline(scripted_model(engine), identifier, annotators, reading=Reading(**reading))


def tag_one(text, script, lang="en", offset_unit="codepoint", markup="none", **settings):
    annotators = annotators_for(
        AnnotatorSettings.of(**settings), MessageSettings(offset_unit=offset_unit)
    )
    pipeline = scripted_pipeline(ScriptedEngine(script), annotators, markup=markup)
    return pipeline.process([Document("a", text, lang)])[0]


def spans(result):
    return [(entity["start"], entity["end"], entity["label"]) for entity in result["entities"]]


def run_cli(*arguments, stdin=b"", env=None, cwd=None):
    done = subprocess.run(
        [*ORTHONER, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        check=False,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done
