"""Support tickets with their personal data marked, in the form that `evaluate` reads."""

import random
import tomllib
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.tickets.values import Values
from orthoner._annotators.pii import PII

PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
_LOOK_ALIKES = ("order", "order", "date", "version", "amount")
_UNNAMED_SHARE = 0.2
_OWN_DIGITS_SHARE = 0.4


def tickets(count: int, seed: int) -> Iterator[dict]:
    """Each has one to three items of personal data, and one to three look-alikes."""
    chance = random.Random(seed)
    values = Values(chance)
    for number, (lang, phrases) in enumerate(islice(cycle(PHRASES.items()), count)):
        kinds = [k for own in (PII, _LOOK_ALIKES) for k in chance.sample(own, chance.randint(1, 3))]
        chance.shuffle(kinds)
        zero = ord(phrases.get("zero", "0") if chance.random() < _OWN_DIGITS_SHARE else "0")
        text, entities = "", []
        for kind in kinds:
            value = getattr(values, kind.lower())(chance.choice(phrases["regions"]))
            if kind not in ("EMAIL", "IP"):
                value = value.translate({ord("0") + digit: zero + digit for digit in range(10)})
            phrase = chance.choice(phrases["any" if chance.random() < _UNNAMED_SHARE else kind])
            if kind in PII:
                start = len(text) + phrase.index("{}")
                entities.append({"start": start, "end": start + len(value), "label": kind})
            text += phrase.format(value) + chance.choice(" \n")
        yield {"id": number, "lang": lang, "text": text, "entities": entities}
