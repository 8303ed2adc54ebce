"""Results on a terminal, with the entities in their text."""

from rich.text import Text

from orthoner._base.errors import DocumentError
from orthoner._base.terminal import console, printable
from orthoner._messages.documents import Document
from orthoner._messages.joined_fields import in_joined_text
from orthoner._messages.json_values import json_bytes
from orthoner._messages.results import Result
from orthoner._pipeline.pipeline import Outcome
from orthoner._text.offsets import to_code_points

_COLOURS = {"PER": "magenta", "LOC": "green", "ORG": "cyan"}


def show_outcome(document: Document | DocumentError, outcome: Outcome) -> None:
    if isinstance(outcome, DocumentError):
        console.print(printable(f"{outcome.id}  {outcome.code}: {outcome.detail}"), style="red")
    elif isinstance(document, Document):
        heading = Text(printable(f"{outcome['id']}  {outcome['lang']} "), "dim")
        console.print(heading, _shown(document, outcome))


def _shown(document: Document, result: Result) -> Text:
    if "record" in result:
        record = result["record"]
        return Text(printable(record if isinstance(record, str) else json_bytes(record).decode()))
    if (redacted := result.get("redacted")) is None:
        return highlighted(document.text, in_joined_text(result, document))
    return Text(printable(redacted if isinstance(redacted, str) else " ".join(redacted.values())))


def highlighted(text: str, result: Result, max_characters: int | None = None) -> Text:
    """`[name LABEL]`, so that it reads without colour too."""
    entities, shown = result["entities"], len(text) if max_characters is None else max_characters
    edges = [edge for entity in entities for edge in (entity["start"], entity["end"])]
    edges = to_code_points(text, edges, result["offset_unit"])
    line, position = Text(), 0
    for entity, start, end in zip(entities, edges[::2], edges[1::2], strict=True):
        if end > shown:
            break
        colour = _COLOURS.get(entity["label"], "yellow")
        line.append(printable(text[position:start]))
        line.append(f"[{printable(text[start:end])}", f"bold {colour}")
        line.append(f" {printable(entity['label'])}]", colour)
        position = end
    line.append(printable(text[position:shown]))
    return line.append("…" if len(text) > shown else "")
