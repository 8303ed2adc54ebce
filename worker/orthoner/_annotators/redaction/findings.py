"""What was found in one document, and where else in it the same names and values stand."""

import re
from collections.abc import Iterator, Sequence

from orthoner._annotators.name_words import TITLES as OFFICES
from orthoner._annotators.redaction.cuts import Finding
from orthoner._annotators.redaction.inflected import InflectedMentions
from orthoner._annotators.redaction.mentions import Mentions
from orthoner._annotators.redaction.names import LIKELY, SURE, VERY_SURE
from orthoner._annotators.redaction.skeleton import Skeleton
from orthoner._annotators.redaction.words import (
    EVERYDAY_NAMES,
    NO_NAMES,
    PARTICLES,
    SUFFIXES,
    TITLES,
    is_common,
)
from orthoner._messages.results import Entity
from orthoner._text.characters import HAN

_EAST_ASIAN_NAME = re.compile(f"[{HAN}\uac00-\ud7a3]{{3,4}}")
_WORD = re.compile(r"\S+")
_NO_PARTS = TITLES | OFFICES | PARTICLES | SUFFIXES | NO_NAMES
_AUXILIARIES = ("will", "may", "can")
_MOST_PARTS = 8


class Findings:
    """Add them all before asking anything."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._mentions, self._inflected = Mentions(lang), InflectedMentions(lang)
        self._link_ids: set[str] = set()
        self._added: set[tuple[str, bool, bool]] = set()

    def add_value(
        self, finding: Finding, spellings: Sequence[str], is_strict: bool = False
    ) -> None:
        """Anything but a person's name. A strict one counts only as it is spelled here."""
        self._add_link(finding)
        for spelling in spellings:
            if not (is_strict and is_common(spelling, self._lang)):
                self._mentions.add(Skeleton(spelling), finding, is_strict)
        if finding.name.isalpha() and not is_strict:
            self._inflected.add(finding.name, finding)

    def add_name(self, finding: Finding, chance: float) -> None:
        """A doubtful name may be any word, so it spreads only as it is written, or not at all."""
        self._add_link(finding)
        key = (finding.name, chance >= SURE, chance >= VERY_SURE)
        if chance < LIKELY or key in self._added:
            return
        self._added.add(key)
        name = Skeleton(finding.name)
        parts = [Skeleton(each) for each in _parts(name)][:_MOST_PARTS]
        if len(parts) > 1:
            self._mentions.add(name, finding, chance < SURE)
        for part in parts:
            if _is_telling(part.text, self._lang, chance, is_alone=len(parts) == 1):
                is_strict = chance < SURE or len(part.letters) == 2
                others = [each.letters for each in parts if each is not part and not is_strict]
                self._mentions.add(_as_name(part, self._lang), finding, is_strict, others)
                if not is_strict:
                    self._inflected.add(part.text, finding)

    def mentions_in(self, text: str, known: bytearray) -> Iterator[tuple[int, int, Finding]]:
        """The start and end of each that is not `known`, in any order. They may overlap."""
        yield from self._mentions.find(text, known)
        yield from self._inflected.find(text, known)

    def revealing(self, entities: Sequence[Entity]) -> list[Entity]:
        """Those that are linked to a finding, or to something that has one in its name."""
        links = [(each.get("name"), each.get("id"), each) for each in entities]
        strings = {s for name, own, e in links for s in (name, own) if s and s != e["text"]}
        bad = self._link_ids.union(
            s for s in strings if any(self.mentions_in(s, bytearray(len(s))))
        )
        return [each for name, own, each in links if name in bad or own in bad]

    def _add_link(self, finding: Finding) -> None:
        entity = finding.entity
        if entity["origin"] == "list" and "name" in entity:
            self._mentions.add(Skeleton(entity["name"]), finding)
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
