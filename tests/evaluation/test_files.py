"""Files as people have them."""

import gzip
from datetime import UTC, datetime

import orjson
import pytest

from orthoner import SetupError
from orthoner._data.sources.source import open_source
from orthoner._messages.documents import Decoder, Document
from orthoner._transport.kafka.cut import Cut, parse_cut
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.evaluation.helpers import entity, items_of, reader

CSV = 'id,text,lang\na,"Oslo, ""the"" city",nb\nb,Zürich,\n'
DOCUMENTS = [Document("a", 'Oslo, "the" city', "nb"), Document("b", "Zürich")]
OBJECTS = [{"id": each.id, "text": each.text, "lang": each.lang} for each in DOCUMENTS]


def documents(path, content, **settings):
    return [item.decoded(Decoder()) for item in items_of(path, content, Decoder(), **settings)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("no-suffix", CSV),
        (
            "a.csv",
            'Text;ID;Lang\r\n"Oslo, ""the"" city";a;nb\r\n;;\r\nZürich;b;\r\n'.encode("utf-8-sig"),
        ),
        ("a.txt", 'id\ttext\tlang\na\t"Oslo, ""the"" city"\tnb\nb\tZürich\t\n'.encode("utf-16")),
        ("a.csv", "sep=,\nExport of May,,\n\n" + CSV),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a", OBJECTS),
        ("a.json", orjson.dumps(OBJECTS)),
        ("a", orjson.dumps(OBJECTS, option=orjson.OPT_INDENT_2)),
    ],
    ids=range(9),
)
def test_every_form_gives_the_same_documents(tmp_path, name, content):
    assert documents(tmp_path / name, content) == DOCUMENTS


def test_a_cell_keeps_its_line_breaks_and_a_row_its_line_number(tmp_path):
    found = documents(tmp_path / "a.csv", 'text\r\n"a\r\nb"\r\nc\r\n')
    assert found == [Document(2, "a\r\nb"), Document(4, "c")]


@pytest.mark.parametrize("line", ["Hello, world; again", "[1] See Oslo", "Vitamin O", "{braces}"])
def test_prose_is_plain_text(tmp_path, line):
    lines = [line, "It is raining in Lisbon today.", "The train is late again."]
    assert documents(tmp_path / "a.txt", "\n".join(lines)) == [
        Document(n, t) for n, t in enumerate(lines, 1)
    ]


def test_json_lines_that_start_with_a_bad_line_stay_json_lines(tmp_path):
    first, second = documents(tmp_path / "a", 'oops\n{"text": "a"}')
    assert (first.code, second) == ("invalid_json", Document(2, "a"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "c,Oslo, Norway,nb\n", "a.csv:4: found 4 cells under 3 columns"),
        (CSV + "c\n", "a.csv:4: found 1 cells"),
        (CSV + 'c,"Oslo\nd,Bergen,nb\n', "a.csv:4: not valid CSV"),
        ("id,body\na,Oslo\n", "--text-field"),
        ("text,Text\na,b\n", "two columns have one name"),
        (CSV.encode("cp1252"), "a.csv:3: the text is not UTF-8"),
    ],
    ids=range(6),
)
def test_a_broken_table_is_reported_with_its_line(tmp_path, content, message):
    with pytest.raises(SetupError, match=message):
        documents(tmp_path / "a.csv", content)


TEXT = "🎉 in Oslo now"
REGION = {"start": 6, "end": 10, "text": "Oslo", "labels": ["GPE"]}  # counted in UTF-16


@pytest.mark.parametrize(
    "content",
    [
        [{"text": TEXT, "entities": [entity(5, 9)]}],
        [{"id": 1, "text": TEXT, "label": [[5, 10, "LOC"]], "Comments": []}],
        [
            {
                "text": TEXT,
                "entities": [{"start_offset": 5, "end_offset": 9, "label": "LOC"}],
                "relations": [],
            }
        ],
        [
            {"text": TEXT, "spans": [entity(5, 9, token_start=2)], "answer": "accept"},
            {"text": "x", "spans": [], "answer": "reject"},
        ],
        orjson.dumps(
            [
                {
                    "data": {"text": TEXT},
                    "annotations": [
                        {"was_cancelled": True, "result": []},
                        {"result": [{"value": REGION}, {"type": "relation"}]},
                    ],
                }
            ]
        ),
        orjson.dumps([{"text": TEXT, "label": [REGION], "annotation_id": 1}]),
    ],
    ids=["ours", "doccano", "doccano-relations", "prodigy", "label-studio", "label-studio-min"],
)
def test_span_exports(tmp_path, content):
    [gold] = reader().read(items_of(tmp_path / "export", content))
    assert (gold.document.text, gold.spans) == (TEXT, [(5, 9, "LOC")])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"text": "Oslo"}, "expected gold spans"),
        ({"text": "Oslo", "entities": [{"start": "0"}]}, "expected gold spans"),
        ({"text": "Oslo", "entities": [entity(0, 5)]}, "outside the text"),
        ({"text": "Oslo", "entities": [entity(0, 4, text="Rome")]}, "do not give its text"),
        ({"text": "Oslo", "entities": [entity(0, 4), entity(1, 2)]}, "overlap"),
        ({"text": "Oslo", "entities": [], "token_offsets": [[3, 1]]}, "token_offsets"),
        ({"entities": []}, "`text` is missing"),
    ],
)
def test_broken_gold_is_reported_with_its_line(tmp_path, item, message):
    with pytest.raises(SetupError, match=f"export:2: .*{message}"):
        list(reader().read(items_of(tmp_path / "export", [{"text": "a", "entities": []}, item])))


def test_a_sample_is_fixed_by_its_seed_and_a_limit_cuts_it(tmp_path):
    (tmp_path / "a").write_text("a line\n" * 2000)

    def numbers(**settings):
        with open_source(
            str(tmp_path / "a"), SourceSettings(**settings), ConnectionSettings(), Decoder()
        ) as source:
            return [item.number for item in source.items()]

    assert 150 < len(numbers(sample=0.1)) < 250
    assert (
        numbers(sample=0.1, limit=5) == numbers(sample=0.1)[:5] != numbers(sample=0.1, seed=1)[:5]
    )
    with pytest.raises(SetupError, match="topic:NAME"):
        numbers(since="2h")


def test_ranges_as_users_type_them():
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
    settings = SourceSettings(
        partitions="0, 5-7", offsets="3:9", since="1h30m", until="2026-03-01T13:00+01:00"
    )
    assert parse_cut(settings, noon) == Cut(
        frozenset({0, 5, 6, 7}), 3, 9, (noon - 5400) * 1000, noon * 1000
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"since": "yesterday"},
        {"offsets": "7"},
        {"offsets": "9:3"},
        {"partitions": "7-5"},
        {"since": "1h", "until": "2h"},
    ],
)
def test_a_bad_range_is_refused(settings):
    with pytest.raises(SetupError):
        parse_cut(SourceSettings(**settings), 1e9)


@pytest.mark.parametrize("form", ["id\ttext\n{}\t{}\n", "id\ttext\tlang\n{}\t{}\t\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Oslo" it is', "Rome"],
        ['"Oslo is far', "Rome", 'so is Bergen"'],
        ['"Oslo is far', 'so is Bergen"'],
        ["Rome", '"Oslo'],
        ['"All of it"', 'a 5" nail'],
    ],
)
def test_a_quote_in_a_tab_separated_cell_is_text(tmp_path, form, texts):
    header, row = form.splitlines(keepends=True)
    content = header + "".join(row.format(n, text) for n, text in enumerate(texts))
    assert [each.text for each in documents(tmp_path / "a.tsv", content)] == texts


def test_a_spreadsheet_s_quoted_tab_separated_cells_stay_whole(tmp_path):
    content = 'id\ttext\na\t"say ""hi""\n\n""Oslo"" x\ty"\nb\t"x\ty"\nc\t"Oslo" it is\n'
    texts = [each.text for each in documents(tmp_path / "a.tsv", content)]
    assert texts == ['say "hi"\n\n"Oslo" x\ty', "x\ty", '"Oslo" it is']


def test_a_space_after_the_delimiter_is_text_unless_the_header_has_one(tmp_path):
    assert documents(tmp_path / "a.csv", 'id, text\na, "b, c"\n') == [Document("a", "b, c")]
    assert documents(tmp_path / "a.csv", "id,text\na, b\n") == [Document("a", " b")]
    assert documents(tmp_path / "a.tsv", "text\nb, c\n") == [Document(2, "b, c")]


def test_columns_are_found_as_people_spell_them_and_a_missing_one_is_named(tmp_path, caplog):
    decoder = Decoder(text_field="body_text,title", id_field="meta.id")
    [item] = items_of(tmp_path / "a.csv", 'Body Text,meta\nOslo,"{""id"": 5}"\n', decoder)
    assert item.decoded(decoder) == Document(5, "Oslo", parts={"body_text": "Oslo"})
    assert "has no column title" in caplog.text
