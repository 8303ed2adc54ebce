from random import Random

import numpy as np

from orthoner._data.corpora.labelled import Span
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.augment import style
from orthoner_train.data.augment.names import NamePool
from orthoner_train.data.augment.technical import as_technical
from orthoner_train.data.augment.translate import Translator
from orthoner_train.data.datasets import dataset_of
from orthoner_train.data.examples import Example
from orthoner_train.data.mixture import Mixture
from orthoner_train.data.tags import TagScheme
from orthoner_train.data.text import by_capitals
from orthoner_train.networks.vectors.word_lists import capital_shares
from orthoner_train.recipe import AugmentRecipe, MixRecipe

ENGLISH = [
    Example("en", ["to", "New", "York", "now", "."], [Span(1, 3, "LOC")]),
    Example("en", ["Oslo", "is", "cold"], [Span(0, 1, "LOC")]),
    Example("en", ["says", "Acme"], [Span(1, 2, "ORG")]),
]
EVERYTHING = AugmentRecipe(joined=1, recased=1, swapped_names=1, decorated=1, translated_words=50)


def names_in(examples):
    return {(" ".join(each.words[a:b]), label) for each in examples for a, b, label in each.spans}


def mixture(run, weight, augment=EVERYTHING, dictionaries=(), **mix):
    shard = dataset_of(ENGLISH, "train", "", TagScheme(["LOC", "ORG"]), run).shard
    return Mixture([(shard, weight)], MixRecipe(**mix), augment, dict(dictionaries))


def test_altered_copies_keep_their_spans_on_the_names(tmp_path):
    dictionary = {"de": [Pair("to", "bis nach"), Pair("new", "neu")]}
    copies = mixture(tmp_path, 50, dictionaries=dictionary).draw(0, np.random.default_rng(0))
    assert {(name.lower(), label) for name, label in names_in(copies)} == {
        *((place, "LOC") for place in ("new york", "neu york", "oslo")),
        ("acme", "ORG"),
    }
    assert {("oslo", "LOC"), ("NEW YORK", "LOC")} <= names_in(copies)
    assert ["bis", "nach"] in [each.words[:2] for each in copies if each.lang == "de"]
    assert {"#", "@", "(", "|"} <= {word for each in copies for word in each.words}


def test_an_epoch_has_each_sentence_as_often_as_its_weight_says(tmp_path):
    epoch = mixture(tmp_path, 3, AugmentRecipe()).draw(0, np.random.default_rng(0))
    assert [epoch.count(each) for each in ENGLISH] == [3, 3, 3]


def test_only_names_of_the_chosen_labels_are_swapped(tmp_path):
    def places_after_to(*labels):
        own = mixture(tmp_path, 50, AugmentRecipe(swapped_names=1, swapped_labels=list(labels)))
        drawn = own.draw(0, np.random.default_rng(0))
        return {each.words[1] for each in drawn if each.words[0] == "to"}

    assert (places_after_to("ORG"), places_after_to("LOC")) == ({"New"}, {"New", "Oslo"})


def test_a_sample_favours_the_labels_that_weigh_more(tmp_path):
    own = mixture(tmp_path, 1, AugmentRecipe(), labels={"LOC": 0.2, "ORG": 2}, nameless=0)
    drawn = own.draw(2000, np.random.default_rng(0))
    assert 1800 < sum(len(each.words) for each in drawn) < 2200
    assert drawn.count(ENGLISH[2]) > 5 * drawn.count(ENGLISH[1]) > 0


def test_context_is_the_neighbouring_sentences_in_their_order(tmp_path):
    drawn = mixture(tmp_path, 1, AugmentRecipe(), context=1).draw(500, np.random.default_rng(0))
    whole = " ".join(word for each in ENGLISH for word in each.words)
    assert all(" ".join(each.words) in whole for each in drawn)
    assert whole in [" ".join(each.words) for each in drawn]
    assert names_in(drawn) == names_in(ENGLISH)


def test_a_dictionary_lends_the_translations_of_known_names():
    pool = NamePool(ENGLISH, {"ru": [Pair("Oslo", "Осло"), Pair("cold", "холодный")]})
    chance = Random(0)
    assert {pool.choose("ru", "LOC", chance) for _ in range(2000)} == {(), ("Осло",)}


def test_arabic_particles_attach_as_they_are_written():
    example, chance = Example("ar", ["زار", "القاهرة"], [Span(1, 2, "LOC")]), Random(0)
    found = {style.with_particles(example, chance).words[1] for _ in range(99)}
    assert found == {"القاهرة", "والقاهرة", "بالقاهرة", "للقاهرة"}


def test_xhosa_prefixes_become_part_of_a_name():
    example = Example("en", ["so", "Zuma", "left", "ANC"], [Span(1, 2, "PER"), Span(3, 4, "ORG")])
    found = [style.as_xhosa(example, Random(seed)) for seed in range(99)]
    names = {"".join(each.words[start:end]) for each in found for start, end, _ in each.spans}
    assert {"uZuma", "kaZuma", "i-ANC"} <= names
    assert all(name[0].islower() and name.endswith(("Zuma", "-ANC")) for name in names)
    assert {each.lang for each in found} == {"xh"}
    greek = Example("el", ["Αθήνα"], [Span(0, 1, "LOC")])
    assert style.as_xhosa(greek, Random(0)) == greek


def test_a_word_that_the_dictionary_lacks_gets_a_stand_in_of_its_label():
    pairs = [Pair("Cairo", "القاهرة"), Pair("visit", "زار")]
    known = Example("en", ["visit", "Cairo"], [Span(1, 2, "LOC")])
    unknown = Example("en", ["see", "Zorvania", "."], [Span(1, 2, "LOC")])
    assert Translator("ar", pairs, []).translated(unknown, Random(0)).words == unknown.words
    copy = Translator("ar", pairs, [known]).translated(unknown, Random(0))
    assert (copy.words, copy.spans) == (["زار", "القاهرة", "."], unknown.spans)


def test_a_word_is_as_capitalised_as_its_english_translations():
    examples = [Example("en", ["The", "Ocean", "ocean", "ocean", "ocean"], [])]
    pairs = [Pair("ocean", "محيط"), Pair("Cairo", "القاهرة")]
    assert capital_shares(examples, pairs) == {"ocean": 0.25, "محيط": 0.25, "القاهرة": 1}


def test_a_cipher_changes_the_other_words_and_keeps_spans_and_capitals():
    words = ["Then", "we", "drove", "to", "New", "York", "in", "1999", "."]
    example = Example("en", words, [Span(4, 6, "LOC")])
    copies = [style.ciphered(example, Random(seed)) for seed in range(20)]
    for each in copies:
        assert (each.lang, each.spans, each.words[-2:]) == ("und", example.spans, words[-2:])
        assert [word[0].isupper() for word in each.words] == [word[0].isupper() for word in words]
        assert each.words[2] != "drove"
    assert 10 < sum(each.words[4:6] == ["New", "York"] for each in copies) < 20


def test_by_capitals_a_clause_is_no_name_and_an_unlabelled_capital_is_unknown():
    words = ["Ada", "ti", "lo", "si", "Eko", "ni", "i", "-", "ANC"]
    made = by_capitals(Example("yo", words, [Span(0, 1, "PER"), Span(1, 5, "MISC")]))
    assert made.spans == [(0, 1, "PER"), *((at, at + 1, "?") for at in (4, 6, 7, 8))]


def test_a_planted_name_keeps_the_prefix_and_is_of_a_kind_that_may_have_it():
    example = by_capitals(
        Example("xh", ["Yena", "waya", "eKapa", "kunye", "ye", "-", "ANC", "ngoMvulo"], [])
    )
    pool = NamePool(ENGLISH[1:], {})
    copies = [style.with_planted_names(example, pool, Random(seed)) for seed in range(20)]
    names = {(" ".join(e.words[a:b]), x) for e in copies for a, b, x in e.spans if x != "?"}
    assert names == {("eOslo", "LOC"), ("ye - Acme", "ORG")}
    assert {(e.words[0], e.words[3]) for e in copies} == {("Yena", "kunye")}


def test_in_technical_lines_only_the_names_are_labelled_and_no_slot_is_left():
    pool, chance = NamePool(ENGLISH, {}), Random(0)
    lines = [as_technical(ENGLISH[0], pool, chance) for _ in range(600)]
    names = {(" ".join(e.words[a:b]), x) for e in lines for a, b, x in e.spans if x != "?"}
    assert names == {("New York", "LOC"), ("Oslo", "LOC"), ("Acme", "ORG")}
    words = {word for each in lines for word in each.words}
    assert {"ERROR", "Subject", "Settings"} <= words
    assert "<" not in words
