"""Listed names and numbers, as each script and each system writes them."""

import pytest

from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.overlaps import Overlaps
from orthoner._annotators.rules.rules import Rules
from orthoner._text.batch import TextBatch


def matches(name, text, lang="en", **options):
    result, batch = {"lang": lang, "entities": []}, TextBatch([text])
    for annotator in (NameList([(name, "X")], **options), Overlaps()):
        annotator.annotate(batch, [result])
    return [each["text"] for each in result["entities"]]


@pytest.mark.parametrize("ignore_case", [False, True])
@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Balıkesir", "BALIKESİR"),
        ("İzmir", "Izmir"),
        ("Θεσσαλονίκη", "ΘΕΣΣΑΛΟΝΙΚΗ"),
        ("Βόλος", "ΒΟΛΟΣ"),
        ("Gießen", "GIESSEN"),
        ("Giessen", "Gießen"),
        ("کاشمر", "كاشمر"),
        ("أسيوط", "اسیوط"),
        ("مصطفى", "مصطفي"),
        ("תנ״ך", 'תנ"ך'),
        ("ג'נין", "ג׳נין"),
        ("Орёл", "Орел"),
        ("B&Q", "B&amp;Q"),
    ],
)
def test_a_name_matches_under_its_scripts_folding(name, written, ignore_case):
    assert matches(name, f"x {written} x", ignore_case=ignore_case) == [written]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Gießen", "gießen"),
        ("Åre", "Are"),
        ("علي", "على"),
        ("Ada Roe", "Ada\tRoe"),
        ("Ford", "Fords"),
    ],
)
def test_other_words_do_not_match(name, text):
    assert matches(name, text) == []


@pytest.mark.parametrize(
    ("lang", "name", "form"),
    [
        ("ru", "Лукойл", "Лукойлом"),
        ("ru", "Красная Поляна", "Красной Поляне"),
        ("ru", "Роснефть", "Роснефти"),
        ("fi", "Kone", "Koneen"),
        ("fi", "Helsinki", "Helsingissäkin"),
        ("pl", "Warszawa", "Warszawie"),
        ("hu", "Richter", "Richterrel"),
        ("de", "Zalando", "Zalandos"),
        ("ar", "بيروت", "وببيروت"),
        ("ar", "القاهرة", "للقاهرة"),
        ("he", "חיפה", "ובחיפה"),
        ("ko", "부산", "부산에서는"),
    ],
)
def test_inflected_forms_match_behind_their_flag(lang, name, form):
    assert matches(name, f"x {form} x", lang) == []
    assert matches(name, f"x {form} x", lang, is_inflected=True) == [form]


@pytest.mark.parametrize(
    ("name", "text"),
    [("Лукойл", "Лукойлбанк"), ("Kone", "Koneen"), ("Ян", "Яна"), ("Ford", "fords")],
)
def test_a_longer_word_or_another_languages_ending_is_no_inflection(name, text):
    assert matches(name, text, is_inflected=True) == []


@pytest.mark.parametrize(
    ("lang", "written", "label"),
    [
        ("en", "2025-11-02T23:05:59.120+01:00", "DATE"),
        ("de", "2025-11-02T23:05", "DATE"),
        ("en", "20251102T230559Z", "DATE"),
        ("en", "23:05:59.120Z", "TIME"),
        ("ja", "２０２５年１１月２日", "DATE"),
        ("ja", "１２．５％", "PERCENT"),
        ("zh", "２３：０５", "TIME"),
        ("ja", "￥３，２００", "MONEY"),
        ("en", "02-11-2025", "DATE"),
    ],
)
def test_rules_read_timestamps_and_full_width_digits(lang, written, label):
    found = Rules().find(f"( {written} )", lang)
    assert [(each["text"], each["label"]) for each in found] == [(written, label)]


@pytest.mark.parametrize(
    "text",
    [
        *("+44 20 7946 2018", "(020) 7946 2018", "1-800-555-2019", "0171/11-2020-31", "555-2020"),
        *("０３－１２３４－２０２０", "01.12.20.20.45", "example.org/2025/11/02/5%"),
    ],
)
def test_rules_leave_parts_of_phone_numbers_and_addresses_alone(text):
    assert Rules().find(f"see {text} now", "en") == []
