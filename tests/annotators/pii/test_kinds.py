"""What the scanner finds, and which look-alikes it leaves."""

import re
import tomllib
from pathlib import Path

import pytest

from orthoner._annotators.pii import PERSONAL
from orthoner._annotators.pii.scanner import Scanner

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
LINES = [
    (label, *line.replace("¶", "\n").split(" ", 1))
    for label, lines in CASES.items()
    for line in lines.splitlines()
]


def found(text, lang="en", labels=PERSONAL, regions=(), member=""):
    [matches] = Scanner(labels, regions).scan([text], [lang], [member])
    return [(text[start:end], label) for start, end, label in matches]


@pytest.mark.parametrize(("label", "lang", "marked"), LINES)
def test_usual_spellings_are_found_and_look_alikes_are_not(label, lang, marked):
    matches = found(re.sub("[«»]", "", marked), lang)
    own = [text for text, own in matches if label in (own, "nothing")]
    assert own == re.findall("«(.*?)»", marked, re.DOTALL)
