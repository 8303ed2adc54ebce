import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import scheme as schemes
from seqeval.metrics.sequence_labeling import get_entities

from benchmarks.seqeval_agreement import SEQEVAL_SCHEMES, as_bioes, largest_difference
from orthoner._data.corpora.tags import scheme_of, spans_of_tags, strict_spans
from tests.evaluation.helpers import items_of, score_published
from tests.support import DATA, needs_data

SCHEMES = {"IOB1": "BI", "IOB2": "BI", "BIOES": "BIES", "BILOU": "BILU"}


def tags_of(scheme):
    return ["O", "O", *(f"{prefix}-{label}" for prefix in SCHEMES[scheme] for label in "XY")]


@pytest.mark.parametrize("scheme", SCHEMES)
@given(data=st.data())
def test_any_tag_sequence_has_seqevals_entities(scheme, data):
    tags = data.draw(st.lists(st.sampled_from(tags_of(scheme)), max_size=30))
    assert spans_of_tags(tags) == [
        (a, b + 1, label) for label, a, b in get_entities(as_bioes(tags))
    ]
    strict = schemes.Tokens(tags, SEQEVAL_SCHEMES[scheme]).entities
    assert strict_spans(tags, scheme) == [(each.start, each.end, each.tag) for each in strict]


@pytest.mark.parametrize("mode", ["conlleval", "strict"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_generated_files_score_as_in_seqeval(scheme, mode, tmp_path):
    chance = random.Random(1)
    gold = [chance.choices(tags_of(scheme), k=chance.randint(1, 12)) for _ in range(300)]
    (tmp_path / "gold").write_text(
        "\n".join("".join(f"w {tag}\n" for tag in tags) for tags in gold)
    )
    assert largest_difference(tmp_path / "gold", mode, scheme) < 1e-12


@needs_data
@pytest.mark.parametrize("mode", ["conlleval", "strict"])
@pytest.mark.parametrize(
    "name", ["wikiner/en-dev.txt.gz", "aqmar/ar-dev.txt.gz", "germeval/de-dev.tsv.gz"]
)
@pytest.mark.slow
def test_public_corpora_score_as_in_seqeval(name, mode):
    assert largest_difference(DATA / "ner" / name, mode) < 1e-12


@pytest.mark.parametrize(("mode", "f1"), [("conlleval", 1.0), ("strict", 0.0)])
def test_an_entity_that_starts_with_i(mode, f1, tmp_path):
    gold = items_of(tmp_path / "gold", "New B-LOC\nYork I-LOC\n")
    results = items_of(tmp_path / "predicted", "New I-LOC\nYork I-LOC\n", scheme="IOB2")
    report = score_published(gold, results, mode)
    assert (report["entity"]["micro"]["f1"], report["mode"]) == (f1, mode)


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("B-X I-X O", "IOB2"),
        ("I-X B-X O I-Y", "IOB1"),
        ("LOC O", "IO"),
        ("S-X", "BIOES"),
        ("U-X", "BILOU"),
    ],
)
def test_the_scheme_is_detected(tags, scheme):
    assert scheme_of([tags.split()]) == scheme
