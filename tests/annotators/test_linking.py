"""`--link`. Spans are written into the texts, as `[Oslo|LOC]`, or `[Oslo]` for a place."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.linking import TEST_LANGUAGES, verdicts, zone_cities
from orthoner import SetupError
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.linking.linker import Linker
from orthoner._annotators.lists.names_file import read_entries
from tests.support import tag_one

SPAN = re.compile(r"\[([^|\]]+)\|?(\w*)\]")
VIENNA, GERMANY, USA = "geonames:2761369", "geonames:2921044", "geonames:6252001"


@pytest.fixture(scope="module")
def link():
    linker = Linker()

    def entities_of(*texts, lang="en", owners=()):
        results = [{"lang": lang, "entities": list(spans_in(each))} for each in texts]
        batch = DocumentBatch([SPAN.sub(r"\1", each) for each in texts], owners=owners)
        linker.annotate(batch, results)
        return [entity for result in results for entity in result["entities"]]

    return entities_of


def spans_in(text):
    for match in SPAN.finditer(text):
        start = len(SPAN.sub(r"\1", text[: match.start()]))
        edges = {"start": start, "end": start + len(match[1])}
        yield {"text": match[1], "label": match[2] or "LOC", "origin": "model", **edges}


def names(entities):
    return [each["name"] for each in entities]


@pytest.mark.parametrize(
    ("lang", "text", "name"),
    [
        ("en", "[Scholz|PER] [O. Scholz|PER] [Olaf Scholz|PER] [SCHOLZ's|PER]", "Olaf Scholz"),
        ("en", "[George Bush|PER] [George W. Bush|PER] [Bush|PER]", "George W. Bush"),
        ("en", "[President Macron|PER] [Emmanuel Macron|PER] [Mr. Macron|PER]", "Emmanuel Macron"),
        ("en", "[Olaf\nScholz|PER] and [Olaf|PER]", "Olaf Scholz"),
        ("en", "[Apple|ORG] is [Apple Inc.|ORG]", "Apple Inc."),
        ("en", "[Goldman Sachs|ORG] or [Goldman|ORG]", "Goldman Sachs"),
        ("en", "[BoE|ORG] or the [Bank of England|ORG]", "Bank of England"),
        ("en", "[U.N.|ORG], [UN|MISC], [United Nations|ORG]", "United Nations"),
        ("de", "[Europäische Zentralbank|ORG] ([EZB|ORG])", "Europäische Zentralbank"),
        ("ru", "[Путина|PER] и [Владимиру Путину|PER], [Владимир Путин|PER]", "Владимир Путин"),
        ("fi", "[Halosen|PER] ja [Tarja Halonen|PER]", "Tarja Halonen"),
        ("ar", "[وأرامكو|ORG] [أرامكو|ORG]", "أرامكو"),
        ("ja", "[安倍|PER]と[安倍晋三|PER]", "安倍晋三"),
        ("ja", "[トヨタ自動車|ORG]と[トヨタ|ORG]", "トヨタ自動車"),
        ("zh", "[阿里巴巴|ORG]和[阿里巴巴集团|ORG]", "阿里巴巴集团"),
        ("ko", "[삼성전자는|ORG] [삼성전자가|ORG]", "삼성전자"),
        ("de", "[Deutschen Bank|ORG], [Deutsche Bank|ORG]", "Deutsche Bank"),
        ("fr", "[Emmanuel Macron|PER] et [M. Macron|PER]", "Emmanuel Macron"),
    ],
)
def test_the_forms_of_a_name_share_its_fullest(link, lang, text, name):
    assert set(names(link(text, lang=lang))) == {name}


@pytest.mark.parametrize(
    "text",
    [
        "[Bill Clinton|PER], [Hillary Clinton|PER] and [Clinton|PER]",
        "[Siemens|ORG] sells [Siemens Energy|ORG]",
        "[UN Security Council|ORG] of the [UN|ORG]",
        "[Henry Ford|PER] made [Ford|ORG]",
        "[North Narnia] and [Narnia]",
        "[William|PER] and [Williams|PER]",
        "[C++|MISC], [C#|MISC] and [C|MISC]",
        "[World Trade Office|ORG], [West Town Opera|ORG], [WTO|ORG]",
        "[🎉|PER] [🎈|PER]",
    ],
)
def test_different_or_doubtful_names_stay_apart(link, text):
    entities = link(text)
    assert names(entities) == [each["text"] for each in entities]


def test_the_fields_of_a_document_join_and_documents_do_not(link):
    texts = ("[Scholz|PER]", "[Olaf Scholz|PER]", "[Scholz|PER]")
    assert names(link(*texts, owners=[0, 0, 1])) == ["Olaf Scholz", "Olaf Scholz", "Scholz"]


@pytest.mark.parametrize(
    ("lang", "name", "geoname"),
    [
        *(("de", each, VIENNA) for each in ("Wien", "WIEN", "Wiens")),
        *(("ru", each, GERMANY) for each in ("Германия", "Германии", "ФРГ")),
        ("tr", "Viyana'da", VIENNA),
        ("ar", "وفيينا", VIENNA),
        ("zh", "维也纳", VIENNA),
        ("fr", "l'Allemagne", GERMANY),
        ("en", "the U.S.", USA),
        ("de", "Vereinigten Staaten", USA),
        ("pl", "Stanach Zjednoczonych", USA),
        ("cs", "Singapuru", "geonames:1880251"),
        ("id", "AS", USA),
        ("en", "AS", None),
        ("ru", "Нижнем Новгороде", "geonames:520555"),
        ("fa", "اروپا", "geonames:6255148"),
        ("th", "ประเทศเยอรมนี", GERMANY),
        ("en", "Mexico", "geonames:3996063"),
        ("es", "ciudad de Viena", VIENNA),
        ("fi", "Brasilia", "geonames:3469034"),
        ("en", "Brasilia", "geonames:3469058"),
    ],
)
def test_a_place_has_one_id_in_any_language_and_form(link, lang, name, geoname):
    assert link(f"[{name}]", lang=lang)[0].get("id") == geoname


def test_a_city_has_its_country_and_coordinates_and_a_club_has_none(link):
    city, club = link("[Wien] and [Barcelona|ORG]")
    assert (city["name"], city["country"]) == ("Vienna", "AT")
    assert (city["latitude"], city["longitude"]) == pytest.approx((48.21, 16.37), abs=0.01)
    assert "id" not in club


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("[Paris]", "FR"),
        ("[Paris] and far away [Texas]", "FR"),
        ("[Paris], [Texas]", "US"),
        ("[Paris, Texas]", "US"),
        ("[London], [Canada]", "CA"),
        ("[London], [Ontario]", "CA"),
        ("[Perth], [Scotland]", "GB"),
        ("[Valencia]", None),
        ("[Valencia] is in [Spain]", "ES"),
        ("[Valencia] is far from [Caracas]", "VE"),
        ("[Georgia]", None),
        ("[Georgia] and its [Tbilisi]", "GE"),
        ("[Georgia] and its [Atlanta]", "US"),
        ("[Ontario]", None),
        ("[Midlands]", None),
        ("[VIE]", None),
    ],
)
def test_size_and_the_other_places_choose_among_namesakes(link, text, country):
    assert link(text)[0].get("country") == country


def test_large_cities_are_linked_by_their_names_in_the_cldr():
    linker, cities = Linker(), zone_cities()
    found = [each for lang in TEST_LANGUAGES for each in verdicts(linker, cities, lang)]
    assert len(found) == 2000
    assert found.count("right") >= 0.85 * len(found)
    assert found.count("wrong") <= 0.02 * len(found)


@given(
    st.lists(
        st.tuples(
            st.text("aAB .,'(-İßд安وⁿ\u0301\u200b", min_size=1, max_size=7),
            st.sampled_from(["PER", "ORG", "LOC"]),
        )
    ),
    st.sampled_from(["en", "ru", "ar", "hu", "und"]),
)
def test_every_entity_gets_a_name_however_odd_its_text(link, spans, lang):
    entities = link("(".join(f"[{text}|{label}]" for text, label in spans), lang=lang)
    assert [each["text"] for each in entities] == [text for text, _ in spans]
    assert all(names(entities))


def test_a_name_is_plain_text_and_the_result_names_the_gazetteer():
    script = {"ada": "B-PER", "roe": "I-PER"}
    result = tag_one("<b>Ada</b>&nbsp;Roe", script, markup="html", link=True)
    assert names(result["entities"]) == ["Ada Roe"]
    assert result["lists"].keys() == {"places"}


def test_a_damaged_gazetteer_names_its_remedy(tmp_path, monkeypatch):
    module = "orthoner._annotators.linking.gazetteer"
    monkeypatch.setattr(f"{module}.cached_folder", lambda name, build: tmp_path)
    with pytest.raises(SetupError, match=r"damaged.*orthoner prepare"):
        Linker()


@pytest.mark.parametrize(
    "text",
    [
        "name,label,id\nAcme Rockets,ORG,c:7\nACMR,ORG,c:7\n",
        "alias,label,id,name\nACMR,ORG,c:7,Acme Rockets\n",
        "ID;Canonical;Text;Label\nc:7;;ACMR;ORG\nc:7;Acme Rockets;Acme;ORG\n",
        "text\tlabel\tid\tname\nACMR\tORG\tc:7\nRocket Co\tORG\tc:7\tAcme Rockets\n",
    ],
)
def test_listed_aliases_share_an_id_and_a_name(tmp_path, text):
    (path := tmp_path / "n").write_text(text)
    entities = tag_one("ACMR is Acme Rockets", {}, names=str(path), link=True)["entities"]
    assert [(each["name"], each["id"]) for each in entities] == [("Acme Rockets", "c:7")] * 2
    assert "id" not in tag_one("ACMR", {}, names=str(path))["entities"][0]


def test_a_listed_id_wins_over_geonames_and_reaches_short_forms(tmp_path):
    (path := tmp_path / "n").write_text("name,label,id\nOslo,LOC,depot:1\nAda Roe,PER,staff:2\n")
    script = {"oslo": "B-LOC", "roe": "B-PER"}
    entities = tag_one("Roe left Oslo. Ada Roe", script, names=str(path), link=True)["entities"]
    assert [each["id"] for each in entities] == ["staff:2", "depot:1", "staff:2"]


def test_a_name_to_show_that_is_too_long_is_an_error_with_its_line(tmp_path):
    (tmp_path / "n").write_text(f"text,label,name\nA,ORG,A\nB,ORG,{'b ' * 65}\n")
    with pytest.raises(SetupError, match="n:3: the name has 65 tokens"):
        read_entries(tmp_path / "n")
