"""What was found in one document, and where else in it the same names and values stand."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from orthoner._annotators.redaction.chances import LIKELY, SURE, VERY_SURE
from orthoner._annotators.redaction.cuts import Finding
from orthoner._annotators.redaction.inflected import InflectedMentions
from orthoner._annotators.redaction.mentions import Mentions
from orthoner._annotators.redaction.skeleton import Skeleton
from orthoner._annotators.redaction.words import (
    EVERYDAY_NAMES,
    OFFICES_AND_TITLES,
    PARTICLES,
    SUFFIXES,
    is_common,
)
from orthoner._messages.results import Entity
from orthoner._text.characters import HAN

_EAST_ASIAN_NAME = re.compile(f"[{HAN}\uac00-\ud7a3]{{3,4}}")
_WORD = re.compile(r"\S+")
_NO_PARTS = OFFICES_AND_TITLES | PARTICLES | SUFFIXES
_AUXILIARIES = ("will", "may", "can")
_MOST_PARTS = 8


class Findings:
    """Add them all before asking anything."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._values: dict[tuple[str, bool], Finding] = {}  # by a spelling, and if it is strict
        self._names: dict[str, tuple[Finding, float]] = {}  # with the best chance of each
        self._link_ids: set[str] = set()

    def add_value(
        self, finding: Finding, spellings: Sequence[str], is_strict: bool = False
    ) -> None:
        """Anything but a person's name. A strict one counts only as it is spelled here."""
        self._add_link(finding)
        for spelling in spellings:
            if not (is_strict and is_common(spelling, self._lang)):
                self._values.setdefault((spelling, is_strict), finding)

    def add_name(self, finding: Finding, chance: float) -> None:
        """A doubtful name may be any word, so it spreads only as it is written, or not at all."""
        self._add_link(finding)
        if chance >= LIKELY and chance > self._names.get(finding.name, (None, 0))[1]:
            self._names[finding.name] = finding, chance

    def mentions_in(self, text: str) -> Iterator[tuple[int, int, Finding]]:
        """The start and end of each, in any order. They may overlap."""
        if not (self._values or self._names):
            return
        mentions, inflected = Mentions(text, self._lang), InflectedMentions(text, self._lang)
        for (spelling, is_strict), finding in self._values.items():
            mentions.add(Skeleton(spelling), finding, is_strict)
            if spelling.isalpha() and not is_strict:
                inflected.add(spelling, finding)
        for finding, chance in self._names.values():
            # Most names do not recur, and this is far quicker than taking them apart.
            if mentions.may_hold(finding.name) or inflected.may_hold(finding.name):
                self._add_forms(finding, chance, mentions, inflected)
        yield from mentions.find()
        yield from inflected.find()

    def revealing(self, entities: Sequence[Entity]) -> list[Entity]:
        """Those that are linked to a finding, or to something that has one in its name."""
        links = [(each.get("name"), each.get("id"), each) for each in entities]
        strings = list({s for name, own, e in links for s in (name, own) if s and s != e["text"]})
        ends = list(accumulate(len(each) + 1 for each in strings))
        spans = [each[:2] for each in self.mentions_in("\n".join(strings))]
        places = ((bisect_right(ends, start), end) for start, end in spans)
        bad = self._link_ids.union(strings[at] for at, end in places if end < ends[at])
        return [each for name, own, each in links if name in bad or own in bad]

    def _add_forms(
        self, finding: Finding, chance: float, mentions: Mentions, inflected: InflectedMentions
    ) -> None:
        name = Skeleton(finding.name)
        parts = [Skeleton(each) for each in _parts(name)[:_MOST_PARTS]]
        if len(parts) > 1:
            mentions.add(name, finding, chance < SURE)
        for part in parts:
            if _is_telling(part.text, self._lang, chance, is_alone=len(parts) == 1):
                is_strict = chance < SURE or len(part.letters) == 2
                others = [each.letters for each in parts if each is not part and not is_strict]
                mentions.add(_as_name(part, self._lang), finding, is_strict, others)
                if not is_strict:
                    inflected.add(part.text, finding)

    def _add_link(self, finding: Finding) -> None:
        entity = finding.entity
        if entity["origin"] == "list" and "name" in entity:
            self._values.setdefault((entity["name"], False), finding)
        if "id" in entity:
            self._link_ids.add(entity["id"])


def _parts(name: Skeleton) -> list[str]:
    """Given names and surnames, without initials, titles or the `de` of Ana de Sá."""
    text = name.text
    if _EAST_ASIAN_NAME.fullmatch(text):
        return [text[:2], text[-2:]]
    if not text.isascii() and all(len(each) == 1 for each in name.folded.split()):
        return [text]
    words = [text[slice(*word.span())] for word in _WORD.finditer(name.folded)]
    words = [each for each in words if len(each) > 1 and each.lower() not in _NO_PARTS]
    return [each for each in words if not each.islower()] or words


def _as_name(part: Skeleton, lang: str) -> Skeleton:
    """A common word is that person only with a capital. In a chat, `crystal` is so without one."""
    is_everyday = part.text in EVERYDAY_NAMES and part.text not in _AUXILIARIES
    if part.text.islower() and is_common(part.text, lang) and not is_everyday:
        return Skeleton(part.text.capitalize())
    return part


def _is_telling(word: str, lang: str, chance: float, is_alone: bool) -> bool:
    """Whether the same word elsewhere is likely to be that person."""
    if not is_common(word, lang):
        return True
    is_trusted = chance >= VERY_SURE or word.lower() in EVERYDAY_NAMES or not is_alone
    return chance >= SURE and is_trusted
