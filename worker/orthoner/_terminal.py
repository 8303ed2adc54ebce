"""Users' text on a terminal."""

import re

from rich.text import Text

from orthoner._results import Entity

# Control codes could move the cursor or retitle the window, and overrides reorder the line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_COLOURS = {"PER": "magenta", "LOC": "green", "ORG": "cyan"}


def printable(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def highlighted(text: str, entities: list[Entity], max_characters: int) -> Text:
    """`[name LABEL]`, so that it reads without colour too. Offsets are code points."""
    line, position = Text(), 0
    for entity in entities:
        if entity["end"] > max_characters:
            break
        colour = _COLOURS.get(entity["label"], "yellow")
        line.append(printable(text[position : entity["start"]]))
        line.append(f"[{printable(entity['text'])}", f"bold {colour}")
        line.append(f" {printable(entity['label'])}]", colour)
        position = entity["end"]
    line.append(printable(text[position:max_characters]))
    return line.append("…" if len(text) > max_characters else "")
