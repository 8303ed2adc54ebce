"""Redaction with a scripted engine."""

from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._messages.settings import MessageSettings
from tests.support import ScriptedEngine, scripted_pipeline

ALL = "PER,EMAIL,PHONE,IBAN,CARD,IP"
SCRIPT = {"zelda": "B-PER", "quixby": "I-PER", "oslo": "B-LOC"}
KEY = "a key of sixteen or more"


def outcomes(*documents, script=SCRIPT, messages=None, **model):
    messages = MessageSettings(**{"lang": "en"} | (messages or {}))
    annotators = annotators_for(
        AnnotatorSettings.of(**{"redact": ALL, "pii": True} | model), messages
    )
    pipeline = scripted_pipeline(ScriptedEngine(script), annotators, markup=messages.markup)
    decode = messages.decoder().from_value
    return pipeline.process([decode(each, place) for place, each in enumerate(documents)])


def redacted(text, **model):
    return outcomes({"text": text}, **model)[0]["redacted"]


def cleaned(record, **model):
    return outcomes(record, messages={"emit": "record"}, **{"redact": "personal"} | model)[0][
        "record"
    ]
