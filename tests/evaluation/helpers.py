import orjson

from orthoner._data.sources.file import DocumentFile
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.gold import GoldReader, LabelMap
from orthoner._evaluation.predictions import ModelPredictor, PublishedPredictor
from orthoner._messages.documents import Decoder
from orthoner._transport.settings import SourceSettings
from tests.support import ScriptedEngine, scripted_pipeline

DECODER = Decoder(default_lang="en")


def items_of(path, content=None, decoder=DECODER, **settings):
    if isinstance(content, list):
        content = b"\n".join(map(orjson.dumps, content))
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return DocumentFile(path, SourceSettings(**settings), decoder, "doc").items


def model(script, gold_tokens=False):
    return ModelPredictor(scripted_pipeline(ScriptedEngine(script)), gold_tokens)


def reader(mode="conlleval", renamed=None, needs_gold=True):
    return GoldReader(DECODER, LabelMap(renamed or {}, ["PER", "LOC"]), mode, needs_gold)


def score_published(gold, results, mode="conlleval"):
    """With every label under its own name."""
    gold_reader = GoldReader(DECODER, LabelMap({}, []), mode)
    return evaluate(gold, gold_reader, PublishedPredictor(results, gold_reader))[0]


def entity(start, end, label="LOC", **more):
    return {"start": start, "end": end, "label": label, **more}
