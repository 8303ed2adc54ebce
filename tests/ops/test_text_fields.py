"""Several text fields, JSON in strings and change events, through the commands that read files."""

import shutil
from pathlib import Path

import orjson
import pytest
from typer.testing import CliRunner

from orthoner._cli.app import app
from tests.support import ROOT

POST = {"id": 1, "title": "🎉 Quexa", "comments": [{"body": "ok"}, {"body": "é in Vorbau"}]}
GOLD = [
    {"field": "title", "start": 2, "end": 7, "label": "CITY"},
    {"field": "comments.1.body", "start": 5, "end": 11, "label": "CITY"},
]
FIELDS = ("--text-field", "title", "--text-field", "comments.*.body")
LISTED_ONLY = ("--names", "cities.csv", "--keep-labels", "CITY", "--lang", "en")
DELETE = {"op": "d", "after": None}
CREATE = {"op": "c", "after": '{"body": "Quexa"}'}


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")
    monkeypatch.setenv("ORTHONER_MODEL", "toy")
    Path("cities.csv").write_text("Quexa,CITY\nVorbau,CITY\n")


def run(*arguments, **options):
    return CliRunner().invoke(app, [*arguments, *LISTED_ONLY], catch_exceptions=False, **options)


def written(*values, name="in.jsonl"):
    Path(name).write_bytes(b"\n".join(map(orjson.dumps, values)))
    return name


def places(line):
    return [(each["field"], each["start"], each["end"]) for each in orjson.loads(line)["entities"]]


def test_each_entity_names_its_field_and_indexes_it():
    done = run("tag", written(POST), *FIELDS, "--offset-unit", "utf8")
    assert places(done.stdout) == [("title", 5, 10), ("comments.1.body", 6, 12)]


def test_pretty_output_marks_the_names_of_every_field():
    done = run("tag", written(POST), *FIELDS, "--offset-unit", "utf16", "--pretty")
    assert "🎉 [Quexa CITY]  ok  é in [Vorbau CITY]" in done.stdout


def test_fields_come_from_a_variable_or_a_list_in_the_settings_file():
    source = written({"long title": "Quexa", "body": "Vorbau"})
    Path("c.toml").write_text('text-field = ["long title", "body"]')
    wanted = [("long title", 0, 5), ("body", 0, 6)]
    assert places(run("tag", source, "--config", "c.toml").stdout) == wanted
    variables = {"ORTHONER_TEXT_FIELD": "long title,body"}
    assert places(run("tag", source, env=variables).stdout) == wanted


def test_a_spreadsheet_may_lack_one_field_and_hold_another_as_json():
    Path("in.csv").write_text('id,Comments\n1,"[{""body"": ""Vorbau""}]"\n')
    assert places(run("tag", "in.csv", *FIELDS).stdout) == [("comments.0.body", 0, 6)]


@pytest.mark.parametrize("form", ["%s", "[%s]"])
def test_odd_numbers_are_copied_unchanged(form):
    copied = '{"a":NaN,"b":-36893488147419103233,"c":0.10000000000000000001}'
    Path("in.json").write_text(form % f'{{"text":"x",{copied[1:]}')
    assert f'"fields":{copied}' in run("tag", "in.json", "--copy-fields", "a,b,c").stdout


def test_an_ignored_field_of_an_array_file_may_hold_half_a_character():
    Path("in.json").write_text('[{"text": "Quexa", "preview": "\\ud83c"}]')
    assert "CITY" in run("tag", "in.json").stdout


def f1(done):
    return orjson.loads(done.stdout)["entity"]["micro"]["f1"]


def test_gold_is_scored_field_by_field_for_a_model_and_for_its_published_results():
    gold = written(POST | {"entities": GOLD})
    assert f1(run("evaluate", gold, *FIELDS, "--json")) == 1
    run("replay", gold, *FIELDS, "--to", "out.jsonl", "--offset-unit", "utf8")
    assert f1(run("evaluate", gold, *FIELDS, "--json", "--published", "out.jsonl")) == 1
    misplaced = written(POST | {"entities": [GOLD[0], GOLD[1] | {"start": 0}]})
    assert f1(run("evaluate", misplaced, *FIELDS, "--json")) == 0.5


def test_gold_that_names_no_field_is_refused():
    gold = written(POST | {"entities": [{"start": 2, "end": 7, "label": "CITY"}]})
    done = CliRunner().invoke(app, ["evaluate", gold, *FIELDS])
    assert 'each have a "field", such as "title"' in str(done.exception)


def test_a_comparison_reads_every_field():
    done = run("compare", "toy", "toy", written(POST | {"entities": GOLD}), *FIELDS, "--json")
    reports = orjson.loads(done.stdout)["reports"]
    assert [each["entity"]["micro"]["f1"] for each in reports] == [1, 1]


def test_a_delete_is_a_tombstone_to_every_command_once_the_setting_says_so():
    gold = {"entities": [{"start": 0, "end": 5, "label": "CITY"}]}
    flags = (written(DELETE, CREATE | gold), "--text-field", "after.body")
    refused = run("tag", *flags)
    assert (refused.exit_code, "--null-is-tombstone" in refused.stdout) == (1, True)
    flags += ("--null-is-tombstone",)
    tagged = run("tag", *flags)
    assert (tagged.exit_code, orjson.loads(tagged.stdout)["id"]) == (0, 2)
    assert "result 1, tombstone 1" in run("replay", *flags, "--to", "out.jsonl").stderr
    assert f1(run("evaluate", *flags, "--json")) == 1
