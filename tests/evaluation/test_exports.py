"""Each labelling tool's export gives the gold of the clean file, for scoring and for training."""

import csv
import io
import json
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from orthoner import SetupError
from orthoner._data.corpora.read import read_corpus
from orthoner._evaluation.gold import carries_gold
from tests.evaluation.helpers import entity, items_of, reader, score_published

TEXTS = ["Ada van Roe 's in Oslo", "Rain , again"]
SPANS = [[[0, 11, "PER"], [18, 22, "LOC"]], []]
TOKENS = [text.split() for text in TEXTS]
TAGS = [["B-PER", "I-PER", "I-PER", "O", "O", "B-LOC"], ["O", "O", "O"]]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
NUMBERS = [[NAMES.index(tag) for tag in tags] for tags in TAGS]
REGIONS = [{"start": a, "end": b, "text": TEXTS[0][a:b], "labels": [x]} for a, b, x in SPANS[0]]
PAIRS = [[text, {"entities": spans}] for text, spans in zip(TEXTS, SPANS, strict=True)]
FEATURES = {"info": {"features": {"ner_tags": {"feature": {"names": NAMES}}}}}


def table(*rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def label_studio(column, delimiter=","):
    """With a second annotator's row, and a task that nobody has labelled."""
    return table(
        ["ID", "TEXT", "id", column, "annotator", "Annotation ID"],
        ["a", TEXTS[0], 1, json.dumps(REGIONS), 1, 7],
        ["a", TEXTS[0], 1, json.dumps(REGIONS[:1]), 2, 8],
        ["b", TEXTS[1], 2, "", 1, 9],
        ["c", "Bergen", 3, "", "", ""],
        delimiter=delimiter,
    )


def lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def tokenised(tags, key="ner_tags", **more):
    return [{"tokens": a, key: b, **more} for a, b in zip(TOKENS, tags, strict=True)]


def parquet(rows, description):
    out = io.BytesIO()
    metadata = {"huggingface": json.dumps(description)}
    pq.write_table(pa.Table.from_pylist(rows).replace_schema_metadata(metadata), out)
    return out.getvalue()


EXPORTS = {
    "label-studio.csv": label_studio("label"),
    "label-studio.tsv": label_studio("my tags", "\t"),
    "label-studio-min.json": json.dumps(
        [
            {"id": 1, "text": TEXTS[0], "names": REGIONS, "annotation_id": 1},
            {"id": 2, "text": TEXTS[1], "annotation_id": 2},
        ]
    ),
    "label-studio-old.jsonl": lines(
        {"data": {"text": text}, "completions": [{"result": [{"value": r} for r in regions]}]}
        for text, regions in zip(TEXTS, [REGIONS, []], strict=True)
    ),
    "spacy.json": json.dumps(PAIRS),
    "spacy-indented.json": json.dumps(PAIRS, indent=1),
    "spacy-lines": lines(PAIRS),
    "spacy-wrapped.json": json.dumps({"classes": ["PER"], "annotations": [None, *PAIRS]}),
    "spacy-docs.jsonl": lines(
        {"text": text, "ents": [entity(*span) for span in spans], "tokens": [{"id": 0}]}
        for text, spans in zip(TEXTS, SPANS, strict=True)
    ),
    "pandas.csv": table(
        ["text", "entities"], [TEXTS[0], [(0, 11.0, "PER"), (18, 22, "LOC")]], [TEXTS[1], ""]
    ),
    "tags.jsonl": lines(tokenised(TAGS, spans=["PER: Ada van Roe"])),
    "tags.json": json.dumps(tokenised(TAGS, "labels")),
    "tags-and-text.jsonl": lines(
        each | {"text": text} for each, text in zip(tokenised(TAGS), TEXTS, strict=True)
    ),
    "tags-by-numpy.csv": table(
        ["tokens", "ner_tags"],
        *([f"[{' '.join(map(repr, x))}]" for x in row] for row in zip(TOKENS, TAGS, strict=True)),
    ),
    "numbers-with-names.jsonl": lines(tokenised(NUMBERS, label_names=NAMES)),
    "numbers-wrapped.json": json.dumps({"labels": NAMES, "data": tokenised(NUMBERS)}),
    "numbers.parquet": parquet(tokenised(NUMBERS), FEATURES),
    "bmes": "Ada B-PER\nvan M-PER\nRoe E-PER\n's O\nin O\nOslo S-LOC\n\nRain O\n, O\nagain O\n",
}
CLEAN = [(text, [*map(tuple, spans)]) for text, spans in zip(TEXTS, SPANS, strict=True)]


def scored(path, content=None, mode="conlleval", **settings):
    golds = reader(mode).read(items_of(path, content, **settings))
    return [(gold.document.text, gold.spans) for gold in golds]


def trained_on(path, **settings):
    pairs = ((each, each.joined("en")) for each in read_corpus(path, **settings))
    return [(joined.text, each.character_spans(joined)) for each, joined in pairs]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_clean_gold(tmp_path, name):
    path = tmp_path / name
    assert scored(path, EXPORTS[name]) == scored(path, mode="strict") == trained_on(path) == CLEAN
    assert carries_gold(next(items_of(path)))


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(NAMES),
        json.dumps(NAMES),
        json.dumps({name: NAMES.index(name) for name in sorted(NAMES)}),
        json.dumps({"id2label": dict(enumerate(NAMES))}),
        json.dumps(FEATURES["info"]),
        None,
    ],
    ids=["lines", "list", "to numbers", "config", "data set", "flag"],
)
def test_numbered_tags_take_their_names_from_a_flag_or_its_file(tmp_path, content):
    (tmp_path / "names").write_text(content or "")
    names = str(tmp_path / "names") if content else ", ".join(NAMES)
    assert scored(tmp_path / "g", lines(tokenised(NUMBERS)), tag_names=names) == CLEAN
    assert trained_on(tmp_path / "g", tag_names=names) == CLEAN


@pytest.mark.parametrize(
    ("content", "names", "message"),
    [
        (lines(tokenised(NUMBERS)), "", "g:1: the tag 1 is a number.*--tag-names"),
        (lines(tokenised(NUMBERS)), "O,B-PER,I-PER", "g:1: the tag 3 is a number"),
        (lines(tokenised(NUMBERS)), "O,,B-PER", "--tag-names O,,B-PER: expected"),
        (lines(tokenised([TAGS[0], ["O"]])), "", "g:2: there are 3 tokens and 1 tags"),
        (lines(tokenised([TAGS[0], ["O", "-", "O"]])), "", "g:2: '-' is no tag"),
        (lines(tokenised(TAGS)) + "{\n", "", "g:3: [Nn]ot valid JSON"),
        (table(["text", "label"], ["Oslo", '[{"start": 0']), "", "g:2: the list of spans is not"),
        (zlib.compress(b"a DocBin"), "", "spacy files are. Export it as JSON"),
    ],
    ids=range(8),
)
def test_a_broken_export_names_its_line_and_the_remedy(tmp_path, content, names, message):
    with pytest.raises(SetupError, match=message):
        scored(tmp_path / "g", content, tag_names=names)
    with pytest.raises(SetupError, match=message):
        trained_on(tmp_path / "g", tag_names=names)


def test_tagging_needs_no_names_for_the_tags_and_no_tokens_in_a_sentence(tmp_path):
    items = items_of(tmp_path / "g", [{"tokens": [], "ner_tags": []}, *tokenised(NUMBERS)])
    assert [gold.document.text for gold in reader(needs_gold=False).read(items)] == ["", *TEXTS]


def test_lists_of_predicted_tags_can_be_scored_strictly(tmp_path):
    guesses = [[*TAGS[0][:-1], "I-LOC"], TAGS[1]]
    for mode, recall in [("conlleval", 1), ("strict", 0.5)]:
        gold = items_of(tmp_path / "g", tokenised(TAGS))
        found = score_published(gold, items_of(tmp_path / "p", tokenised(guesses)), mode)
        assert found["entity"]["micro"]["recall"] == recall


def test_documents_with_an_empty_column_of_labels_are_not_taken_for_gold(tmp_path):
    assert not any(map(carries_gold, items_of(tmp_path / "a.csv", "text,label\nOslo,\n")))
