"""Gates, through the commands. Lists of names stand in for models, so every score is known."""

from pathlib import Path

import orjson
import pytest
from typer.testing import CliRunner

from orthoner._cli.app import app
from tests.evaluation.helpers import entity

# The old list finds all. The new one loses Vorblex, which only German has, and Rare.
MENTIONS = [("en", "Quexa", "CITY")] * 40 + [("en", "Zornix", "FIRM")] * 40
MENTIONS += [("de", "Vorblex", "CITY")] * 10 + [("de", "Zornix", "FIRM")] * 30
MENTIONS += [("en", "Rare", "SHIP")] * 2
OLD = "Quexa,CITY\nVorblex,CITY\nZornix,FIRM\nRare,SHIP\n"
NEW = "Quexa,CITY\nZornix,FIRM\nNever,SHIP\n"
LISTED_ONLY = ("--model", "toy", "--keep-labels", "CITY,FIRM,SHIP")
COMPARE = ("compare", "old.csv", "new.csv", "gold.jsonl")
EVALUATE = ("evaluate", "gold.jsonl", "--names", "new.csv")
F1 = {"overall": 220 / 232, "CITY": 80 / 90, "SHIP": 0, "de": 60 / 70}


@pytest.fixture(autouse=True)
def files(toy_folder):
    Path("old.csv").write_text(OLD)
    Path("new.csv").write_text(NEW)
    gold = [
        {"id": n, "lang": lang, "text": name, "entities": [entity(0, len(name), label)]}
        for n, (lang, name, label) in enumerate(MENTIONS)
    ]
    Path("gold.jsonl").write_bytes(b"\n".join(map(orjson.dumps, gold)))
    Path("plain.txt").write_text("Quexa\nVorblex\nVorblex and Zornix\nNever\nnothing\n")


def run(*arguments):
    return CliRunner().invoke(app, [*arguments, *LISTED_ONLY])


def outcomes(*arguments):
    done = run(*arguments, "--json")
    gates = orjson.loads(done.stdout)["gates"]
    assert done.exit_code == (0 if all(gate["passed"] for gate in gates) else 1)
    return {gate["scope"]: gate["passed"] for gate in gates}


def store_baseline(*flags):
    printed = run("evaluate", "gold.jsonl", "--names", "old.csv", "--json", *flags).stdout
    Path("old.json").write_text(printed)


def test_two_lists_are_compared_by_what_they_change():
    done = run("compare", "old.csv", "new.csv", "plain.txt", "--lang", "en", "--json")
    found = orjson.loads(done.stdout)
    assert (done.exit_code, found["models"]) == (0, ["old.csv", "new.csv"])
    assert (found["documents"], found["identical_documents"]) == (5, 2)
    assert {kind: each["most_frequent"] for kind, each in found["changes"].items()} == {
        "gained": [{"text": "Never", "label": "SHIP", "count": 1}],
        "lost": [{"text": "Vorblex", "label": "CITY", "count": 2}],
        "relabelled": [],
    }


def test_a_first_list_is_compared_with_none():
    command = ["compare", "", "new.csv", "gold.jsonl", "--model", "toy", "--json"]
    found = orjson.loads(CliRunner().invoke(app, [*command, "--labels", "CITY,FIRM,SHIP"]).stdout)
    assert found["models"] == ["no names", "new.csv"]
    assert found["difference"]["micro"]["f1"] == pytest.approx(F1["overall"])


@pytest.mark.parametrize("command", [EVALUATE, COMPARE], ids=lambda command: command[0])
def test_floors_hold_overall_and_for_a_label_a_language_or_both(command):
    done = run(*command, "--fail-under", "0.95,city=0.88,de=86%", "--fail-under", "de/FIRM=1")
    assert (done.exit_code, done.stderr.splitlines()) == (
        1,
        [
            "Error: the entity F1 is 0.9483, under 0.95.",
            "Error: the F1 of de is 0.8571, under 0.86.",
        ],
    )
    assert "Failed 2 of 4 gates." in done.stdout


@pytest.mark.parametrize("scope", F1)
def test_a_score_at_its_limit_passes_and_one_just_past_it_fails(scope):
    floor, drop = F1[scope], 1 - F1[scope]
    at = ("--fail-under", f"{scope}={floor}", "--max-drop", f"{scope}={drop}")
    assert run(*COMPARE, *at).exit_code == 0
    past = ("--fail-under", f"{scope}={floor + 1e-6}", "--max-drop", f"{scope}={drop - 1e-6}")
    assert "Failed 2 of 2 gates." in run(*COMPARE, *past).stdout


def test_each_leaves_out_what_has_too_few_entities_or_its_own_limit():
    each = "each-label=0.9,each-language=0.9"
    assert outcomes(*EVALUATE, "--fail-under", each) == {
        "CITY": False,
        "FIRM": True,
        "de": False,
        "en": True,
    }
    assert all(outcomes(*EVALUATE, "--fail-under", f"{each},CITY=0.8,de=0.8").values())


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--fail-under", "CTIY=0"], "no scored entities for CTIY. It has them for CITY, FIRM"),
        (["--fail-under", "de/SHIP=0"], "no scored entities for de/SHIP"),
        (["--fail-under", "each-label=0", "--limit", "5"], "no label has enough entities"),
    ],
)
def test_a_gate_with_nothing_to_measure_fails(flags, says):
    done = run(*EVALUATE, *flags)
    assert (done.exit_code, says in done.stderr) == (1, True)


def test_evaluate_measures_a_drop_from_a_stored_report():
    store_baseline()
    flags = ("--baseline", "old.json", "--max-drop", "0.06,each-language=0.06")
    assert outcomes(*EVALUATE, *flags) == {"overall": True, "de": False, "en": True}
    shown = run(*EVALUATE, *flags, "--markdown").stdout
    assert "| de | 1.000 | 0.857 | -0.143 |" in shown
    assert "Make it again" not in shown


def test_a_label_that_is_no_longer_scored_has_dropped_and_other_gold_is_named():
    store_baseline()
    flags = ("--labels", "FIRM", "--baseline", "old.json", "--max-drop", "each-label=0.5")
    done = run(*EVALUATE, *flags)
    assert "the F1 of CITY went from 1.0000 to not being scored" in done.stderr
    assert "The baseline scored 122 gold entities in 122 documents" in done.stdout


def test_a_report_that_the_release_stored_is_a_baseline():
    command = ["evaluate", "en.conll", "--model", "toy", "--lang", "en"]
    flags = ["--baseline", "report.json", "--max-drop", "0,each-label=0", "--json"]
    gates = orjson.loads(CliRunner().invoke(app, command + flags).stdout)["gates"]
    assert [(g["scope"], g["passed"]) for g in gates] == [
        (scope, True) for scope in ("overall", "HERO", "PLANET")
    ]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "not an evaluation's report"),
        ('{"schema": 1, "models": []}', "missing required field"),
        ('{"schema": 2}', "Upgrade orthoner"),
        ('{"a": ' + "[" * 100_000, "not an evaluation's report"),
    ],
    ids=["empty", "a comparison", "newer", "deep"],
)
def test_a_baseline_that_is_no_report_is_refused(content, says):
    Path("old.json").write_text(content)
    assert says in str(run(*EVALUATE, "--baseline", "old.json").exception)


@pytest.mark.parametrize(("limit", "passed"), [("0.6", True), ("60%", True), ("0.59", False)])
def test_the_share_of_changed_documents_needs_no_gold(limit, passed):
    command = ("compare", "old.csv", "new.csv", "plain.txt", "--lang", "en")
    assert outcomes(*command, "--max-changed", limit) == {"overall": passed}


def test_a_gate_on_f1_refuses_documents_without_gold():
    done = run("compare", "old.csv", "new.csv", "plain.txt", "--max-drop", "0.01")
    assert "need gold spans" in str(done.exception)


@pytest.mark.parametrize(
    "arguments",
    [
        *([*COMPARE, "--fail-under", bad] for bad in ("80", "0,8", "0,1", "nan", "", "ORG=", "-1")),
        [*COMPARE, "--max-changed", ""],
        [*COMPARE, "--json", "--markdown"],
        [*EVALUATE, "--max-drop", "0.01"],
    ],
    ids=lambda arguments: " ".join(arguments[4:]),
)
def test_a_limit_that_makes_no_sense_is_a_usage_error(arguments):
    assert run(*arguments).exit_code == 2


def test_markdown_leads_with_the_verdict_and_is_printed_on_failure_too():
    done = run(*COMPARE, "--max-changed", "50%", "--max-drop", "0.01", "--markdown")
    blocks = done.stdout.split("\n\n")
    assert (done.exit_code, blocks[1]) == (1, "Failed 1 of 2 gates.")
    assert blocks[blocks.index("#### Gates") + 1].splitlines()[2:] == [
        "| FAILED | largest drop in F1 | overall | 0.0100 | 0.0517 |",
        "| passed | largest share changed | overall | 0.5000 | 0.0984 |",
    ]
