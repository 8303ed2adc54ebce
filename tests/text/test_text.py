import unicodedata
from collections import namedtuple
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner._text.batch import TextBatch
from orthoner._text.features import LENGTH_CLASSES, Shape, spelling_features
from orthoner._text.normal_form import normal_form
from orthoner._text.tokens import tokenize, tokenize_by_arrays, tokenize_by_rule
from orthoner._text.windows import CONTEXT_TOKENS, WINDOW_TOKENS, windows
from orthoner._text.words import Words

TRICKY = "aZ9 .'-\n\r\0\u0301\u200b\u200d\ufeff\u00a0🎉北のカกำເកကعَ𠀋"
texts = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(TRICKY))


def sentences(*texts):
    batch = TextBatch(texts)
    return [" ".join(batch.tokens.words[a:b]) for a, b in pairwise(batch.sentence_bounds())]


PIECES = [*TRICKY, "https://a.b/c", "://", "1,5", "7", ":", "/", "x" * 64, "Mr", ". ", "\n\n", "。"]
awkward = st.lists(st.sampled_from(PIECES)).map("".join)


@settings(max_examples=500)
@given(texts | awkward)
def test_the_fast_tokenizer_equals_the_rule(text):
    fast, exact = tokenize_by_arrays(text), tokenize_by_rule(text)
    assert (fast.starts.tolist(), fast.words) == (exact.starts.tolist(), exact.words)


@pytest.mark.parametrize("copies", [1, 100])
def test_colour_codes_are_no_part_of_a_word(copies):
    text = "in \x1b[1;31mLisbon\x1b[m. " * copies
    assert tokenize(text).words == ["in", "Lisbon", "."] * copies


@settings(max_examples=300)
@given(st.lists(awkward, max_size=4))
def test_sentences_do_not_depend_on_the_other_documents(documents):
    assert sentences(*documents) == [each for text in documents for each in sentences(text)]


@given(st.lists(texts.filter(bool)))
def test_normal_forms_of_many_words_equal_those_of_each(words):
    assert Words.of(words).normal_forms().strings() == list(map(normal_form, words))


@given(st.lists(st.text("abAB北", min_size=1, max_size=7), min_size=1))
def test_a_words_features_are_its_own_whatever_its_neighbours(words):
    together = spelling_features(Words.of(words))
    assert together.tolist() == [spelling_features(Words.of([word]))[0].tolist() for word in words]
    assert len(set(together[:, 3].tolist())) == len(set(map(str.lower, words)))


def test_features_stay_as_released_models_know_them():
    assert spelling_features(Words.of(["Zürich"])).tolist() == [
        [13, 0, 0, 1187903083, 1265318294, 2052822217, 600590231, 1725706019]
    ]


@given(texts)
def test_tokens_are_ordered_slices_of_the_text(text):
    tokens = tokenize(text)
    assert [text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)] == tokens.words
    assert all(tokens.words)
    assert (tokens.ends[:-1] <= tokens.starts[1:]).all()


@given(texts)
def test_no_visible_character_is_left_out(text):
    def visible(characters):
        return [c for c in characters if not c.isspace() and unicodedata.category(c)[0] != "C"]

    assert visible("".join(tokenize(text).words)) == visible(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Washington's", ["Washington", "'", "s"]),
        ("l’Italie", ["l", "’", "Italie"]),
        ("İstanbul'da", ["İstanbul", "'", "da"]),
        ("London-based", ["London", "-", "based"]),
        ("زار الوفد دمشق وبغداد", ["زار", "الوفد", "دمشق", "وبغداد"]),
        ("وهران", ["وهران"]),
    ],
)
def test_only_punctuation_splits_attached_words(text, words):
    assert tokenize(text).words == words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,200.50 at 9:30.", ["1,200.50", "at", "9:30", "."]),
        ("(https://example.org/Paris?q=1).", ["(", "https://example.org/Paris?q=1", ")", "."]),
        ("Zü\u00adrich\u200f\u202f!", ["Zü\u00adrich", "!"]),
        ("\ufeffOslo\0Bergen\u200bBodø", ["Oslo", "Bergen", "Bodø"]),
        ("在Google的𠀋", ["在", "Google", "的", "𠀋"]),
        ("🎉ロンドンへ", ["🎉", "ロンドン", "へ"]),
    ],
)
def test_tokens_of_real_text(text, words):
    assert tokenize(text).words == words


@pytest.mark.parametrize("unit", ["a", "\u0301", "!\u0301", "a\u200d", "1.", "\u0e31", "カ"])
def test_no_token_grows_with_the_text(unit):
    assert max(map(len, tokenize(unit * 20_000).words)) < 700


@pytest.mark.parametrize(
    ("word", "form"),
    [
        ("Zu\u0308rich", "Zürich"),
        ("عَمَّان", "عمان"),
        ("دمـــشق", "دمشق"),
        ("ﻟﺒﻨﺎﻥ", "لبنان"),
        ("Shefﬁeld", "Sheffield"),
        ("Ber\u00adlin", "Berlin"),
        ("’", "'"),
        ("—", "-"),
        ("…", "..."),
        ("Москва\u0301", "Москва"),
        ("ลำปาง", "ลำปาง"),
        ("ـ", "ـ"),
    ],
)
def test_normal_form(word, form):
    assert normal_form(word) == form


@pytest.mark.parametrize(
    ("word", "shape"),
    [
        ("rain", Shape.LOWER),
        ("Москва", Shape.TITLE),
        ("NATO", Shape.UPPER),
        ("iPhone", Shape.MIXED),
        ("دمشق", Shape.CASELESS),
        ("दिल्ली", Shape.CASELESS),
        ("თბილისი", Shape.CASELESS),
        ("B52", Shape.LETTERS_AND_DIGITS),
        ("3.5", Shape.NUMBER),
        ("%", Shape.SYMBOL),
    ],
)
def test_shapes(word, shape):
    assert spelling_features(Words.of(["a", word, "B"]))[1, 0] // LENGTH_CLASSES == shape


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rains. We stay!", ["It rains .", "We stay !"]),
        ("in New\r\nYork today", ["in New York today"]),
        ("Title\r\n\r\nBody", ["Title", "Body"]),
        ("MOSCOW — Russia and Chad — two", ["MOSCOW —", "Russia and Chad — two"]),
        ("Prof. J. Roe of St. Louis", ["Prof . J . Roe of St . Louis"]),
        ("下雨了。他走了", ["下 雨 了 。", "他 走 了"]),
        ("هل وصل؟ نعم", ["هل وصل ؟", "نعم"]),
        (". \n\n", ["."]),
        ("", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@given(st.lists(st.integers(1, 600), max_size=4))
def test_window_cores_cover_each_token_once_with_context(lengths):
    bounds = [sum(lengths[:count]) for count in range(len(lengths) + 1)]
    Window = namedtuple("Window", "start end core_start core_end")
    found = list(map(Window, *windows(np.array(bounds))))
    assert [i for w in found for i in range(w.core_start, w.core_end)] == list(range(bounds[-1]))
    for window in found:
        assert window.end - window.start <= WINDOW_TOKENS
        assert window.start in bounds or window.core_start - window.start == CONTEXT_TOKENS
        assert window.end in bounds or window.end - window.core_end == CONTEXT_TOKENS


def test_a_word_keeps_its_hash_when_it_is_taken_from_others():
    words, chosen = Words.of(["Oslo", "am", "Fjord"]), np.array([2, 0])
    assert words.take(chosen).hashes(77).tolist() == words.hashes(77)[chosen].tolist()
    assert words.hashes(77).tolist() != words.hashes().tolist()
    assert words.hashes().tolist() == Words.of(words.strings()).hashes().tolist()
