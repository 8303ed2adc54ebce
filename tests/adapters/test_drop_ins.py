"""The spaCy component and the Presidio recogniser, in the real libraries."""

import pytest

from tests.adapters.guide import run_example

pytestmark = pytest.mark.slow


def ents(doc):
    return [(each.text, each.label_) for each in doc.ents]


def test_the_spacy_component_fills_the_entities_and_their_ids():
    [doc] = run_example("spaCy")["docs"]
    assert ents(doc) == [("Marie Curie", "PER"), ("Warsaw", "LOC")]
    assert doc.ents[1].kb_id_ == "geonames:756135"


def test_the_spacy_component_keeps_earlier_entities_and_survives_saving(tmp_path):
    import spacy

    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "UNIT", "pattern": "Curie"}])
    nlp.add_pipe("orthoner")
    nlp.to_disk(tmp_path)
    texts = ["🎉 Marie Curie left Warsaw.", "", "Антон Чехов родился в Таганроге."]
    for own in (nlp, spacy.load(tmp_path)):
        assert list(map(ents, own.pipe(texts))) == [
            [("Curie", "UNIT"), ("Warsaw", "LOC")],
            [],
            [("Антон Чехов", "PER"), ("Таганроге", "LOC")],
        ]
    assert ents(nlp(texts[0])) == [("Curie", "UNIT"), ("Warsaw", "LOC")]


def test_the_presidio_recogniser_gives_presidios_names_and_only_those_asked_for():
    left = run_example("Presidio")
    found = {(each.entity_type, each.start, each.end) for each in left["found"]}
    assert found == {("PERSON", 5, 14), ("PHONE_NUMBER", 18, 33)}
    text = "Anna Berg of Oslo has anna@example.org, and the passport number X4412093."
    asked = left["analyzer"].analyze(text, "en", entities=["EMAIL_ADDRESS", "LOCATION", "ID"])
    found = {text[each.start : each.end] for each in asked}
    assert found == {"Oslo", "anna@example.org", "X4412093"}
