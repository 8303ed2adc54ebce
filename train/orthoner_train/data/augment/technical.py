"""Logs, mail headers and software documentation, whose capitals are mostly no names."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from time import gmtime, strftime

from orthoner._data.corpora.labelled import Span
from orthoner._text.tokens import tokenize
from orthoner_train.data.augment.edits import chained, named, word_labels
from orthoner_train.data.augment.names import NamePool
from orthoner_train.data.examples import Example
from orthoner_train.data.tags import UNKNOWN

_FILE = Path(__file__).with_suffix(".txt")
_LISTS = ("terms", "levels", "acronyms")
_TIMES = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%b %d %H:%M:%S", "%a, %d %b %Y %H:%M")
_LABELLED_SLOT = re.compile("<(text|time|PER|LOC|ORG)>")
_OWN_WORD_SHARE = 0.3


def as_technical(example: Example, names: NamePool, chance: Random) -> Example:
    """One or two such lines, of the sentence's plain words and English terms."""
    lists, templates = _read()
    labelled = zip(example.words, word_labels(example), strict=True)
    own = [w for w, label in labelled if label == "O" and w.islower() and len(w) > 3]

    def word() -> str:
        return chance.choice(own if own and chance.random() < _OWN_WORD_SHARE else lists["terms"])

    slots: dict[str, Callable[[], str]] = {
        "word": word,
        "Word": lambda: word().title(),
        "WORD": lambda: word().upper(),
        "Words": lambda: " ".join(word().title() for _ in range(chance.randint(1, 3))),
        "WordWord": lambda: "".join(word().title() for _ in range(chance.randint(2, 3))),
        "WORD_WORD": lambda: f"{word()}_{word()}".upper(),
        "level": lambda: chance.choice(lists["levels"]),
        "acronym": lambda: chance.choice(lists["acronyms"]),
        "n": lambda: str(chance.randrange(10 ** chance.randint(1, 4))),
    }

    def filled(slot: str) -> Example:
        if slot == "text":
            return example
        if slot == "time":
            time = tokenize(strftime(chance.choice(_TIMES), gmtime(chance.uniform(1e9, 2e9)))).words
            return Example(example.lang, time, [Span(0, len(time), UNKNOWN)])
        name = names.choose(example.lang, slot, chance) or names.in_latin(slot, chance)
        return named(example.lang, name, slot) if name else chained(example)

    parts: list[Example | list[str]] = []
    for template in chance.sample(templates, chance.choice([1, 1, 2])):
        for at, part in enumerate(_LABELLED_SLOT.split(template)):
            text = re.sub(r"<(\w+)>", lambda slot: slots[slot[1]](), part)
            parts.append(filled(part) if at % 2 else tokenize(text).words)
    return chained(example, *parts)


@cache
def _read() -> tuple[dict[str, list[str]], list[str]]:
    """The lists of words by their names, and the templates."""
    lines = [each for each in _FILE.read_text("utf-8").splitlines() if not each.startswith("# ")]
    lists = {name: line.split()[1:] for name, line in zip(_LISTS, lines, strict=False)}
    return lists, lines[len(_LISTS) :]
