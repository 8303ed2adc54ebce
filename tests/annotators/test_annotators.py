"""Lists of names, rules, filters and copied fields."""

import orjson
import pytest
from babel import Locale
from hypothesis import given
from hypothesis import strategies as st

from orthoner import SetupError
from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.lists.names_file import read_names
from orthoner._annotators.rules import cldr
from orthoner._annotators.rules.rules import Rules
from orthoner._messages.documents import Decoder, Document
from orthoner._text.batch import TextBatch
from tests.support import ScriptedEngine, scripted_pipeline, tag_one
from tests.text.test_text import texts

SCRIPT = {"oslo": "B-LOC", "ada": "B-PER", "roe": "I-PER"}


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    """Writes a file of names, and gives its path."""

    def written(entries):
        path = tmp_path_factory.mktemp("names") / "names.csv"
        path.write_text("".join(f"{name},{label}\n" for name, label in entries))
        return str(path)

    return written


def found(text, **settings):
    entities = tag_one(text, SCRIPT, **settings)["entities"]
    return [(each["text"], each["label"], each["origin"]) for each in entities]


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        ([("Acme Ltd.", "ORG")], "at Acme\nLtd. now", [("Acme\nLtd.", "ORG", "list")]),
        ([("Oslo", "SHIP")], "Oslo", [("Oslo", "SHIP", "list")]),
        ([("Oslo", "O")], "Oslo Ada", [("Ada", "PER", "model")]),
        ([("Roe", "FISH")], "Ada Roe, Roe", [("Ada Roe", "PER", "model"), ("Roe", "FISH", "list")]),
        ([("Oslo Bank", "ORG")], "Oslo Bank", [("Oslo Bank", "ORG", "list")]),
        ([("Acme", "ORG")], "acme Acmes ACME", [("ACME", "ORG", "list")]),
        ([("Zürich Re", "ORG")], "Zu\u0308rich Re", [("Zu\u0308rich Re", "ORG", "list")]),
        ([("华为", "ORG")], "在华为的", [("华为", "ORG", "list")]),
        ([("Acme", "ORG"), ("Acme", "SHIP")], "Acme", [("Acme", "SHIP", "list")]),
    ],
)
def test_a_list_adds_overrides_and_suppresses(names, entries, text, expected):
    assert found(text, names=names(entries)) == expected


def test_a_list_can_ignore_case(names):
    assert found("aCme", names=names([("Acme", "ORG")]), names_ignore_case=True) == [
        ("aCme", "ORG", "list")
    ]


phrases = st.lists(st.sampled_from(["a", "b", "c"]), max_size=4).map(tuple)


@given(st.sets(phrases.filter(bool), min_size=1), st.lists(phrases, min_size=1))
def test_a_list_finds_what_a_plain_search_finds_and_nothing_across_documents(names, documents):
    matcher = NameList([(" ".join(name), "X") for name in names])
    spans = matcher.find(TextBatch([" ".join(words) for words in documents]))
    expected, first = set(), 0
    for words in documents:
        ranges = ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1))
        expected |= {(first + a, first + b) for a, b in ranges if words[a:b] in names}
        first += len(words)
    assert set(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)) == expected


@pytest.mark.parametrize(
    "content",
    [
        b'"Roe, Inc",ORG\nOslo,O\n',
        b'\xef\xbb\xbfName,Label\r\n"Roe, Inc", ORG,\r\n,,\r\n# places\r\nOslo,O',
        b"sep=;\nlabel;name\nORG;Roe, Inc\nO;Oslo\n",
        "Roe, Inc\tORG\r\nOslo\tO\r\n".encode("utf-16"),
    ],
)
def test_files_of_names_as_they_are_saved(tmp_path, content):
    (tmp_path / "n").write_bytes(content)
    assert read_names(tmp_path / "n") == [("Roe, Inc", "ORG"), ("Oslo", "O")]


def test_a_heading_row_picks_two_columns_of_many(tmp_path):
    (tmp_path / "n").write_text("id;Type;note;Name\n7;ORG;;Roe, Inc\n")
    assert read_names(tmp_path / "n") == [("Roe, Inc", "ORG")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,X\nRoe, Inc,ORG\n", "n:2: expected a name and a label"),
        ("a,X\nOslo\n", "n:2"),
        ("a,X\n\u200b,X\n", "n:2: the name has 0 tokens"),
        ("a " * 65 + ",X", "has 65 tokens"),
        ("\n", "holds no names"),
    ],
)
def test_a_broken_file_of_names_names_its_line(tmp_path, text, message):
    (tmp_path / "n").write_text(text)
    with pytest.raises(SetupError, match=message):
        read_names(tmp_path / "n")


@pytest.mark.parametrize(
    ("lang", "filler", "expected"),
    [
        ("en", " and ", ["Monday, March 3rd, 2025", "9:30 p.m.", "$1.5 million", "12.5 percent"]),
        ("de", " und ", ["3. März 2025", "14:30 Uhr", "1,5 Millionen Euro", "12 Prozent"]),
        ("es", " y ", ["3 de marzo de 2025", "14:30", "5 millones de dólares", "12 por ciento"]),
        ("fr", " et ", ["1er mars 2025", "14 h 30", "5 millions d'euros", "12 pour cent"]),
        ("ru", " и ", ["3 марта 2025 года", "14:30", "5 млн рублей", "12 процентов"]),
        ("zh", "和", ["2025年3月3日", "3点30分", "500万美元", "12%"]),
        ("ar", " ثم ", ["٥ كانون الثاني ٢٠٢٠", "14:30", "5 ملايين دولار", "12 في المئة"]),
        ("und", " x ", ["2025-03-03", "14:30:05", "20 €", "5 %"]),
    ],
)
def test_rules_find_a_date_a_time_money_and_a_percentage(lang, filler, expected):
    entities = Rules().find(filler.join(["", *expected, ""]), lang)
    assert [(each["text"], each["label"]) for each in entities] == list(
        zip(expected, ["DATE", "TIME", "MONEY", "PERCENT"], strict=True)
    )


@pytest.mark.parametrize(
    ("lang", "text"),
    [("en", "you may 5 or 5 march v1.2.2025 A2024 12345 3:75 5 amps"), ("de", "Gleis 5 am Rhein")],
)
def test_rules_leave_other_numbers_alone(lang, text):
    assert Rules().find(text, lang) == []


def test_every_language_of_the_cldr_has_a_pattern():
    for lang in ("ja", "ko", "th", "hi", "he", "fa", "yo", "sw", "my", "ka", "sh", "nb", "xyz"):
        assert Rules().find("7%", lang)[0]["label"] == "PERCENT"


@given(texts)
def test_merged_entities_are_sorted_apart_and_slice_the_text(names, text):
    text = f"{text} Oslo 5 May 2020 {text}"
    settings = {"rules": True, "names": names([("Oslo 5", "X"), ("a", "X")])}
    entities, end = tag_one(text, SCRIPT, offset_unit="utf8", **settings)["entities"], 0
    assert "rule" in [each["origin"] for each in entities]
    for each in entities:
        assert end <= each["start"]
        assert text.encode()[each["start"] : (end := each["end"])].decode() == each["text"]


def test_entities_are_filtered_by_label_and_score():
    assert found("Oslo Ada", keep_labels="PER") == [("Ada", "PER", "model")]
    assert found("Oslo 5%", min_score=1, rules=True) == [("5%", "PERCENT", "rule")]


def test_an_entity_that_the_filter_drops_hides_none_that_is_wanted(names):
    ships, wanted = names([("Roe", "SHIP")]), [("Roe", "SHIP", "list")]
    assert found("Ada Roe", names=ships) == [("Ada Roe", "PER", "model")]
    assert found("Ada Roe", names=ships, keep_labels="SHIP") == wanted
    assert found("Ada Roe", names=ships, min_score=1) == wanted


def test_a_suppressed_name_stays_suppressed_under_a_filter(names):
    settings = {"names": names([("Ada", "O")]), "keep_labels": "PER,LOC", "min_score": 0.5}
    assert found("Ada in Oslo", **settings) == [("Oslo", "LOC", "model")]


def test_babel_still_holds_the_patterns_where_we_read_them():
    english = Locale("en")
    assert {"in {0} day", "{0} days ago"} <= set(cldr.relative_times(english, "day"))
    assert "{0} percent" in cldr.percent_patterns(english)
    assert set(cldr.currency_plurals(english, "EUR")) == {"euro", "euros"}


def test_the_text_and_fields_are_copied_into_the_result():
    decoder = Decoder(copies_text=True, copied_fields=["meta.url", "absent"])
    value = orjson.dumps({"text": "Oslo", "meta": {"url": ["u"], "secret": 1}})
    deep = b'{"text": "", "absent": ' + b"[" * 500 + b"]" * 500 + b"}"
    documents = [decoder.from_bytes(each, 1) for each in (value, deep)]
    result, failure = scripted_pipeline(ScriptedEngine({})).process(documents)
    assert (result["text"], result["fields"]) == ("Oslo", {"meta.url": ["u"], "absent": None})
    assert failure.code == "invalid_document"


def test_unknown_words_and_scores_are_counted_by_language():
    pipeline = scripted_pipeline(ScriptedEngine(SCRIPT))
    pipeline.process([Document(1, "The Zorvania", "en"), Document(2, "Oslo", "fi")])
    english, other = (pipeline.statistics.languages[lang] for lang in ("en", "other"))
    assert (english.words, english.unknown_words, english.scored_entities) == (2, 1, 0)
    assert 0.9 < other.scores <= other.scored_entities == 1
