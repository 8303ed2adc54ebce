"""What the pipeline may expect of every annotator."""

import pkgutil
from importlib import import_module
from pathlib import Path

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner import _annotators as annotators
from orthoner._annotators.annotator import Annotator
from orthoner._annotators.filtering import Filter
from orthoner._annotators.linking.linker import Linker
from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.lists.reloading import Reloading
from orthoner._annotators.lists.user_patterns import UserPatterns
from orthoner._annotators.offset_units import OffsetConversion
from orthoner._annotators.overlaps import Overlaps
from orthoner._annotators.pii.scanner import Scanner
from orthoner._annotators.redaction.redactor import Redactor
from orthoner._annotators.redaction.search import Wanted
from orthoner._annotators.rule_finder import RuleFinder
from orthoner._annotators.rules.rules import Rules
from orthoner._messages.documents import Document
from orthoner._text.offsets import to_code_points
from tests.support import ScriptedEngine, scripted_pipeline

ANNOTATORS = [
    NameList([("Oslo 5", "SHIP"), ("Roe", "FISH")]),
    Rules(),
    Filter({"PER"}, 0.5),
    Overlaps(),
    OffsetConversion("utf16"),
    UserPatterns([("CODE", r"\d \S")]),
    Scanner(),
    Linker(),
    Reloading("names", Path("names.csv"), lambda path: [("Roe", "FISH")], NameList),
    Redactor(Wanted({"PER"}, 0.02), lambda text, label, identity: f"[{label}]"),
]
ENGINE = ScriptedEngine({"oslo": "B-LOC", "ada": "B-PER", "roe": "I-PER"})
MODEL = scripted_pipeline(ENGINE)
PIPELINES = {id(each): scripted_pipeline(ENGINE, [each]) for each in ANNOTATORS}

words = st.sampled_from(
    ["Oslo", "5", "%", "May", "Mai", "Ada", "Roe", "🎉", "é", ".", "\n\n", "a@b.io"]
)
documents = st.builds(
    Document, st.just(1), st.lists(words, max_size=12).map(" ".join), st.sampled_from(["en", "de"])
)
batches = st.lists(documents, min_size=1, max_size=4)


def annotated(annotator, batch):
    return PIPELINES[id(annotator)].process(batch)


def test_the_suite_has_every_annotator():
    modules = pkgutil.walk_packages(annotators.__path__, f"{annotators.__name__}.")
    members = (each for module in modules for each in vars(import_module(module.name)).values())
    kinds = {each for each in members if isinstance(each, type) and hasattr(each, "annotate")}
    assert kinds - {Annotator, RuleFinder} == set(map(type, ANNOTATORS))


@settings(max_examples=30)
@given(batch=batches)
def test_a_redacted_text_is_the_text_with_each_entity_put_in(batch):
    [redactor] = (each for each in ANNOTATORS if isinstance(each, Redactor))
    for document, result in zip(batch, annotated(redactor, batch), strict=True):
        text = document.text
        for entity in reversed(result["entities"]):
            text = text[: entity["start"]] + entity["text"] + text[entity["end"] :]
        assert result["redacted"] == text
        assert "Ada" not in text


@pytest.mark.parametrize("annotator", ANNOTATORS, ids=lambda each: type(each).__name__)
class TestEveryAnnotator:
    @settings(max_examples=30)
    @given(batch=batches)
    def test_a_result_does_not_depend_on_the_rest_of_its_batch(self, annotator, batch):
        assert annotated(annotator, batch) == [annotated(annotator, [each])[0] for each in batch]

    @settings(max_examples=30)
    @given(batch=batches)
    def test_entities_slice_their_text_and_have_declared_labels(self, annotator, batch):
        for document, result in zip(batch, annotated(annotator, batch), strict=True):
            for entity in result["entities"]:
                edges = [entity["start"], entity["end"]]
                start, end = to_code_points(document.text, edges, result["offset_unit"])
                is_replaced = "redacted" in result and entity["label"] == "PER"
                assert entity["text"] == ("[PER]" if is_replaced else document.text[start:end])
                assert start < end <= len(document.text)
                assert entity["label"] in [*MODEL.labels, *annotator.labels]
                assert 0 <= entity["score"] <= 1

    @settings(max_examples=30)
    @given(batch=batches)
    def test_a_result_stays_json_and_keeps_its_document(self, annotator, batch):
        for document, result in zip(batch, annotated(annotator, batch), strict=True):
            assert orjson.loads(orjson.dumps(result)) == result
            assert (result["id"], result["lang"]) == (document.id, document.lang)
