"""From the spans that a record holds to spans in code points, checked against the text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from orthoner._data.corpora.counting import COUNTINGS, NO_PLACE, Bounds, in_code_points, parts_of
from orthoner._data.corpora.json_spans import Mark, has_spans, marks_in, marks_of
from orthoner._data.corpora.labelled import Span
from orthoner._data.corpora.offset_check import OffsetCheck, cause_of_misfit
from orthoner._data.corpora.token_lists import placed_in, token_lists
from orthoner._messages.documents import Document
from orthoner._messages.joined_fields import field_starts

_MISPLACED = "a span is empty, or lies outside the text"
_UNCHANGED = "Check that the text was not cleaned or edited after labelling"


class SpanReader:
    """For one source's records, in order. Call `warnings` after the last."""

    def __init__(self, counting: str = "") -> None:
        """`counting` is the value of `--gold-offsets`."""
        parts_of(counting)
        self._counting, self._check = counting, OffsetCheck(counting)
        self._last_task: object = None

    def spans(
        self, record: Mapping[str, Any], document: Document, place: str, is_strict: bool = False
    ) -> list[Span] | None:
        """Sorted, over `document.text`. None if the record was set aside.

        Raises ValueError with the cause and the remedy.
        """
        marks = marks_of(record)
        if marks is None:
            return None
        if "token_offsets" in record:  # Made from tags, by a source or by `publish`.
            if is_strict and isinstance(record.get("strict_entities"), list):
                marks = marks_in(record["strict_entities"])
            return _apart([_trimmed(document.text, mark[:2], mark.label) for mark in marks])
        if not has_spans(record) and (lists := token_lists(record)):
            sentence = lists.sentence()
            return sentence.character_spans(placed_in(document.text, sentence.tokens))
        texts, starts = document.parts or {"": document.text}, field_starts(document)
        return _apart(
            [
                Span(start + starts.get(field, 0), end + starts.get(field, 0), label)
                for field, own in _by_field(marks, list(texts)).items()
                for start, end, label in self._located(texts[field], own, place)
            ]
        )

    def is_further_annotation(self, record: Mapping[str, Any]) -> bool:
        """Label Studio's flat exports repeat a task for each annotator. The first one counts."""
        task = record.get("id") if "annotation_id" in record else None
        is_repeat, self._last_task = task is not None and task == self._last_task, task
        return is_repeat

    def warnings(self) -> list[str]:
        """Raises SetupError if the offsets are probably wrong."""
        return self._check.warnings()

    def _located(self, text: str, marks: Sequence[Mark], place: str) -> list[Span]:
        written = [(mark.start, mark.end) for mark in marks]
        is_quoted = any(mark.quoted is not None for mark in marks)
        if is_quoted:
            found = self._as_quoted(text, marks)
        else:
            found = in_code_points(text, written, self._counting)
        try:
            spans = [_trimmed(text, at, mark.label) for at, mark in zip(found, marks, strict=True)]
        except ValueError as error:
            remedy = cause_of_misfit(text, written) or _UNCHANGED
            raise ValueError(f"{_MISPLACED}. {remedy}") from error
        if not is_quoted:
            self._check.add(text, written, place)
        return spans

    def _as_quoted(self, text: str, marks: Sequence[Mark]) -> list[Bounds]:
        """By the first counting under which all spans give the text that they quote.

        Else each takes the first that suits it, as several tools may have had a hand in one text.
        """
        first_fits: dict[int, Bounds] = {}
        for counting in (self._counting, *COUNTINGS):
            found = in_code_points(text, [(mark.start, mark.end) for mark in marks], counting)
            fits = {n: at for n, at in enumerate(found) if _gives(text, at, marks[n].quoted)}
            if len(fits) == len(marks):
                return found
            first_fits = fits | first_fits
        if len(first_fits) < len(marks):
            raise ValueError(
                f"a span's offsets do not give its text, however counted. {_UNCHANGED}"
            )
        return [first_fits[n] for n in range(len(marks))]


def _gives(text: str, bounds: Bounds, quoted: str | None) -> bool:
    if quoted is None or NO_PLACE in bounds:
        return quoted is None
    found = text[slice(*bounds)]
    # Label Studio writes a line break in a span as two characters.
    return found == quoted or found.split() == quoted.replace("\\n", " ").split()


def _by_field(marks: Sequence[Mark], fields: Sequence[str]) -> dict[str, list[Mark]]:
    grouped = defaultdict(list)
    for mark in marks:
        field = fields[0] if fields == [""] else mark.field or ("" if fields[1:] else fields[0])
        if field not in fields:
            raise ValueError(
                'with several text fields, give "entities" that each have a "field", such as '
                f'"{fields[0]}", which --text-field reads'
            )
        grouped[field].append(mark)
    return grouped


def _trimmed(text: str, bounds: Bounds, label: str) -> Span:
    start, end = bounds
    name = text[start:end]
    if not (0 <= start < end <= len(text) and name.strip()):
        raise ValueError(f"{_MISPLACED}. {_UNCHANGED}")
    # A double click selects the following space too.
    return Span(end - len(name.lstrip()), start + len(name.rstrip()), label)


def _apart(spans: list[Span]) -> list[Span]:
    spans.sort()
    if any(left.end > right.start for left, right in pairwise(spans)):
        raise ValueError("two spans overlap. Keep one of them")
    return spans
