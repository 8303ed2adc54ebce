from collections import Counter
from types import SimpleNamespace

import hypothesis
import pytest
from hypothesis import strategies as st
from py3langid import langid

from orthoner import SetupError
from orthoner._language.detection import Detector, FastTextIdentifier
from orthoner._language.langid import LangidIdentifier
from orthoner._language.samples import prose_samples
from orthoner._language.scripts import language_of_script
from orthoner._messages.documents import Document
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from tests.support import ScriptedEngine, scripted_pipeline, tag_one

IDENTIFIER = LangidIdentifier()
DETECTOR = Detector(IDENTIFIER, lambda lang: True)


@pytest.mark.parametrize(
    ("given", "lang", "aligned"),
    [
        *((spelling, "pt", False) for spelling in ("pt", "pt-BR", "PT_br", "por", " pt_BR.UTF-8")),
        *((java, "pt", False) for java in ("pt_BR_#Latn", "pt__#Latn", "pt_BR_#u-ca-gregory")),
        *((spelling, "de", True) for spelling in ("deu", "ger", "de-CH-1996", "de.", "ＤＥ")),
        *((spelling, "zh", False) for spelling in ("zh-Hant-TW", "cmn", "zho")),
        ("no", "no", True),
        ("nob", "nb", True),
        ("in", "id", False),
        *((name, "de", True) for name in ("German", " deutsch", "Allemand", "German (Austria)")),
        *((name, "fr", False) for name in ("Français", "FRANCAIS")),
        ("русский", "ru", False),
        ("日本語", "ja", False),
        ("Farsi", "fa", False),
        ("Brazilian Portuguese", "pt", False),
    ],
)
def test_a_given_language_in_any_spelling(given, lang, aligned):
    result = tag_one("x", {}, given)
    assert (result["lang"], result["lang_source"], result["aligned"]) == (lang, "given", aligned)


@pytest.mark.parametrize("given", ["km", "xx", "English please", "e" * 10_000, "\ud800"])
def test_a_language_without_a_table_is_refused(given):
    error = tag_one("x", {}, given)
    assert (error.code, error.id) == ("unsupported_language", "a")
    assert len(error.detail.encode()) < 200


@pytest.mark.parametrize("given", [None, "", " ", "und", "auto", "Unknown"])
def test_no_language_means_detection(given):
    result = tag_one("Der Zug nach Bremen fährt heute leider nicht.", {}, given)
    assert (result["lang"], result["lang_source"]) == ("de", "detected")


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("The train to Bremen does not run today.", "en"),
        ("THE TRAIN TO BREMEN DOES NOT RUN TODAY", "en"),
        ("زار الوفد دمشق", "ar"),
        ("火车从北京开往上海。", "zh"),
        ("https://example.org/the/long/english/path Поезд сегодня не идёт.", "ru"),
        ("1234 " * 500 + "El tren a Bremen no sale hoy por la huelga.", "es"),
        ("12 + 30 = 42 🎉", "und"),
        ("ﻭﺻﻞ ﺍﻟﻘﻄﺎﺭ ﺇﻟﻰ ﺍﻟﻤﺤﻄﺔ ﺍﻟﻴﻮﻡ", "ar"),
        ("Ｔｈｅ ｔｒａｉｎ ｄｏｅｓ ｎｏｔ ｒｕｎ ｔｏｄａｙ", "en"),
        ("大阪府経済産業局発表", "ja"),
        ("横浜駅西口", "ja"),
        ("广东省经济发展", "zh"),
        ("臺灣經濟發展會議", "zh"),
    ],
)
def test_detection(text, lang):
    assert DETECTOR.detect([text]) == [lang]


def test_detection_can_be_limited_to_the_languages_of_a_stream():
    texts = ["Het regent vandaag in de stad", "Toget til byen går ikke i dag", "Der Zug fährt"]
    pipeline = scripted_pipeline(ScriptedEngine({}), identifier=IDENTIFIER, languages=["de", "nb"])
    documents = [*(Document(1, text) for text in texts), Document(1, "Rain", "en")]
    dutch, *others = (result["lang"] for result in pipeline.process(documents))
    assert dutch in ("de", "nb")
    assert others == ["nb", "de", "en"]


def test_a_limit_that_names_no_language_of_the_model_is_refused():
    with pytest.raises(SetupError, match="--languages: the model has no language 'Elvish'"):
        load_pipeline(PipelineSettings.of(languages="German,Elvish"), MessageSettings())


def test_detection_reads_the_text_of_html_and_not_its_code():
    page = "<style>" + "body { text-align: the centre of this window } " * 40 + "</style>"
    result = tag_one(f"{page}<p>Der Zug f&auml;hrt heute nicht.", {}, None, markup="html")
    assert result["lang"] == "de"


def test_detection_never_names_a_language_without_a_table():
    pipeline = scripted_pipeline(ScriptedEngine({}), identifier=IDENTIFIER)
    [result] = pipeline.process([Document(1, "រថភ្លើងទៅភ្នំពេញមិនដំណើរការនៅថ្ងៃនេះទេ")])
    assert (result["lang"], result["aligned"]) == ("und", False)


def test_a_fasttext_model_replaces_the_detector(tmp_path):
    fasttext = pytest.importorskip("fasttext")
    # Labels that no real detector would give, so that the answer can only come from this model.
    (tmp_path / "train.txt").write_text("__label__fi the rain\n__label__swe_Latn der Regen\n" * 300)
    options = {"epoch": 20, "lr": 0.5, "dim": 10, "thread": 11, "verbose": 0}
    fasttext.train_supervised(str(tmp_path / "train.txt"), **options).save_model(
        str(tmp_path / "lid")
    )
    detector = Detector(FastTextIdentifier(tmp_path / "lid"), lambda lang: True)
    assert detector.detect(["the\nrain", "der Regen"]) == ["fi", "sv"]
    with pytest.raises(SetupError, match="fastText language model"):
        FastTextIdentifier(tmp_path / "train.txt")


def test_the_unpacked_model_ranks_as_py3langids_own_loader_does():
    """Unpacking reads attributes that py3langid does not document."""
    own = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    texts = ["Der Zug fährt nicht.", "Поезд не идёт.", "火车从北京开往上海。", "VOZ NE IDE", "q"]
    for text, odds in zip(texts, IDENTIFIER.probabilities(texts), strict=True):
        found = Counter()
        for tag, probability in zip(IDENTIFIER.tags, odds, strict=True):
            found[tag] += probability
        assert found == pytest.approx(dict(own.rank(text)), abs=1e-4)


@hypothesis.given(
    st.lists(st.text(st.sampled_from("ab ,\n@ж기7\u00ad\ud800") | st.characters()), max_size=5)
)
def test_a_text_is_detected_alike_whatever_stands_beside_it(texts):
    assert prose_samples(texts) == [prose_samples([text])[0] for text in texts]
    assert DETECTOR.detect(texts) == [DETECTOR.detect([text])[0] for text in texts]


def test_a_script_of_one_language_needs_no_identifier():
    identifier = SimpleNamespace(tags=["en", "ko", "th"], probabilities=None)
    texts = ["서울에 비가 온다.", "ฝนตกที่กรุงเทพ 12"]
    assert Detector(identifier, lambda lang: True).detect(texts) == ["ko", "th"]
    assert language_of_script("서울 is the capital") is None


def test_a_damaged_table_is_reported():
    damaged = LangidIdentifier()
    damaged._tables = damaged._tables._replace(moves=damaged._tables.moves[:5])
    with pytest.raises(SetupError, match="is damaged"):
        damaged.probabilities(["Der Zug"])
