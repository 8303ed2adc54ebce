import random

import pytest

from orthoner import SetupError
from orthoner._evaluation.compare import compare
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.tables import summarise_comparison, summarise_report
from tests.evaluation.helpers import entity, items_of, model, reader, score_published

SCRIPT = {"washington": "B-LOC", "oslo": "B-LOC", "ada": "B-PER", "u.s.": "B-LOC"}


@pytest.fixture
def report(tmp_path):
    def run(content, labels=(), renamed=None, gold_tokens=False):
        items = items_of(tmp_path / "gold", content)
        return evaluate(items, reader(renamed=renamed), model(SCRIPT, gold_tokens), labels)[0]

    return run


@pytest.fixture
def published(tmp_path):
    return lambda gold, results: score_published(
        items_of(tmp_path / "g", gold), items_of(tmp_path / "r", results)
    )


def test_scores_errors_and_confusion_by_hand(report):
    found = report(
        "Washington's B-LOCATION\nAda B-PERS\nRoe I-PERS\nOslo O\nMay B-DATE\n\n"
        "Ada B-LOC\nBergen B-LOC\n"
    )
    micro = found["entity"]["micro"]
    assert (micro["precision"], micro["recall"], micro["f1"], micro["support"]) == (
        0.25,
        0.25,
        0.25,
        4,
    )
    assert found["token"]["micro"] == pytest.approx(
        {"precision": 2 / 4, "recall": 2 / 5, "f1": 4 / 9, "support": 5}
    )
    assert found["token_weighted_f1"] == pytest.approx((2 * 0.5 + 3 * 0.4) / 5)
    assert found["errors"]["labels"] == {
        "PER": {"missed": 0, "spurious": 0, "boundary": 1, "label": 0},
        "LOC": {"missed": 1, "spurious": 1, "boundary": 0, "label": 1},
    }
    assert found["confusion"] == {
        "PER": {"PER": 0, "LOC": 0, "O": 1},
        "LOC": {"PER": 1, "LOC": 1, "O": 1},
        "O": {"PER": 1, "LOC": 1, "O": 0},
    }
    assert found["unscored_labels"] == ["DATE"]


def test_character_spans_must_match_exactly_and_languages_are_kept_apart(report):
    found = report(
        [
            {"text": "Washington's", "lang": "en", "entities": [entity(0, 12)]},
            {"text": "Oslo ", "lang": "de", "entities": [entity(0, 5)]},
        ]
    )
    assert {lang: each["entity"]["micro"]["f1"] for lang, each in found["languages"].items()} == {
        "en": 0,
        "de": 1,
    }


def test_gold_tokens_reach_the_network_whole(report):
    assert report("the O\nU.S. B-LOC\n")["entity"]["micro"]["f1"] == 0
    assert report("the O\nU.S. B-LOC\n", gold_tokens=True)["entity"]["micro"]["f1"] == 1


def test_labels_can_be_chosen_and_renamed(report):
    corpus = "Oslo B-CITY\nAda O\n"
    with pytest.raises(SetupError, match=r"CITY.*--label-map"):
        report(corpus)
    assert report(corpus, ["LOC"], {"CITY": "LOC"})["entity"]["micro"]["f1"] == 1
    with pytest.raises(SetupError, match="Nothing has the label 'LCO'"):
        report(corpus, ["LCO"])


def test_calibration_and_the_best_threshold(published):
    # Of ten spans that score 0.9, eight are right. Of ten that score 0.29, one is.
    cases = [(0.9, n < 8) for n in range(10)] + [(0.29, n < 1) for n in range(10)]
    gold = [
        {"id": n, "text": "Oslo", "entities": [entity(0, 4)] * right}
        for n, (_, right) in enumerate(cases)
    ]
    results = [
        {"id": n, "entities": [entity(0, 4, score=score)]} for n, (score, _) in enumerate(cases)
    ]
    fit = published(gold, results)["calibration"]["micro"]
    assert fit["expected_error"] == pytest.approx((0.1 + 0.19) / 2)
    assert (fit["best_threshold"], fit["f1_at_best_threshold"]) == pytest.approx((0.3, 16 / 19))
    assert fit["auc"] == pytest.approx((8 * 9 + (8 * 2 + 9) / 2) / (9 * 11))


def test_the_interval_is_as_wide_as_theory_says(published):
    chance, count = random.Random(0), 4000
    gold = [{"id": n, "text": "Oslo", "entities": [entity(0, 4)]} for n in range(count)]
    results = [
        {"id": n, "entities": [entity(0, 4 if chance.random() < 0.8 else 3)]} for n in range(count)
    ]
    micro = published(gold, results)["entity"]["micro"]
    low, high = micro["f1_interval"]
    assert low < micro["f1"] < high
    assert high - low == pytest.approx(2 * 1.96 * (0.8 * 0.2 / count) ** 0.5, rel=0.15)


def test_too_few_entities_get_no_interval(tmp_path):
    def documents(lang, count, names):
        spans = [entity(5 * n, 5 * n + 4) for n in range(names)]
        return [{"text": "Oslo " * names, "lang": lang, "entities": spans}] * count

    gold = documents("en", 40, 1) + documents("de", 3, 1) + documents("nb", 1, 50)
    found = evaluate(items_of(tmp_path / "g", gold), reader(), model(SCRIPT))[0]
    assert found["languages"]["de"]["entity"]["micro"]["too_few"]
    compared = compare(items_of(tmp_path / "g"), reader(), [model(SCRIPT)] * 2)[0]
    for summary in (summarise_report(found), summarise_comparison(compared)):
        [table] = [each for each in summary.tables if each.title == "Languages"]
        column = table.columns.index("95% interval")
        assert [row[0] for row in table.rows if row[column] == "too few"] == ["de", "nb"]
        assert "too few entities" in summary.notes[-1]


def test_published_results_are_joined_by_id(published):
    gold = [
        {"id": name, "text": "🎉 Oslo", "entities": [entity(2, 6)]}
        for name in (1, "b", "c", "lost")
    ]
    results = [
        {"id": "b", "offset_unit": "utf8", "entities": [entity(5, 9, text="Oslo")]},
        {"id": "1", "offset_unit": "utf16", "entities": [entity(3, 7)]},
        {"id": "c", "entities": [entity(2, 6)]},
        {"id": "c", "entities": [entity(2, 6, score=0.5)]},
        {"id": "c", "entities": []},
        {"id": "extra", "entities": []},
        {"id": "lost", "error": "invalid_json", "detail": ""},
    ]
    found = published(gold, results)
    assert found["join"] == {
        "results": 6,
        "duplicates": 2,
        "differing_duplicates": 1,
        "missing": 1,
        "without_gold": 1,
        "repeated_gold_ids": 0,
    }
    assert (found["entity"]["micro"]["precision"], found["entity"]["micro"]["recall"]) == (1, 0.75)


def test_a_result_for_another_text_is_refused(published):
    gold = [{"id": 1, "text": "Oslo", "entities": [entity(0, 4)]}]
    with pytest.raises(SetupError, match="g:1: The result with this id is for another text"):
        published(gold, [{"id": 1, "entities": [entity(0, 4, text="Rome")]}])


def test_a_redacted_result_is_scored_by_its_offsets(published):
    gold = [{"id": 1, "text": "Oslo", "entities": [entity(0, 4)]}]
    results = [{"id": 1, "entities": [entity(0, 4, text="[LOC]")], "redacted": "[LOC]"}]
    assert published(gold, results)["entity"]["micro"]["f1"] == 1


class TestCompare:
    OLD = {"oslo": "B-LOC", "ada": "B-LOC", "rain": "B-PER"}  # noqa: RUF012
    NEW = {"oslo": "B-LOC", "ada": "B-PER", "bergen": "B-LOC", "rome": "B-LOC"}  # noqa: RUF012

    def run(self, tmp_path, content, needs_gold, second=NEW):
        items = items_of(tmp_path / "documents", content)
        return compare(items, reader(needs_gold=needs_gold), [model(self.OLD), model(second)])[0]

    def test_without_gold_changes_are_listed_by_frequency(self, tmp_path):
        found = self.run(tmp_path, "Oslo\nRome Bergen\nRome Ada Rain\nnothing\n", needs_gold=False)
        assert (found["documents"], found["identical_documents"], found["entity_agreement"]) == (
            4,
            2,
            2 / 8,
        )
        changes = {
            kind: [tuple(c.values()) for c in each["most_frequent"]]
            for kind, each in found["changes"].items()
        }
        assert changes == {
            "gained": [("Rome", "LOC", 2), ("Bergen", "LOC", 1)],
            "lost": [("Rain", "PER", 1)],
            "relabelled": [("Ada", "LOC → PER", 1)],
        }

    @pytest.mark.parametrize(("copies", "significant"), [(2, False), (30, True)])
    def test_a_gain_is_significant_only_with_enough_documents(self, tmp_path, copies, significant):
        found = self.run(tmp_path, "Oslo B-LOC\nAda B-PER\n\n" * copies, needs_gold=True)
        difference = found["difference"]["micro"]
        assert (difference["f1"], difference["significant"]) == (0.5, significant)

    def test_a_model_does_not_differ_from_itself(self, tmp_path):
        found = self.run(tmp_path, "Oslo B-LOC\nAda B-PER\n\n" * 30, True, second=self.OLD)
        assert found["difference"]["micro"] == {
            "f1": 0,
            "interval": [0, 0],
            "p_value": 1,
            "significant": False,
        }
