"""`--link` gives well-known organisations their Wikidata ids."""

import pytest

EU = "wikidata:Q458"


@pytest.mark.parametrize(
    ("lang", "text", "item"),
    [
        ("en", "the [EU]", EU),
        ("fr", "l'[UE|ORG]", EU),
        ("ru", "[ЕС|ORG]", EU),
        ("ru", "[Европейского союза|ORG]", EU),
        ("pl", "[Unii Europejskiej|ORG]", EU),
        ("de", "der [Europäischen Union|ORG]", EU),
        ("tr", "[AB'nin|ORG]", EU),
        ("fi", "[EU:n|ORG]", EU),
        ("en", "[U.N.|ORG]", "wikidata:Q1065"),
        ("en", "[Nato|ORG]", "wikidata:Q7184"),
        ("en", "[Microsoft Corp.|ORG]", "wikidata:Q2283"),
        ("ja", "[朝日新聞|ORG]", "wikidata:Q720503"),
        ("sv", "[AB|ORG]", None),
        ("es", "[EU|ORG]", None),
        ("en", "The [Who|ORG]", None),
        ("en", "[Toyota|PER]", None),
        ("en", "[National Police|ORG]", None),
        ("en", "[WTO|ORG], or the [World Toilet Organization|ORG]", None),
    ],
)
def test_a_name_gets_an_id_only_where_it_means_that_organisation(link, lang, text, item):
    assert link(text, lang=lang)[0].get("id") == item


def test_a_longer_name_does_not_take_the_id_of_its_first_words(link):
    orchestra, union = link("[European Union Youth Orchestra|ORG] of the [European Union|ORG]")
    assert (orchestra.get("id"), union["id"]) == (None, EU)


def test_a_common_word_gets_no_id_if_the_model_is_unsure(link):
    assert "id" in link("[Shell|ORG] raised its dividend")[0]
    assert "id" not in link("[Shell|ORG] fragments hit the school", score=0.6)[0]
