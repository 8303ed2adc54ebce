"""A second model reads again what the first one is unsure of."""

from types import SimpleNamespace

import orjson
import pytest

import orthoner
from orthoner import SetupError, UnavailableError
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.documents import Document
from orthoner._model.manifest import Calibration
from orthoner._pipeline.cascade import Cascade
from orthoner._pipeline.pipeline import Pipeline, Reading
from tests.pipeline.test_pipeline import small_chunks
from tests.support import ScriptedEngine, run_cli, scripted_model

TEXTS = [
    "It is raining in Lisbon.",
    "",
    "Shares of Vexlo Brandt and Quay Orchard Mills fell after Tarn left Pellam Row for Orso.",
    "see https://example.com/Berlin or ask bright harbour at West Kell. Then fly to Paris.",
    "Die Gruppe Nordlicht Vier spielt mit Hansa Blau im Alten Speicher am Markt.",
    "Nothing happened. " * 3 + "Marie Curie and Pierre Curie of Radium House, " * 30,
]
BOTH = "multilingual-small:2+multilingual-large:2"


class HesitantEngine(ScriptedEngine):
    """A word that its script calls I-PER may be a person, but is rather not."""

    def _emissions(self, codes, lengths):
        emissions = 2 * super()._emissions(codes, lengths)
        emissions[emissions[:, 2] > 0] = [8, 7.5, 0, 0, 0]
        return emissions


def cascade_of(second, **changes):
    first = HesitantEngine({"oslo": "B-LOC", "ada": "B-PER", "hope": "I-PER"})
    cascade = Cascade(scripted_model(second, name="second", **changes), 0.01)
    return Pipeline(
        scripted_model(first),
        LangidIdentifier(),
        reading=Reading(is_consistent=False),
        cascade=cascade,
    )


def entities(pipeline, text):
    [result] = pipeline.process([Document(0, text, "en")])
    return {each["text"]: (each["label"], round(each["score"], 1)) for each in result["entities"]}


def test_a_sentence_with_no_entity_is_read_again_only_if_it_is_doubtful():
    second = ScriptedEngine({"hope": "B-PER", "rain": "B-PER", "oslo": "B-PER"})
    found = entities(cascade_of(second), "Rain fell. Hope came too. We saw Oslo.")
    assert found == {"Hope": ("PER", 1.0), "Oslo": ("LOC", 1.0)}
    assert second.calls == [[4]]


def test_each_model_has_its_own_calibration():
    pipeline = cascade_of(ScriptedEngine({"hope": "B-PER"}), calibration=Calibration(slope=0))
    assert entities(pipeline, "Hope came. Ada came.") == {"Hope": ("PER", 0.5), "Ada": ("PER", 1.0)}


def test_labels_are_matched_by_name_and_one_that_the_second_lacks_is_kept(caplog):
    second = ScriptedEngine({"hope": "B-LOC", "oslo": "B-LOC", "zed": "B-PER"})
    pipeline = cascade_of(second, labels=["SHIP", "PER"])  # So its B-LOC is a B-PER.
    assert entities(pipeline, "Hope and Ada saw Oslo on the zed") == {
        "Hope": ("PER", 1.0),
        "Oslo": ("LOC", 1.0),
    }
    assert "Only second gives SHIP" in caplog.text


def test_while_the_second_model_is_down_there_is_no_answer():
    def fail(codes):
        raise UnavailableError("down")

    second = ScriptedEngine({})
    second.before_call = fail
    with pytest.raises(UnavailableError):
        entities(cascade_of(second), "Ada came. Hope came.")


@small_chunks()
def test_the_first_model_reads_on_while_the_second_has_a_request():
    second, seen = ScriptedEngine({}), []
    pipeline, submit = cascade_of(second), second.submit
    seconds = pipeline.statistics.seconds

    def submit_noting(codes, lengths):
        before = seconds["decoding"]
        return SimpleNamespace(
            result=lambda: (
                seen.append(seconds["decoding"] > before) or submit(codes, lengths).result()
            )
        )

    second.submit = submit_noting
    pipeline.process([Document(n, "Hope came. " * 60, "en") for n in range(3)])
    assert seen[0]


def entities_of(tagger):
    return [each["entities"] for each in tagger.tag(TEXTS)]


@pytest.fixture(scope="module")
def both():
    return orthoner.load(redact="PER,ORG", cascade=True)


@pytest.mark.parametrize(("share", "alike"), [(0, "multilingual-small"), (1, "multilingual-large")])
def test_the_share_runs_from_the_first_model_to_the_second(share, alike):
    cascade = orthoner.load(second_model="multilingual-large", cascade_share=share, redact="PER")
    assert cascade.tag(TEXTS) == [
        each | {"model": BOTH} for each in orthoner.load(alike, redact="PER").tag(TEXTS)
    ]


def test_a_sure_sentence_keeps_its_first_reading(both):
    first, revised = entities_of(orthoner.load(redact="PER,ORG")), entities_of(both)
    assert revised[0] == first[0] != []
    assert revised[2] != first[2]


def test_a_result_does_not_depend_on_its_batch(both):
    assert entities_of(both) == [both.tag([text])[0]["entities"] for text in TEXTS]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"model": "multilingual-large", "cascade": True}, "--model multilingual-small"),
        ({"cascade_share": 0.2}, "Add --second-model"),
        ({"cascade": True, "cascade_share": 40}, "cascade_share"),
    ],
)
def test_a_cascade_that_makes_no_sense_is_refused(settings, remedy):
    with pytest.raises(SetupError, match=remedy):
        orthoner.load(**settings)


def test_with_triton_only_the_second_model_is_remote(triton):
    flags = ("--cascade", "--precision", "float32")
    line = orjson.dumps({"text": TEXTS[2]})
    here, there = (
        orjson.loads(run_cli("tag", "-", *flags, *own, stdin=line).stdout)
        for own in ((), ("--triton", triton))
    )
    assert there["model"] == BOTH
    assert there["entities"] == [
        each | {"score": pytest.approx(each["score"], abs=1e-3)} for each in here["entities"]
    ]
