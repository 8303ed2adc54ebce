"""HTML and character references."""

import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.offset_units import OffsetConversion
from orthoner._annotators.overlaps import Overlaps
from orthoner._annotators.rules.rules import Rules
from orthoner._messages.documents import Document
from orthoner._text.batch import TextBatch
from orthoner._text.plain import plain_text
from tests.support import ScriptedEngine, scripted_pipeline, tag_one

SCRIPT = {"oslo": "B-LOC", "ada": "B-PER", "roe": "I-PER", "åre": "B-LOC"}


def read(text, markup="html"):
    batch = TextBatch([text], markup=markup)
    return [" ".join(batch.tokens.words[a:b]) for a, b in pairwise(batch.sentence_bounds())]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<h1>Ada</h1><P>Roe<br/>Oslo<li>Rome", ["Ada", "Roe", "Oslo", "Rome"]),
        ("<p>Ada\n\n\t<i>Roe</i> in <b>O</b>slo", ["Ada Roe in Oslo"]),
        ("<b>Ada Roe</b>\nIvo Lund", ["Ada Roe", "Ivo Lund"]),
        ("<pre>Ada Roe\nIvo Lund</pre>", ["Ada Roe", "Ivo Lund"]),
        ("<a>NATO</a><a>Oslo</a><sup>1</sup>", ["NATO", "Oslo 1"]),
        ("<a title='x > Oslo' href=/Rome>Ada</a>", ["Ada"]),
        ("<script>f('<p>Oslo')</script><style>Oslo{}</style><!-- <b>Oslo -->Ada", ["Ada"]),
        ("<ruby>東京<rt>とうきょう</rt></ruby>", ["東 京"]),
        ("<![CDATA[Ada]]> <![if mso]>Roe<![endif]>", ["Ada Roe"]),
        ("&lt;b&gt; <b>A&amp;B</b>", ["< b > A & B"]),
    ],
)
def test_only_what_a_reader_sees_is_text(page, expected):
    assert read(page) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("1 < 2 <3 Ada", "1 < 2 < 3 Ada"),
        ("</i>Ada <b><u>Roe</b>", "Ada Roe"),
        ('Ada <a href="/Oslo', "Ada"),
        ('Ada <a href="/Oslo>Roe</a>', "Ada Roe"),
        ("Ada <script>Oslo", "Ada"),
        ("Ada <![oddity> Roe", "Ada Roe"),
        ("Ada <!-- <b>Roe" + " <!-- >" * 30, "Ada Roe"),
        ("<div>" * 5000 + "Ada", "Ada"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_html_keeps_its_text(page, expected):
    assert " ".join(read(page)) == expected


@pytest.mark.parametrize(
    ("start", "piece"), [("<a ", "b "), ("<a ", "b=c "), ("", "<"), ("<a", "/")]
)
def test_a_huge_tag_takes_no_more_memory_than_its_text(start, piece):
    page = f"{start}{piece * 50_000}>"
    tracemalloc.start()
    try:
        plain_text(page, "html")
        assert tracemalloc.get_traced_memory()[1] < 4 * len(page)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("&Aring;re &#197;re &#xC5;re", "Åre Åre Åre"),
        ("A&amp;amp;B&nbsp;C&nbsp D", "A & B C D"),
        ("R&D; &nothing; <b>", "R & D ; & nothing ; < b >"),
        ("&#xD800; &#9999999;", "\ufffd \ufffd"),
    ],
)
def test_references_are_understood_without_the_flag_and_tags_are_not(text, words):
    assert read(text, "none") == [words]


def test_a_span_has_the_tags_inside_it_and_none_around_it():
    page = "<p><b>Ada</b> <i>Roe</i> of <a href='/Oslo'>&Aring;re</a></p><td>Ada</td><td>Roe</td>"
    entities = tag_one(page, SCRIPT, markup="html")["entities"]
    assert [each["text"] for each in entities] == ["Ada</b> <i>Roe", "&Aring;re", "Ada", "Roe"]


TEXT = ["Oslo", "Ada Roe", "&Aring;re", "O&#115;lo", "Acme&nbsp;Co", "5&#37;", "🎉", "é", "&amp;"]
TAGS = ["<p>", "</p>", "<b>", "</b>", "<br>", "<a title='🎉 Oslo &amp;'>", "<!-- é -->", "\r\n"]
BROKEN = ["<", ">", "</", "<a x='", "<!--", "<![", "]]>", "<script>", "</script>", "&#", "&", "\0"]
pages = st.lists(st.sampled_from([*TEXT, *TAGS, *BROKEN, *" " * 12]), max_size=30).map("".join)
NAMES = NameList([("Acme Co", "ORG")])


@pytest.mark.parametrize("markup", ["html", "none"])
@pytest.mark.parametrize(
    ("unit", "codec", "width"),
    [("codepoint", "utf-32-le", 4), ("utf16", "utf-16-le", 2), ("utf8", "utf-8", 1)],
)
def test_every_span_indexes_the_text_as_it_arrived(unit, codec, width, markup):
    annotators = [NAMES, Rules(), Overlaps(), OffsetConversion(unit)]
    pipeline = scripted_pipeline(ScriptedEngine(SCRIPT), annotators, markup=markup)

    @settings(max_examples=40)
    @given(st.lists(pages, min_size=1, max_size=2))
    def check(texts):
        texts = [f"🎉<i> &Aring;re {text}" for text in texts]
        results = pipeline.process([Document(1, text, "en") for text in texts])
        for text, result in zip(texts, results, strict=True):
            assert result["entities"][0]["text"] == "&Aring;re"
            encoded, done = text.encode(codec), 0
            for each in result["entities"]:
                assert done <= each["start"] < (done := each["end"])
                assert encoded[each["start"] * width : done * width].decode(codec) == each["text"]
                assert each["text"][0] in "OA&5"
                assert each["text"][-1] in "oea;"

    check()


@given(pages)
def test_each_character_that_is_read_comes_from_itself_or_from_a_reference(page):
    plain = plain_text(f"<p>{page}", "html")
    for offset, character in enumerate(plain.text):
        source = plain.original[slice(*plain.original_span(offset, offset + 1))]
        assert source == character or source[0] == "&" or character.isspace()
