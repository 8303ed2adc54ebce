"""Joins the rows of an institution's names in several languages, such as Senate and Γερουσία."""

import math
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.linking.mentions import identity
from orthoner._annotators.linking.spelling import (
    spelling_of,
    uninflected_spellings,
    without_accents,
)
from orthoner._base.arrays import Ints
from orthoner._base.settings import listed
from orthoner._ops.top.counts import Form

_LEAST_LIKENESS = 0.5  # the cosine between the people of two rows' documents


def with_translations_joined(
    forms: Sequence[Form], rows: Ints, entry_documents: Ints, entry_forms: Ints
) -> Ints:
    """`rows` has each form's row. The entries say which document has which form."""
    is_person = np.array([kind_of(each.label) == "PER" for each in forms], bool)[entry_forms]
    entry_rows, joined = rows[entry_forms], np.arange(len(forms))
    person_documents, people = entry_documents[is_person], entry_rows[is_person]
    for own in _rows_by_institution(forms, rows.tolist()):
        documents = {row: np.unique(entry_documents[entry_rows == row]) for row in own}
        leaders: dict[int, Counter[int]] = {}
        for row in sorted(own, key=lambda each: -len(documents[each])):
            around = Counter(people[np.isin(person_documents, documents[row])].tolist())
            alike = (each for each in leaders if _cosine(around, leaders[each]) >= _LEAST_LIKENESS)
            joined[row] = next(alike, row)
            leaders.setdefault(int(joined[row]), Counter()).update(around)
    return joined[rows]


def _rows_by_institution(forms: Sequence[Form], rows: Sequence[int]) -> list[list[int]]:
    text = files(__package__).joinpath("institutions.toml").read_text("utf-8")
    numbered = enumerate(tomllib.loads(text)["names"])
    names = {identity(name, "ORG"): at for at, own in numbered for name in listed(own)}
    numbers = {spelling_of(words): number for words, number in names.items()}
    known = {without_accents(word) for words in names for word in words}
    linked = {row for form, row in zip(forms, rows, strict=True) if form.id}
    by_row: dict[int, int] = {}
    for form, row in zip(forms, rows, strict=True):
        if row not in linked and kind_of(form.label) in ("ORG", "LOC", "MISC", "NORP"):
            words = identity(form.name, "ORG")
            bases = uninflected_spellings(words, form.lang, known.__contains__)
            for spelling in filter(numbers.__contains__, (spelling_of(words), *bases)):
                by_row.setdefault(row, numbers[spelling])
    found = defaultdict(list)
    for row, number in by_row.items():
        found[number].append(row)
    return [own for own in found.values() if len(own) > 1]


def _cosine(one: Counter[int], other: Counter[int]) -> float:
    sizes = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[key] for key, count in one.items()) / sizes if sizes else 0
