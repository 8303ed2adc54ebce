"""`--pii`. In each case the marks « and » enclose all that must be found."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tickets.generated import tickets
from orthoner import SetupError
from orthoner._annotators.pii import PII
from orthoner._annotators.pii.finder import PersonalData
from tests.support import spans, tag_one

CASES = {
    "EMAIL": """
        en «john.doe+tag@example.co.uk», <«a@b.io»>, mailto:«x_y@z.org»; '«JOHN@EXAMPLE.COM»'.
        en https://x.com/u?e=«bob@example.com»&x=1 and see...«bob@example.com»...and
        en Write to «john@mail.Acme.Org» or «ann@example.com».Thanks
        en git@github.com:foo/bar.git, react@18.2.0, @babel/core, icon@2x.png, user@localhost
        en «j.smith[at]example[dot]org», «bob (AT) example.com», but a[at]b and look (at) this.
        ru Пишите на «иван@почта.рф».
        ar أو و«ali@example.com»
        ja メールは«ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ»です
        ko «kim@example.co.kr»로 보내주세요
    """,
    "PHONE": """
        en Call «(415) 555-2671» or «415.555.2671», fax «+1-415-555-2672» ext. 12
        en Jane Doe | «+44 (0)20 7946 0958» | «(555) 123-4567» | «07700 900123»
        en Call me on «0171 2345678» or «98765 43210». Mobile: «08031234567»
        en Phone:«4155552671» and https://wa.me/«491711234567»
        en «4155552671» is my phone number
        en 4155552671 is my order number
        en 7,«415-555-2671»,«415-555-2672»,open
        en On 2024-03-15 «415-555-2671» 3 times
        de Musterweg 12, 01067 Dresden «0351 4567890», «+49 (0) 171 - 123 45 67», «030 / 123 456 78»
        de Rückfragen zur Bestellung: «0171 1234567»
        fr Au «06 12 34 56 78» ou «06.12.34.56.78»
        ru «8 (912) 345-67-89», «89123456789», заказ №89123456789
        tr «0532 123 45 67», «532 123 45 67»
        ar «٠٥٠١٢٣٤٥٦٧» أو «+٩٦٦ ٥٠ ١٢٣ ٤٥٦٧» رقم الطلب ٠٥٠١٢٣٤٥٦٧
        hi «९८७६५ ४३२१०», आधार 2345 6789 0123
        zh 我的手机是«13812345678»，订单号20240315123456
        ja «０９０－１２３４－５６７８»です。«090ー1234ー5678»、〒100-0001
        th โทร «๐๘๑๒๓๔๕๖๗๘»
    """,
    "IBAN": """
        de IBAN «DE89 3704 0044 0532 0130 00» BIC COBADEFFXXX, «de89370400440532013000»
        en «GB82 WEST 1234 5698 7654 32» and «BE68 5390 0754 7034» thanks
        en DE89 3704 0044 0532 0130 01 has a wrong digit
    """,
    "CARD": """
        en «4111 1111 1111 1111» 12/25 123, «3782 822463 10005», «5555-5555-5555-4444»
        en 1,«4111111111111111»,«5555555555554444»,12/25
        en «4111 1111 1111 1111» «5555 5555 5555 4444»
        en Visa«4111111111111111», card «41 11 11 11 11 11 11 11»
        en My account «4111111111111111» was charged for order 4111111111111111
        en 4111 1111 1111 1112 has a wrong digit, and 490154203237518 is an IMEI
        fa کارت «۶۰۳۷-۹۹۷۵-۹۹۹۹-۹۹۹۳»
    """,
    "IP": """
        en «192.168.1.1», «10.0.0.1»:8080, «203.0.113.7»/24, server «5.9.12.30».
        en «2001:db8::1», [«fe80::1»]:443, «::ffff:192.0.2.1»
        en version 1.2.3.4, Chrome/120.0.0.0, Firefox 115.0.2.1, 300.1.2.3
        en MAC 00:1A:2B:3C:4D:5E at 12:30:45 in std::vector and a[::2]
    """,
    "nothing": """
        en Order #4155552671, order number is 2125550187, 112-3456789-1234567, INV-2024-0012345
        en Contact us about 20240315, 15.03.2024 or 2024-03-15 14:30. Call at 10.30-11.45
        en v2.14.1.1033, build 10.0.19045.3803, ISBN 978-3-16-148410-0, 1700000000123
        en 1,234,567.89 or 12 345 678 at 40.712776 -74.005974, ZIP 94103-1234
        de Kundennr. 0123456789, Vertragsnummer 0301234567, Konto 0532013000, 01.02.-03.02.2024
        pt CPF 123.456.789-09, CEP 01310-100, CNPJ 12.345.678/0001-95
    """,
}
LINES = [
    (label, *line.strip().split(" ", 1))
    for label, lines in CASES.items()
    for line in lines.strip().splitlines()
]


def found(text, lang="en", regions=()):
    matches = sorted(PersonalData(regions).matches(text, lang))
    return [(text[start:end], label) for start, end, label in matches]


@pytest.mark.parametrize(("label", "lang", "marked"), LINES)
def test_usual_spellings_are_found_and_look_alikes_are_not(label, lang, marked):
    wanted = [(each, label) for each in re.findall("«(.*?)»", marked)]
    assert found(re.sub("[«»]", "", marked), lang) == wanted


def test_regions_decide_national_numbers_alone():
    text = "Either 612 34 56 78, or +49 171 1234567."
    national, international = ("612 34 56 78", "PHONE"), ("+49 171 1234567", "PHONE")
    assert found(text, "es") == found(text, "en", ["es", "UK"]) == [national, international]
    assert found(text, "es", ["US"]) == [international]
    with pytest.raises(SetupError, match="'GERMANY' is no country"):
        PersonalData(["Germany"])


def test_offsets_index_the_text_as_it_arrived():
    result = tag_one("🎉 <b>a&#64;b.io</b>", {}, "en", "utf16", "html", pii=True)
    assert spans(result) == [(6, 16, "EMAIL")]
    assert result["entities"][0]["origin"] == "rule"


def test_generated_tickets_reach_the_floors():
    marked, matched, finder = set(), set(), PersonalData()
    for own in tickets(500, seed=1):
        marked |= {(own["id"], e["start"], e["end"], e["label"]) for e in own["entities"]}
        matched |= {(own["id"], *match) for match in finder.matches(own["text"], own["lang"])}
    for label in PII:
        gold, ours = ({each for each in every if each[3] == label} for every in (marked, matched))
        assert len(gold & ours) >= max(0.98 * len(gold), 0.95 * len(ours), 100), label


pieces = ["4111", "1111", "0171", "+49", "٠٥", "DE89", "::", "@", "a.io", "tel", "card", "²"]


@given(st.lists(st.sampled_from([*pieces, *" .-,()/\n"]), max_size=30).map("".join))
def test_matches_lie_apart_in_any_text(text):
    edges = [edge for match in sorted(PersonalData().matches(text, "de")) for edge in match[:2]]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
