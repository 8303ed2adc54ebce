"""Gold offsets that count something other than code points never give a silent score."""

from unittest.mock import Mock

import orjson
import pytest
from typer.testing import CliRunner

from orthoner import SetupError
from orthoner._cli.app import app
from orthoner._data.corpora import span_reader
from orthoner._data.corpora.counting import in_code_points
from orthoner._data.corpora.read import read_corpus
from orthoner._data.corpora.span_reader import SpanReader
from orthoner._evaluation.compare import compare
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.tables import summarise_report
from tests.evaluation.helpers import entity, items_of, model, reader
from tests.support import ROOT

SCRIPT = {"oslo": "B-LOC"}
# What stands before the name, and where the tool then puts it.
MISCOUNTED = {
    "utf16": ("🎉🎉 in ", 8, 12),
    "crlf-as-one": ("Hi,\r\n\r\nin ", 8, 12),
    "utf16,crlf-as-one": ("🎉🎉🎉\r\nin ", 10, 14),
    "lf-as-two": ("Hi,\n\nin ", 10, 14),
    "utf8": ("Grüße in ", 11, 15),
    "grapheme": ("👩‍🚒 in ", 5, 9),
    "inclusive-end": ("in ", 3, 6),
    "from-one": ("in ", 4, 8),
    "from-one,inclusive-end": ("in ", 4, 7),
}
SOUND = {"text": "in Oslo today", "entities": [entity(3, 7)]}


def miscounted(counting, after=" yesterday", **more):
    before, start, end = MISCOUNTED[counting]
    return {"text": f"{before}Oslo{after}", "entities": [entity(start, end, **more)]}


def report(path, records, counting=""):
    gold = reader()
    gold.spans = SpanReader(counting)
    return evaluate(items_of(path, records), gold, model(SCRIPT))[0]


@pytest.mark.parametrize("counting", MISCOUNTED)
def test_miscounted_offsets_stop_every_reader_and_the_flag_mends_them(tmp_path, counting):
    path, named = tmp_path / "g", f"g:1: .* add --gold-offsets {counting}\\."
    with pytest.raises(SetupError, match=named):
        report(path, [miscounted(counting)] * 3)
    with pytest.raises(SetupError, match=named):
        compare(items_of(path), reader(), [model(SCRIPT)] * 2)
    with pytest.raises(SetupError, match=named):
        read_corpus(path)
    found = report(path, None, counting)
    assert (found["entity"]["micro"]["f1"], found["warnings"]) == (1, [])
    for sentence in read_corpus(path, gold_offsets=counting):
        assert [sentence.tokens[a:b] for a, b, _ in sentence.spans] == ["Oslo"]


@pytest.mark.parametrize("counting", MISCOUNTED)
def test_a_span_that_quotes_its_text_needs_no_flag(tmp_path, counting):
    found = report(tmp_path / "g", [miscounted(counting, text="Oslo"), SOUND])
    assert (found["entity"]["micro"]["f1"], found["warnings"]) == (1, [])


def test_spans_that_were_counted_in_two_ways_are_placed_in_a_few_passes(tmp_path, monkeypatch):
    spans = [entity(4 + 5 * n - n % 2, 8 + 5 * n - n % 2, text="Oslo") for n in range(100)]
    monkeypatch.setattr(span_reader, "in_code_points", passes := Mock(wraps=in_code_points))
    items_of(tmp_path / "g", [{"text": "🎉: " + "Oslo " * 100, "entities": spans}])
    [sentence] = read_corpus(tmp_path / "g")
    assert [sentence.tokens[a:b] for a, b, _ in sentence.spans] == ["Oslo"] * 100
    assert passes.call_count < 20


@pytest.mark.parametrize("after", [" yesterday", ""], ids=["inside the text", "past its end"])
def test_one_text_with_emoji_among_many_is_noticed(tmp_path, after):
    with pytest.raises(SetupError, match=r"g:51: .*--gold-offsets utf16"):
        report(tmp_path / "g", [SOUND] * 50 + [miscounted("utf16", after)])


def test_spans_that_cut_words_are_warned_of_and_many_stop_the_run(tmp_path):
    cut = {"text": "the Norwegians left", "entities": [entity(7, 11)]}
    found = report(tmp_path / "g", [SOUND] * 9 + [cut])
    assert any("1 of 10 gold spans" in note for note in summarise_report(found).notes)
    with pytest.raises(SetupError, match=r"3 of 4 gold spans.*'wegi' at .*g:2.*codepoint"):
        report(tmp_path / "g", [SOUND, cut, cut, cut])
    assert "3 of 4 gold spans" in report(tmp_path / "g", None, "codepoint")["warnings"][0]


def test_a_wrong_flag_is_warned_against(tmp_path):
    right = {"text": "🎉🎉 in Oslo today", "entities": [entity(6, 10)]}
    assert "--gold-offsets codepoint" in report(tmp_path / "g", [right], "utf16")["warnings"][0]
    with pytest.raises(SetupError, match="give one of"):
        SpanReader("utf16,utf8")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("서울은 크다", 0, 2),
        ("ذهب لدمشق أمس", 5, 9),
        ("🎉 in Oslo now", 5, 9),
        ("in Oslo now", 3, 8),
    ],
)
def test_right_offsets_pass_without_a_word(tmp_path, text, start, end):
    records = [{"text": text, "entities": [entity(start, end)]}] * 3
    assert report(tmp_path / "g", records)["warnings"] == []


def test_where_token_edges_cannot_tell_the_doubt_is_reported(tmp_path, caplog):
    records = [{"text": "🎉我在北京工作", "entities": [entity(4, 6)]}]
    assert "--gold-offsets utf16" in report(tmp_path / "g", records)["warnings"][0]
    read_corpus(tmp_path / "g")
    assert "--gold-offsets utf16" in caplog.text


@pytest.mark.parametrize(
    "command", [["evaluate", "--model", "toy"], ["compare", "toy", "toy"]], ids=lambda c: c[0]
)
def test_the_commands_take_the_flag_and_warn_beside_their_json(tmp_path, monkeypatch, command):
    monkeypatch.chdir(ROOT / "tests/released/toy")
    monkeypatch.setenv("ORTHONER_CACHE", str(tmp_path))
    items_of(tmp_path / "g", [miscounted("utf16")])
    flags = [
        *command,
        str(tmp_path / "g"),
        "--lang=en",
        "--label-map=LOC=HERO",
        "--json",
        "--gold-offsets",
    ]
    mended, doubted = (CliRunner().invoke(app, [*flags, x]) for x in ("utf16", "codepoint"))
    assert orjson.loads(mended.stdout)["documents"] == 1
    assert ["utf16" in each.stderr for each in (mended, doubted)] == [False, True]
