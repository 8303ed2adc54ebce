"""Documents with suggested spans, in the forms that Label Studio and doccano import."""

import re
from collections.abc import Sequence
from typing import Any, Literal
from xml.sax.saxutils import quoteattr

import orjson

from orthoner._evaluation.picking.choice import Candidate
from orthoner._messages.documents import Document
from orthoner._text.plain import Markup, plain_text

Tool = Literal["label-studio", "doccano"]

_LINE_END = re.compile(r"\r\n?")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def shown_text(document: Document, markup: Markup, tool: Tool) -> str:
    """One plain text, which a browser counts as we do, so that offsets come back right."""
    parts = (plain.text if (plain := plain_text(t, markup)) else t for t in document.texts)
    # Neither tool's database takes a NUL.
    text = _LINE_END.sub("\n", "\n\n".join(parts)).replace("\0", " ").strip()
    return _TWO_UNITS.sub("\ufffd", text) if tool == "doccano" else text


def task_file(chosen: Sequence[Candidate], tool: Tool) -> bytes:
    if tool == "label-studio":
        return b"[\n" + b",\n".join(orjson.dumps(_task(each)) for each in chosen) + b"\n]\n"
    return b"".join(orjson.dumps(_example(each)) + b"\n" for each in chosen)


def labelling_setup(labels: Sequence[str]) -> str:
    """Label Studio shows a suggestion only if its project has these names."""
    rows = "".join(f"    <Label value={quoteattr(label)}/>\n" for label in labels)
    return (
        f'<View>\n  <Labels name="label" toName="text">\n{rows}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n</View>'
    )


def _data(candidate: Candidate) -> dict[str, Any]:
    """Both tools number their tasks as `id`."""
    result = candidate.result
    return {"text": candidate.text, "lang": result["lang"], "document_id": str(result["id"])}


def _example(candidate: Candidate) -> dict[str, Any]:
    spans = [[each["start"], each["end"], each["label"]] for each in candidate.result["entities"]]
    return _data(candidate) | {"label": spans}


def _task(candidate: Candidate) -> dict[str, Any]:
    entities = candidate.result["entities"]
    regions = [
        {
            "id": f"{candidate.number}-{each['start']}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "score": each["score"],
            "value": {
                "start": each["start"],
                "end": each["end"],
                "text": each["text"],
                "labels": [each["label"]],
            },
        }
        for each in entities
    ]
    score = min((each["score"] for each in entities), default=1.0)
    prediction = {"model_version": candidate.result["model"], "score": score, "result": regions}
    return {"data": _data(candidate), "predictions": [prediction]}
