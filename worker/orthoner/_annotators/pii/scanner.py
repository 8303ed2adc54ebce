"""The annotator that finds personal data.

It works in three steps, as scanners do. `normalise` undoes escapes and quoting and keeps the way
back to the offsets. The rows of `kinds` then match candidates in linear time, in all texts of a
batch at once. Last, each row's validator weighs a candidate's checksum and its `cues`.
"""

import ipaddress
import re
from collections.abc import Iterable, Sequence

from orthoner._annotators.annotator import place_in_original
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.pii import PII
from orthoner._annotators.pii.kinds import KINDS, Kind
from orthoner._annotators.pii.members import Member, cells_in, member_named
from orthoner._annotators.pii.normalise import normalised
from orthoner._annotators.pii.phones import dialled_forms
from orthoner._annotators.pii.plans import checked_regions, regions_of
from orthoner._annotators.pii.scan_text import ScanText, without
from orthoner._annotators.pii.wraps import glued, unwrapped
from orthoner._annotators.rule_finder import Match
from orthoner._messages.results import Entity, Result

_IN_WORD = re.compile(r"\w")


class Scanner:
    def __init__(self, labels: Sequence[str] = PII, regions: Sequence[str] = ()) -> None:
        """National numbers are those of `regions`, or else of the language's countries."""
        self.labels = tuple(labels)
        self._regions = checked_regions(regions)
        # A part of an account or an address must not pass for a phone number or a card.
        wanted = {*labels, *PII} if {"PHONE", "CARD"} & {*labels} else {*labels}
        self._kinds = [kind for kind in KINDS if kind.label in wanted]

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        every = self.scan(batch.plain_texts, [result["lang"] for result in results], batch.cues)
        for index, (text, matches) in enumerate(zip(batch.plain_texts, every, strict=True)):
            if matches:
                found = [
                    Entity(text=text[a:b], label=label, start=a, end=b, score=1.0, origin="rule")
                    for a, b, label in matches
                ]
                place_in_original(batch, index, found)
                results[index]["entities"] += found

    def scan(
        self, texts: Sequence[str], langs: Sequence[str], members: Sequence[str] = ()
    ) -> list[list[Match]]:
        """Each text's matches, in order and apart. `members` names the member that holds each."""
        named = list(map(member_named, members)) or [Member()] * len(texts)
        readings = list(map(normalised, texts))
        headed = [own.heading + each.text for own, each in zip(named, readings, strict=True)]
        regions = [self._regions or regions_of(lang) for lang in langs]
        every = self._in_all_readings(headed, regions)
        for index, (member, reading) in enumerate(zip(named, readings, strict=True)):
            if every[index] or member.label:
                matches = self._in_member(member, reading.text, every[index])
                every[index] = _merged(
                    (*reading.original_span(start, end), label)
                    for start, end, label in matches
                    if label in self.labels
                )
        return every

    def is_cue(self, member: str) -> bool:
        """Whether this name of a member marks its whole value as one of the labels."""
        return member_named(member).label in self.labels

    def forms(self, label: str, written: str, lang: str) -> list[str]:
        """The canonical form of a value, and then its other spellings.

        Users store pseudonyms of the first, so a change to it breaks their joins.
        """
        text = normalised(written).text.replace("\n", "")
        if label == "PHONE" and (dialled := dialled_forms(text, self._regions or regions_of(lang))):
            return dialled
        if label == "EMAIL":
            return [text.lower()]
        if label == "IP":
            return [_canonical_ip(text)]
        if label == "SECRET":
            return [text]
        if label == "CARD":
            text = text.removesuffix(".0")
        return ["".join(filter(str.isalnum, text.lower())) or text]

    def _in_all_readings(
        self, texts: Sequence[str], regions: Sequence[Sequence[str]]
    ) -> list[list[Match]]:
        every = _matches(ScanText(texts, regions), self._kinds)
        with_lines = [index for index, text in enumerate(texts) if "\n" in text]
        evident = [kind for kind in self._kinds if kind.is_evident]
        for read, kinds in ((unwrapped, self._kinds), (glued, evident)):
            others = {at: other for at in with_lines if (other := read(texts[at], every[at]))}
            if not others:
                continue
            scan = ScanText(
                [other.reading.text for other in others.values()], [regions[at] for at in others]
            )
            pairs = zip(scan.starts, others.values(), strict=False)
            scan.wraps = [start + wrap for start, other in pairs for wrap in other.wraps]
            for (at, other), more in zip(others.items(), _matches(scan, kinds), strict=True):
                placed = [(*other.reading.original_span(a, b), label) for a, b, label in more]
                every[at] = _with_additions(texts[at], every[at], placed)
        for at in with_lines:
            if cells := [each for each in cells_in(texts[at]) if each[2] in self.labels]:
                every[at] = _with_additions(texts[at], every[at], cells)
        return every

    def _in_member(self, member: Member, text: str, matches: list[Match]) -> list[Match]:
        """`matches` count from the member's heading, and the result from its value."""
        shift = len(member.heading)
        own = [(max(a - shift, 0), b - shift, label) for a, b, label in matches if b > shift]
        value = text.strip()
        if not (member.label in self.labels and value and member.fits(value)):
            return own
        # An `address` may hold an e-mail address, which keeps its label.
        is_found = len(own) == 1 and own[0][1] - own[0][0] == len(value)
        if is_found and own[0][2] in self.labels and own[0][2] in PII and member.label != "SECRET":
            return own
        start = text.index(value)
        return [(start, start + len(value), member.label)]


def _matches(scan: ScanText, kinds: Iterable[Kind]) -> list[list[Match]]:
    """For each text of the scan, in order and apart."""
    found: list[Match] = []
    for kind in kinds:
        if own := _merged(kind.matches(scan)):
            scan.take(match[:2] for match in own)
            found += own
    every: list[list[Match]] = [[] for _ in scan.starts[1:]]
    for start, end, label in sorted(found):
        index = scan.index_at(start)
        every[index].append((start - scan.starts[index], end - scan.starts[index], label))
    return every


def _with_additions(text: str, matches: list[Match], more: list[Match]) -> list[Match]:
    """`matches`, and those of `more` that hold a letter or a digit which the former leave."""
    if not (matches and more):
        return matches or more
    left = without(text, (match[:2] for match in matches))
    return _merged([*matches, *(each for each in more if _IN_WORD.search(left, *each[:2]))])


def _merged(matches: Iterable[Match]) -> list[Match]:
    """In order and apart. Those that overlap become one, with the label of the longer."""
    merged: list[Match] = []
    for start, end, label in sorted(matches):
        if merged and start < merged[-1][1]:
            first, last, earlier = merged[-1]
            merged[-1] = first, max(last, end), label if end - start > last - first else earlier
        else:
            merged.append((start, end, label))
    return merged


def _canonical_ip(text: str) -> str:
    try:
        return ipaddress.IPv6Address(text).exploded
    except ValueError:
        return text.replace(".", " ")
