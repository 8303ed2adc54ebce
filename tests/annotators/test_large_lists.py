"""Lists from Wikidata, lists in the cache, lists as Python values, and names that are words."""

import json
import pickle

import pytest

from orthoner import SetupError
from orthoner._annotators.lists import loading
from orthoner._annotators.lists.agreement import ModelEntities
from orthoner._annotators.lists.names_file import read_entries
from orthoner._annotators.lists.values import names_text, patterns_text
from tests.support import tag_one

URL = "http://www.wikidata.org/entity/"
ROW = {
    "item": f"{URL}Q7",
    "itemLabel": "Ada Roe",
    "itemAltLabel": "A. Roe, Roe, Jr.",
    "type": "PER",
}
BINDINGS = [{key: {"type": "literal", "value": value} for key, value in ROW.items()}]
EXPORTS = [
    f'item,itemLabel,itemAltLabel,type\r\n{URL}Q7,Ada Roe,"A. Roe, Roe, Jr.",PER\r\n'
    f"{URL}Q8,Q8,,PER",
    f"who\twhoLabel\twhoAltLabel\tclassLabel\n{URL}Q7\tAda Roe\tA. Roe, Roe, Jr.\thuman\n",
    "?item\t?itemLabel\t?itemAltLabel\t?type\n"
    f'<{URL}Q7>\t"Ada Roe"@en\t"A. Roe, Roe, Jr."@en\t<{URL}Q5>\n',
    f'item,label,alias,type\n{URL}Q7,Ada Roe,A. Roe,PER\n{URL}Q7,Ada Roe,"Roe, Jr.",PER\n',
    json.dumps([ROW]),
    json.dumps({"head": {"vars": [*ROW]}, "results": {"bindings": BINDINGS}}, indent=2),
    "wikidata_id\teng\tlabel\tlanguage\ttype\n"
    + "".join(f"Q7\tAda Roe\t{name}\ten\tPER\n" for name in ("Ada Roe", "A. Roe", "Roe, Jr.")),
]


@pytest.fixture
def listed(tmp_path):
    def entities_in(text, rows, script=None, **settings):
        (path := tmp_path / "n").write_text(rows)
        found = tag_one(text, script or {}, names=str(path), **settings)["entities"]
        return [(each["text"], each["label"], each.get("id")) for each in found]

    return entities_in


@pytest.mark.parametrize("text", EXPORTS)
def test_every_export_of_wikidata_gives_the_same_names(tmp_path, text):
    (path := tmp_path / "n").write_text(text)
    names = {"Ada Roe", "A. Roe", "Roe, Jr."}
    assert {each[:4] for each in read_entries(path)} == {
        (name, "PER", "wikidata:Q7", "Ada Roe") for name in names
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"item,itemLabel\n{URL}Q7,Ada\njava.util.concurrent.TimeoutException",
            "n:3: .*out of time",
        ),
        (f"item,born\n{URL}Q7,1815\n", r"SELECT \?item \?itemLabel"),
        (json.dumps([ROW])[:-9], "cut off"),
        pytest.param("a," * 1000 + "b\nc,d", "over 200 columns", id="wide"),
        pytest.param(json.dumps([{f"k{n}": ""} for n in range(999)]), "200 columns", id="ragged"),
        ("item,itemLabel\n", "holds no names"),
        ("name,label,match\nShell,ORG,often\n", "n:2: `match` is 'often'"),
    ],
)
def test_a_bad_export_is_an_error_that_names_its_cause(tmp_path, text, message):
    (path := tmp_path / "n").write_text(text)
    with pytest.raises(SetupError, match=message):
        read_entries(path)


def test_an_export_without_labels_links_what_the_model_finds(listed):
    rows = f"item,itemLabel\n{URL}Q7,Ada Roe\n{URL}Q9,Last Year\n"
    found = listed("Ada Roe, Last Year", rows, {"ada": "B-PER", "roe": "I-PER"}, link=True)
    assert found == [("Ada Roe", "PER", "wikidata:Q7")]


def test_one_word_of_an_export_needs_the_model_to_find_that_kind(listed):
    rows = "wikidata_id\teng\tlabel\tlanguage\ttype\n"
    rows += "".join(f"Q{n}\t{w}\t{w}\ten\tPER\n" for n, w in enumerate(["Zork", "Zelk", "Zim"]))
    found = listed("Zork Zelk Zim", rows, {"zork": "B-PER", "zelk": "B-LOC"}, link=True)
    assert found == [("Zork", "PER", "wikidata:Q0"), ("Zelk", "LOC", None)]


def test_a_name_that_is_listed_with_two_ids_gets_neither(listed):
    rows = "name,label,id\nJo Roe,PER,1\nJo Roe,PER,2\nAl Roe,PER,3\nJo Roe,PER,1\nAl Roe,PER,3\n"
    found = listed("Jo Roe, AL ROE", rows, link=True)
    assert found == [("Jo Roe", "PER", None), ("AL ROE", "PER", "3")]


@pytest.mark.parametrize(
    ("rows", "text", "script", "count"),
    [
        ("Shell,ORG", "Shell fragments hit the school.", {}, 0),
        ("Shell,ORG", "Mortar Shell Hits School", {}, 0),
        ("Shell,ORG", "Shell raised its dividend.", {"shell": "B-LOC"}, 1),
        ("Shell,ORG", "She works for Shell now.", {}, 1),
        ("name,label,match\nShell,ORG,always", "Shell raised its dividend.", {}, 1),
        ("name,label,match\nZork,ORG,model", "Zork raised its dividend.", {}, 0),
        ("Zork,ORG", "Zork raised its dividend.", {}, 1),
        ("Fever,SYMPTOM", "Fever is common.", {}, 1),
    ],
)
def test_a_name_that_is_a_common_word_needs_the_models_agreement(listed, rows, text, script, count):
    found = listed(text, rows, script)
    assert [label in ("ORG", "SYMPTOM") for _, label, _ in found] == [True] * count


def test_an_unsure_model_is_no_agreement():
    span = {"text": "Shell", "label": "ORG", "start": 0, "end": 5}
    result = {"lang": "en", "entities": [span | {"origin": "model", "score": 0.6}]}
    assert not ModelEntities("Shell fragments", result).admits(span, needs_model=False)


def test_a_listed_common_word_is_redacted_whatever_the_model_says(tmp_path):
    (path := tmp_path / "n").write_text("Rose,PER")
    assert tag_one("Rose rang.", {}, names=str(path), redact="PER")["redacted"] == "[PER] rang."


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ORTHONER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_LEAST_CACHED_BYTES", 0)
    return tmp_path / "cache"


def test_a_large_list_is_read_once_and_its_old_copy_goes(listed, cache, monkeypatch):
    assert listed("Zork, Zorks", "Zork,FIRM", names_inflected=True)[1][0] == "Zorks"
    with monkeypatch.context() as patched:
        patched.delattr(loading, "read_entries")
        assert len(listed("Zork, Zorks", "Zork,FIRM", names_inflected=True)) == 2
    assert listed("Zork, Zelk", "Zelk,FIRM", names_inflected=True) == [("Zelk", "FIRM", None)]
    assert len(list(cache.glob("names/*/keys.npy"))) == 1
    with pytest.raises(SetupError, match="n:1: expected a name"):
        listed("Zork", "Zork")


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_list_works_without_its_cache(listed, cache, caplog, fault):
    if fault == "damaged":
        listed("Zork", "Zork,FIRM")
        next(cache.glob("names/*/keys.npy")).write_bytes(b"")
    else:
        cache.touch()
    assert listed("Zork", "Zork,FIRM") == [("Zork", "FIRM", None)]
    assert "in memory" in caplog.text


@pytest.mark.parametrize(
    "values",
    [{"Zork": "FIRM"}, [("Zork", "FIRM", None)], iter([{"Label": "FIRM", "alias": "Zork"}])],
)
def test_names_and_patterns_may_be_python_values_that_pickle(values):
    lists = {"names": names_text(values), "patterns": patterns_text({"ORDER": [r"A-\d+"]})}
    found = tag_one("Zork sent A-12", {}, **pickle.loads(pickle.dumps(lists)))["entities"]
    assert [(each["text"], each["label"]) for each in found] == [
        ("Zork", "FIRM"),
        ("A-12", "ORDER"),
    ]


@pytest.mark.parametrize(
    ("convert", "values", "message"),
    [
        (names_text, ["Zork"], "names:1: expected a name and a label"),
        (names_text, 7, "give a path, rows"),
        (patterns_text, {r"A-\d+": "ORDER"}, "Put the label first"),
        (patterns_text, {"ORDER": "("}, "patterns, ORDER: missing"),
    ],
)
def test_bad_python_values_are_an_error(convert, values, message):
    with pytest.raises(SetupError, match=message):
        convert(values)
