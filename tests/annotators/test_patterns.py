"""`--patterns`, and its file."""

import pytest

from orthoner import SetupError
from orthoner._annotators.lists import patterns_file
from orthoner._annotators.lists.patterns_file import MAX_PATTERNS, read_patterns
from tests.support import spans, tag_one

ENTRIES = [("ORDER", r"A-\d{4,6}"), ("PLATE", r"[A-Z]{2} \d+;?")]


@pytest.fixture
def file(tmp_path):
    def written(content, encoding="utf-8"):
        (tmp_path / "patterns.txt").write_bytes(content.encode(encoding))
        return tmp_path / "patterns.txt"

    return written


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "layout",
    [
        "ORDER,{0}\nPLATE,{1}",
        "# Ours\r\n\r\nORDER\t{0}\r\nPLATE\t{1}\r\n",
        "ORDER  {0}\nPLATE  {1}",
        "ORDER: {0}\nPLATE: {1}",
        'label,pattern\nORDER,"{0}"\nPLATE,{1}\n,\n',
        'sep=;\n"Pattern";"Label"\n"{0}";"ORDER"\n"{1}";"PLATE"',
    ],
)
def test_a_file_is_read_however_it_was_saved(file, layout, encoding):
    content = layout.format(*(pattern for _, pattern in ENTRIES))
    assert read_patterns(file(content, encoding)) == ENTRIES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B,(a", r":3: missing \)"),
        ("B,(?<=a)b", ":3: .*no look-around"),
        (r"B,(a)\1", ":3: .*back-references"),
        ("B,a*", ":3: .*matches an empty text"),
        ("B,(a{1000}){1000}", ":3: "),
        ("nothing", ":3: expected a label"),
        ("B," + "a" * 100_000, ":3: the line is over"),
        ("B,b\n" * MAX_PATTERNS, "1 to 1,000 patterns"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_pattern_is_refused_with_its_line(file, line, message):
    with pytest.raises(SetupError, match=message):
        read_patterns(file(f"# Ours\nA,a\n{line}"))


def test_matches_are_entities_at_their_code_points(file):
    path = file("ORDER,A-\\d{4}\nCUSTOMER,(?i)клиент (?P<entity>\\d+)\nTOWN,Oslo")
    result = tag_one("🎉 A-1234, Клиент 77, Oslo", {"oslo": "B-LOC"}, patterns=str(path))
    assert spans(result) == [(2, 8, "ORDER"), (17, 19, "CUSTOMER"), (21, 25, "TOWN")]
    assert {each["origin"] for each in result["entities"]} == {"rule"}


def test_a_pattern_that_would_backtrack_for_ever_finishes(file):
    assert spans(tag_one("a" * 200 + "!", {}, patterns=str(file("X,(a+)+$")))) == []


def test_patterns_that_are_too_large_together_are_refused_at_the_line_that_passes_the_limit(
    file, monkeypatch
):
    monkeypatch.setattr(patterns_file, "_MAX_INSTRUCTIONS", 30_000)
    with pytest.raises(SetupError, match=r"txt:3: the patterns so far are too large"):
        read_patterns(file("A,\\p{L}{10}\n" * MAX_PATTERNS))
