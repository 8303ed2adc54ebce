"""No value survives being wrapped, quoted, escaped or recased."""

import base64
import json
import quopri
import random
import re
import string
import textwrap
import urllib.parse

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn
from stdnum.es import dni

from orthoner._annotators.pii import PERSONAL
from orthoner._annotators.pii.normalise import normalised
from orthoner._annotators.pii.scanner import Scanner

SCANNER = Scanner(PERSONAL)


def filled(chance, shape):
    """9 is a digit, 7 one from 2 to 8, A a capital and z a small letter."""
    sets = {"9": string.digits, "7": "2345678", "A": "BCDFGHKMRTVW", "z": "bcdfgkmqvxz"}
    return "".join(chance.choice(sets.get(each, each)) for each in shape)


def in_fours(compact):
    return " ".join(textwrap.wrap(compact, 4))


def phone(chance):
    example = phonenumbers.example_number_for_type(chance.choice(["DE", "GB", "FR", "BR", "JP"]), 1)
    abroad = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
    shapes = [abroad[:-3] + "999", "(415) 777-9999", "312-777-9999"]
    return filled(chance, chance.choice(shapes)) if chance.random() < 0.5 else abroad


def account(chance):
    bban = filled(chance, "9" * 18)
    return in_fours(f"DE{iban.calc_check_digits('DE00' + bban)}{bban}")


def card(chance):
    digits = filled(chance, "4" + "9" * 14)
    return in_fours(digits + luhn.calc_check_digit(digits))


def spanish_id(chance):
    digits = filled(chance, "79999999")
    return digits + dni.calc_check_digit(digits)


def one_of(*shapes):
    return lambda chance: filled(chance, chance.choice(shapes))


# A label, the words before the value, and what makes one.
KINDS = [
    ("EMAIL", "write to", one_of("zzzz.zzzzz@mail-zzzz.org", "zzz_zz99@zzzzz.co.uk")),
    ("PHONE", "try", phone),
    ("IBAN", "pay into", account),
    ("CARD", "it was", card),
    ("IP", "it came from", one_of("77.199.79.79", "2001:db8:7999::79:7999")),
    ("ADDRESS", "send it to", one_of("799 Azzzz Street, Suite 79", "Azzzzstrasse 79, 79999 Azzzz")),
    ("ADDRESS", "send it to", one_of("79 rue de la Azzzz", "Calle Azzzz 79")),
    ("ID", "it says", spanish_id),
    ("ID", "my passport number is", one_of("A99999999", "79 AA 99999")),
    ("ID", "under customer no.", one_of("AA-799-9999", "7999999")),
    ("BIRTH_DATE", "I was born on", one_of("17 March 2000", "07/07/2001", "June 17, 2002")),
    ("USERNAME", "my username is", one_of("zzzzz_zz99", "z.zzzzzz")),
    ("USERNAME", "ask", one_of("@zzzz_zzz9")),
    ("SECRET", "the password is", one_of("Azzzz99$zz", "zz9Azz7zzz")),
    ("SECRET", "use", one_of("ghp_" + "zA9" * 12)),
]


def wrapped(chance, text):
    lead = chance.choice(["", "  ", "\t", "> ", "> > ", ">>"])
    lines = textwrap.wrap(text, chance.randint(12, 60), break_long_words=False)
    return chance.choice(["\n", " \n", "\r\n"]).join(lead + line for line in lines)


def with_invisible(chance, text):
    marks = ["\u200b", "\u00ad", "\u2060", "&shy;", "\u200e", *[""] * 20]
    return "".join(each + chance.choice(marks) for each in text)


def quoted_printable(chance, text):
    encoded = quopri.encodestring(f"{'-' * chance.randint(0, 70)}\n\n{text}".encode()).decode()
    return encoded.replace("\n", "\r\n")


def escaped(template):
    return lambda chance, text: re.sub(r"[^\w ]", lambda m: template.format(ord(m[0])), text)


LAYOUTS = [lambda chance, text: text, wrapped, wrapped]
SPELLINGS = [
    lambda chance, text: text,
    lambda chance, text: text.upper(),
    lambda chance, text: text.lower(),
    lambda chance, text: text.replace(" ", "\u00a0").replace("-", "\u2011"),
    lambda chance, text: re.sub("[0-9@.]", lambda m: chr(ord(m[0]) + 0xFEE0), text),
    with_invisible,
]
ESCAPES = [
    lambda chance, text: text,
    lambda chance, text: json.dumps(text),
    lambda chance, text: json.dumps(json.dumps(text)),
    lambda chance, text: urllib.parse.quote(text),
    lambda chance, text: urllib.parse.quote(urllib.parse.quote(text)),
    lambda chance, text: f"=?UTF-8?B?{base64.b64encode(text.encode()).decode()}?=",
    quoted_printable,
    escaped("&#{};"),
    escaped("\\u{:04x}"),
]


@pytest.mark.parametrize(("label", "cue", "make"), KINDS)
def test_no_value_survives_a_disguise(label, cue, make):
    chance, texts = random.Random(cue), []
    for _ in range(150):
        text = f"As I said before, {cue} {make(chance)} and that is all."
        for ways in (LAYOUTS, SPELLINGS, ESCAPES):
            text = chance.choice(ways)(chance, text)
        texts.append(text)
    around = set(re.findall(r"[a-z]+", f"As I said before, {cue} and that is all".lower()))
    faults = []
    for text, matches in zip(texts, SCANNER.scan(texts, ["en"] * len(texts)), strict=True):
        left = text
        for start, end, _ in reversed(matches):
            left = f"{left[:start]} {left[end:]}"
        words = set(re.findall(r"[a-z0-9]+", normalised(left).text.lower()))
        is_kept = "said" in words or "?B?" in text  # An encoded word goes whole.
        if not (words <= around and is_kept and {each[2] for each in matches} == {label}):
            faults.append((normalised(text).text.lstrip("-"), normalised(left).text[-40:]))
    assert not faults


PIECES = [
    *("4111", "1111", "0171", "+49", "٠٥", "DE89", "::", "@", "a.io", "tel", "card", "²", "1980"),
    *("born", "password", "ssn", "customer", "Street", "Calle", "Apt", "address", "May", "Roe"),
    *("%40", "\\n", "=\n", "&amp;", "=?a?Q?b?=", "\u200b", "\ud800", "\0", "İ", "路", "号", "C/"),
    *' .-,():/\n"|',
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from(["", "dob", "a.street"]))
def test_matches_lie_apart_in_any_text_and_do_not_depend_on_the_batch(texts, member):
    every = SCANNER.scan(texts, ["de"] * len(texts), [member] * len(texts))
    for text, matches in zip(texts, every, strict=True):
        edges = [edge for match in matches for edge in match[:2]]
        assert edges == sorted(edges)
        assert all(0 <= start < end <= len(text) for start, end, _ in matches)
        assert [matches] == SCANNER.scan([text], ["de"], [member])


def test_wraps_are_still_undone_far_into_a_long_mail():
    line = "As I wrote to you last week, the payment was made with 4012 8888\n8888 1881 at the "
    [matches] = SCANNER.scan([line * 2100], ["en"])
    assert [each[2] for each in matches] == ["CARD"] * 2100
