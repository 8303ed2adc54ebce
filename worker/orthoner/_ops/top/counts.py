"""How often each document has each form of a name, kept until all forms are known."""

from array import array
from collections import Counter
from typing import NamedTuple

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._ops.top.reading import Counted

SAMPLES = 3  # documents for each row


class Form(NamedTuple):
    """`text` is as a document wrote it, and `name` as `--link` gave it, or else the same."""

    text: str
    name: str
    label: str
    id: str | None
    lang: str


class Counts:
    def __init__(self) -> None:
        self.is_linked = False
        self.forms: dict[Form, int] = {}  # with their numbers
        self.samples: list[list[str | int]] = []  # for each form, ids of its first documents
        self.groups: dict[str, int] = {}
        self._entries = [array("I") for _ in range(3)]
        self._groups, self._times = array("I"), array("d")  # of each document

    def add(self, result: Counted) -> None:
        own: Counter[int] = Counter()
        for each in result.entities:
            self.is_linked |= each.name is not None
            text = " ".join(each.text.split())
            form = Form(text, each.name or text, each.label, each.id, result.lang)
            own[self.forms.setdefault(form, len(self.forms))] += 1
        documents, forms, mentions = self._entries
        documents.extend([len(self._groups)] * len(own))
        forms.extend(own)
        mentions.extend(own.values())
        self.samples += ([] for _ in range(len(self.forms) - len(self.samples)))
        for number in own:
            if len(self.samples[number]) < SAMPLES and result.id is not None:
                self.samples[number].append(result.id)
        self._groups.append(self.groups.setdefault(result.group, len(self.groups)))
        self._times.append(result.seconds)

    def entries(self) -> list[Ints]:
        """A document's number, a form's number, and how often the one has the other."""
        return [np.asarray(each) for each in self._entries]

    def of_documents(self) -> tuple[Ints, np.ndarray]:
        """Each document's group, and its time in seconds or NaN."""
        return np.asarray(self._groups), np.asarray(self._times)
