import bz2
import gzip
import lzma

import pytest

from orthoner import SetupError
from orthoner._data.corpora.labelled import Sentence, Span
from orthoner._data.corpora.read import read_corpus
from tests.support import DATA, needs_data

CLEAN = "Ada B-PER\nRoe I-PER\n# O\nZürich B-LOC\n\nRain O\n"
SENTENCES = [
    Sentence(["Ada", "Roe", "#", "Zürich"], [Span(0, 2, "PER"), Span(3, 4, "LOC")]),
    Sentence(["Rain"], []),
]


def read(tmp_path, content, encoding=None):
    (tmp_path / "corpus").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(tmp_path / "corpus", encoding)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(" ", "\t").replace("\n", "\t\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(" ", "   ").replace("\n\n", "\n \n\n"),
        "-DOCSTART- O\n\n# a comment\n" + CLEAN,
        CLEAN.replace("B-", "I-"),
        CLEAN.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC"),
        CLEAN.replace("I-PER", "L-PER").replace("B-LOC", "U-LOC"),
        CLEAN.replace("B-", "").replace("I-", ""),
        "Ada NNP B-NP B-PER\nRoe NNP I-NP I-PER\n"
        "# SYM O O\nZürich NNP B-NP B-LOC\n\nRain NN B-NP O",
        "#\tsource\t[date]\n1\tAda\tB-PER\tO\n2\tRoe\tI-PER\tB-LOC\n"
        "3\t#\tO\tO\n4\tZürich\tB-LOC\tO\n\n1\tRain\tO\tO",
        "Ada|I-PER Roe|I-PER #|O Zürich|I-LOC\n\nRain|O\n",
        "\nAda|NNP|I-PER Roe|NNP|I-PER #|SYM|O Zürich|NNP|I-LOC\nRain|NN|O\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        *(module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)),
    ],
    ids=range(19),
)
def test_every_form_of_a_corpus_reads_as_the_clean_one(tmp_path, content):
    assert read(tmp_path, content) == SENTENCES


def test_neighbouring_names_stay_apart_in_iob1(tmp_path):
    [sentence] = read(tmp_path, "Oslo I-LOC\nNorway B-LOC\nAda I-PER\n")
    assert sentence.spans == [(0, 1, "LOC"), (1, 2, "LOC"), (2, 3, "PER")]


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "to 東京", "entities": [{"span": [3, 5], "type": "LOC"}]}]',
        '{"text": "to 東京", "entities": [{"start": 3, "end": 5, "label": "LOC"}]}\n',
    ],
)
def test_character_spans(tmp_path, content):
    [sentence] = read(tmp_path, content)
    assert (sentence.joined("en").text, sentence.spans) == ("to 東京", [(3, 5, "LOC")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Oslo\n", "corpus:7: expected 2 columns"),
        (CLEAN + "New York B-LOC\n", "corpus:7"),
        (CLEAN + "Oslo B-\n", "corpus:7"),
        ("Ada|I-PER sings\n", "corpus:1: item 2 is not word|TAG"),
        ("Just some prose.\n", "no column of tags"),
        ("\n", "no sentences"),
        (CLEAN.encode("cp1252"), "corpus:4: the text is not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut off"),
        ('{"text": "a", "entities": []}\n{"text":', "corpus:2: not valid JSON"),
        ('{"text": "a"}', "corpus:1: expected"),
        ('{"text": "a", "entities": [{"start": 0, "end": 9, "label": "X"}]}', "outside the text"),
    ],
    ids=range(11),
)
def test_a_broken_corpus_is_reported_with_its_line(tmp_path, content, message):
    with pytest.raises(SetupError, match=message):
        read(tmp_path, content)


def test_an_old_encoding_can_be_named(tmp_path):
    assert read(tmp_path, CLEAN.encode("cp1252"), "cp1252") == SENTENCES


@pytest.mark.parametrize(("lang", "text"), [("zh", "去北京"), (None, "去北京"), ("en", "去 北京")])
def test_tokens_are_joined_as_the_language_is_written(lang, text):
    assert Sentence(["去", "北京"], []).joined(lang).text == text


@needs_data
@pytest.mark.parametrize(
    ("name", "sentences", "label", "entities"),
    [
        ("anercorp/ar-train.txt.gz", 3973, "LOC", 3779),
        ("germeval/de-dev.tsv.gz", 2200, "PER", 711),
        ("masakhaner/sw-test.txt.gz", 604, "DATE", 162),
        ("stockmark/ja.json.gz", 5343, "人名", 2980),
        ("thainer/th.tsv.gz", 6348, "LAW", 210),
        ("uner/en-dev.iob2.gz", 2001, "LOC", 399),
        ("wikineural/de-dev.tsv.gz", 12330, "PER", 5959),
    ],
)
@pytest.mark.slow
def test_public_corpora_have_their_known_sizes(name, sentences, label, entities):
    corpus = read_corpus(DATA / "ner" / name)
    assert len(corpus) == sentences
    assert sum(span.label == label for each in corpus for span in each.spans) == entities
