"""What the scanner finds, and which look-alikes it leaves."""

import pkgutil
import re
import tomllib
from importlib import import_module
from itertools import product
from pathlib import Path

import pytest
import stdnum

from orthoner import SetupError
from orthoner._annotators.pii import PERSONAL, PII
from orthoner._annotators.pii.cues import table
from orthoner._annotators.pii.scanner import Scanner
from tests.support import spans, tag_one

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
LINES = [
    (label, *line.replace("¶", "\n").split(" ", 1))
    for label, lines in CASES.items()
    for line in lines.splitlines()
]


def found(text, lang="en", labels=PERSONAL, regions=(), member=""):
    [matches] = Scanner(labels, regions).scan([text], [lang], [member])
    return [(text[start:end], label) for start, end, label in matches]


@pytest.mark.parametrize(("label", "lang", "marked"), LINES)
def test_usual_spellings_are_found_and_look_alikes_are_not(label, lang, marked):
    matches = found(re.sub("[«»]", "", marked), lang)
    own = [text for text, own in matches if label in (own, "nothing")]
    assert own == re.findall("«(.*?)»", marked, re.DOTALL)


def test_regions_decide_national_numbers_alone():
    text = "Either 612 34 56 78, or +49 171 1234567."
    national, international = ("612 34 56 78", "PHONE"), ("+49 171 1234567", "PHONE")
    assert found(text, "es") == found(text, regions=["es", "UK"]) == [national, international]
    assert found(text, "es", regions=["US"]) == [international]
    with pytest.raises(SetupError, match="'GERMANY' is no country"):
        Scanner(regions=["Germany"])


def test_pii_alone_gives_its_five_labels_and_takes_no_other_number_for_a_phone():
    text = "CPF 123.456.789-09, Kundennr. 0123456789, Hauptstraße 5, a@b.io"
    assert found(text, "de", PII) == [("a@b.io", "EMAIL")]


def test_offsets_index_the_text_as_it_arrived():
    result = tag_one("🎉 <b>a&#64;b.io</b>", {}, "en", "utf16", "html", pii=True)
    assert spans(result) == [(6, 16, "EMAIL")]
    assert result["entities"][0]["origin"] == "rule"


@pytest.mark.parametrize(
    ("member", "value", "label"),
    [
        ("password", "correct horse", "SECRET"),
        ("auth.refreshToken", "sunflower", "SECRET"),
        ("cvv", "123", "SECRET"),
        ("dob", "3712", "BIRTH_DATE"),
        ("dateOfBirthIso", "1980-03-05", "BIRTH_DATE"),
        ("Geburtsdatum", "5.3.80", "BIRTH_DATE"),
        ("contact.phone2", "555 01 47", "PHONE"),
        ("customerPhoneNumber", "5550147", "PHONE"),
        ("customer_id", "42", "ID"),
        ("user.id", "550e8400-e29b-41d4-a716-446655440000", "ID"),
        ("passport.number", "X12", "ID"),
        ("card_number", "4111111111111111.0", "CARD"),
        ("login", "sunflower", "USERNAME"),
        ("billing.streetAddress", "Rosewood", "ADDRESS"),
        ("address.line1", "Rosewood", "ADDRESS"),
        ("address", "Rose Cottage, Little Snoring", "ADDRESS"),
        ("address", "a@b.io", "EMAIL"),
        ("zip", "94103", "ADDRESS"),
        ("id", "(415) 555-2671", "PHONE"),
        *(
            (member, value, None)
            for member, value in [
                ("id", "4155552671"),
                ("order_id", "4111111111111111"),
                ("customer_order_number", "2125550187"),
                ("created_at", "1700000000123"),
                ("last_login", "2024-03-15T10:00:00Z"),
                ("password_policy", "strict"),
                ("password", "********"),
                ("token_type", "bearer"),
                ("phone_model", "A2849"),
                ("ph", "7.01234"),
                ("address.city", "New York"),
                ("server_address", "db.internal:5432"),
                ("account_type", "savings"),
                ("birth_place", "Paris 16"),
            ]
        ),
    ],
)
def test_the_name_of_a_member_marks_its_whole_value(member, value, label):
    assert found(value, member=member) == ([(value, label)] if label else [])


@pytest.mark.parametrize("row", ["{},{},{}", "{}\t{}\t{}", "| {} | {} | {} |", '"{}";"{}";"{}"'])
def test_the_name_of_a_column_marks_its_cells(row):
    rows = [("order", "dob", "customer id"), *[("99120", "1980-01-02", "5512")] * 2]
    text = "\n".join(["See below.", *(row.format(*cells) for cells in rows), "Thanks"])
    assert found(text) == [("1980-01-02", "BIRTH_DATE"), ("5512", "ID")] * 2


@pytest.mark.parametrize(
    ("label", "one", "same", "other"),
    [
        ("PHONE", "(415) 555-2671 x12", "+1 415\n> 555 2671", "(415) 555-2672"),
        ("IP", "2001:db8::1:2", "2001:DB8:0:0:0:0:1:2", "2001:db8:1::2"),
        ("IP", "1.11.1.1", "1.11.1.1", "11.1.1.1"),
        ("EMAIL", "Ann@example.com", "ann%40example.com", "a.nn@example.com"),
        ("CARD", "4111 1111 1111 1111", "4111111111111111.0", "5555 5555 5555 4444"),
        ("SECRET", "Hunter2!", "Hunter2%21", "hunter2!"),
    ],
)
def test_spellings_of_one_value_share_a_canonical_form(label, one, same, other):
    first, second, third = (Scanner().forms(label, each, "en")[0] for each in (one, same, other))
    assert first == second != third


def examples_of(module):
    """The valid numbers in a module's own documentation."""
    library = import_module(f"stdnum.{module}")
    written = re.findall(r">>> \w+\(u?'([^']+)'", library.__doc__)
    return [library.compact(each) for each in written if library.is_valid(each)]


def test_every_personal_number_of_stdnum_is_listed():
    countries = (each.name for each in pkgutil.iter_modules(stdnum.__path__) if each.ispkg)
    personal = (getattr(import_module(f"stdnum.{each}"), "personalid", None) for each in countries)
    modules = {each.__name__.removeprefix("stdnum.") for each in personal if each}
    assert len(modules) > 10
    assert modules <= set(table("national_ids"))


def test_a_national_number_is_found_after_its_name():
    missed = []
    for module, row in table("national_ids").items():
        names = f"{row.get('names', '')} {row.get('words', '')}".split() or ["identity_number"]
        for name, number in product(names, examples_of(module)):
            text = f"{name.strip('*').replace('_', ' ')}: {number}"
            left = text
            for each, _ in found(text):
                left = left.replace(each, "")
            missed += [text] if re.search(r"\d", left) else []
    assert not missed


def test_a_national_number_without_a_cue_needs_its_checksum_and_a_telling_form():
    assert found("12345678Z 12345678A") == [("12345678Z", "ID")]
    assert found("Jan, 44051401359, 44051401358", "pl") == [("44051401359", "ID")]
    assert found("Jan, 44051401359", "en") == found("Zamówienie 44051401359", "pl") == []
