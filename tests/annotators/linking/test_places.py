"""`--link` gives places their GeoNames ids, or none."""

import pytest
from babel import Locale

from orthoner import SetupError
from orthoner._annotators.linking.linker import Linker

VIENNA, GERMANY, USA = "geonames:2761369", "geonames:2921044", "geonames:6252001"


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
    assert city["region"] == "AT-9"
    assert (city["latitude"], city["longitude"]) == pytest.approx((48.21, 16.37), abs=0.01)
    assert "id" not in club


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("[Paris]", "FR"),
        ("[Paris] and far away [Texas]", None),
        ("[Paris] and [Moscow], [London] and even [Texas]", "FR"),
        ("[Georgia] and [Russia]", "GE"),
        ("[Paris], [Texas]", "US"),
        ("[Paris, Texas]", "US"),
        ("[London], [Canada]", "CA"),
        ("[London], [Ontario]", "CA"),
        ("[Perth], [Scotland]", "GB"),
        ("[Valencia]", None),
        ("[Valencia] is in [Spain]", "ES"),
        ("[Valencia] is in [Venezuela]", "VE"),
        ("[Georgia]", None),
        ("[Georgia] and its [Tbilisi]", "GE"),
        ("[Georgia] and its [Atlanta]", "US"),
        ("[Ontario]", "CA"),
        ("[Iraq] and [Iran] and [Tehran]", "IQ"),
        ("[Midlands]", None),
        ("[VIE]", None),
    ],
)
def test_size_and_the_other_places_choose_among_namesakes(link, text, country):
    assert link(text)[0].get("country") == country


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "volvió a la [Casa Blanca]"),
        ("en", "the [White House]"),
        ("en", "Officials in [Whitehall]"),
        ("en", "[Central Park] in [New York]"),
        ("en", "[East London] and the [UK]"),
        ("en", "[Terminus]"),
        ("en", "[Paris], [Saskatchewan]"),
        ("en", "[Springfield]"),
        ("en", "she speaks [German|MISC]"),
        ("en", "Mr. [French|PER]"),
        ("en", "[Bill Clinton|PER] believes in [Clinton|PER]"),
    ],
)
def test_an_old_alias_a_nickname_or_a_close_call_gives_no_id(link, lang, text):
    assert "id" not in link(text, lang=lang)[0]


@pytest.mark.parametrize(
    ("lang", "text", "geoname"),
    [
        ("en", "[Yunnan], [China]", 1785694),
        ("en", "[Scotland]", 2638360),
        ("en", "[England] and [Brighton] and [Germany]", 6269131),
        ("en", "[Bavaria]", 2951839),
        ("de", "[Kalifornien]", 5332921),
        ("ru", "в [Баварии]", 2951839),
        ("pl", "z [Panamy] i [Polski]", 3703430),
        ("pl", "w [Madrycie]", 3117735),
        ("el", "[Μόσχας]", 524901),
        ("es", "[Nueva York]", 5128581),
        ("ja", "[カリフォルニア州]", 5332921),
        ("en", "[Ky.]", 6254925),
        ("en", "[W.Va.]", 4826850),
        ("en", "[B.C.]", 5909050),
        ("en", "[La.]", 4331987),
        ("en", "Senator Roe, [D-Calif|PER]", 5332921),
        ("en", "[Rapides Parish]", 4338356),
        ("en", "[eastern Ukraine]", 690791),
        ("en", "[Moscow], [Russia]", 524901),
        ("en", "[East London], [South Africa]", 1006984),
        ("en", "Our shop in [Portland], ME opens", 4975802),
        ("en", "[ATHENS], [Ga.] ([AP|ORG])", 4180386),
        ("en", "[London], [Kentucky]", 4298960),
        ("en", "[Washington] said no", 4140963),
        ("en", "[Washington] state", 5815135),
        ("en", "the state of [New York]", 5128638),
        ("de", "nach [Frankfurt] ([Oder])", 2925535),
        ("de", "nach [Frankfurt]", 2925533),
        ("en", "[Austin Texas]", 4671654),
        ("zh", "[广东省深圳市]", 1795565),
        ("en", "[Republic of Korea]", 1835841),
        ("en", "[Islamic Republic of Iran]", 130758),
        ("fr", "[République fédérale d'Allemagne]", 2921044),
        ("en", "[Russian|MISC] troops", 2017370),
        ("en", "[Syrians|NORP]", 163843),
        ("de", "die [russischen|MISC] Truppen", 2017370),
        ("en", "[Scottdale] and the [Westmoreland County Court|ORG]", 5211279),
    ],
)
def test_regions_abbreviations_addresses_and_nationalities_are_linked(link, lang, text, geoname):
    assert link(text, lang=lang)[0].get("id") == f"geonames:{geoname}"


def test_countries_and_regions_have_a_position_within_them(link):
    country, region = link("[Germany] and [Colorado]")
    assert (country["latitude"], country["longitude"]) == pytest.approx((51, 10), abs=1)
    assert (region["latitude"], region["longitude"]) == pytest.approx((39, -105.5), abs=1)
    assert ("region" in country, region["region"]) == (False, "US-CO")


@pytest.mark.parametrize("lang", ["de", "es", "fr", "pl", "tr", "ru", "el", "ar", "ja", "zh"])
def test_capitals_are_linked_by_their_names_alone(link, lang):
    zones = {"Europe/Moscow": "RU", "Europe/Warsaw": "PL", "Europe/Athens": "GR"}
    zones |= {"Africa/Cairo": "EG", "Europe/Lisbon": "PT"}
    names = [Locale(lang).time_zones[zone]["city"] for zone in zones]
    found = link(*(f"[{each}]" for each in names), lang=lang)
    assert [each.get("country") for each in found] == list(zones.values())


def test_a_document_gets_the_same_ids_in_any_batch(link):
    texts = ["[Athens] and [Atlanta]", "[Athens] and [Greece]", "[Georgia]", "[Tbilisi]"]
    assert link(*texts) == [entity for text in texts for entity in link(text)]


def test_a_damaged_gazetteer_names_its_remedy(tmp_path, monkeypatch):
    module = "orthoner._annotators.linking.table"
    monkeypatch.setattr(f"{module}.cached_folder", lambda name, build: tmp_path)
    with pytest.raises(SetupError, match=r"damaged.*orthoner prepare"):
        Linker()
