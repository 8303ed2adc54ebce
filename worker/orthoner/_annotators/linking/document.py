"""The names of one document, and what the words between them say."""

import math
import re
from collections.abc import Sequence

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.linking.mentions import Link, Mention, without_particle
from orthoner._messages.results import Entity
from orthoner._text.plain import plain_text
from orthoner._text.words import word_set

_AMOUNTS = word_set("DATE TIME MONEY PERCENT")
_LONGEST_NAME = 200  # characters
_LONGEST_GAP = 4
_REST_OF_PLACE = re.compile(r" (?:[Ss]tate|[Pp]rovince|[Cc]ounty)\b(?! [A-Z])| \([^\W\d_]{3,20}\)")
# The model often leaves it out.
_ABBREVIATION = re.compile(r",? ([A-Z][a-z]{0,4}\.(?: ?[A-Z][a-z]{0,2}\.)?|(?<=, )[A-Z]{2,3}\b)")
_AMONG_COUNTIES = re.compile(r"(?:,? (?:and |or )?[A-Z][\w.]{1,20}){0,12} [Cc]ounties\b")
_BEFORE_PLACE = re.compile(r"(?i)\b(?:state|province|city|town) of $")
# "In German" and "speaks German" are of no country.
_BEFORE_LANGUAGE = re.compile(r"\b(?:into|speaks?|spoke|speaking|fluent in|learn\w*|auf) $")
_AFTER_LANGUAGE = re.compile(r"[- ](?:language|speak)")
_AFTER_DATELINE = re.compile(r"(?:, [A-Z][\w. ]{1,15})? ?(?:—|–|--|- )")
_LONGEST_CUE = 12


class DocumentMentions:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.mentions: dict[tuple[str | None, ...], Mention] = {}
        self.placed: list[tuple[Entity, Mention]] = []
        self.addresses: list[tuple[Mention, str]] = []  # Paris, Texas
        self.glosses: dict[Mention, Mention] = {}  # World Health Organization (WHO), both ways
        self._has_counties = False

    def add(self, text: str, entities: Sequence[Entity], is_marked_up: bool) -> None:
        """Those of one of its texts."""
        end, self._has_counties = -math.inf, "ounties" in text
        for entity in entities:
            name = entity["text"]
            if is_marked_up or not name.isalpha():
                plain = plain_text(name, "html") if is_marked_up else None
                name = " ".join((plain.text if plain else name).split()) or name
            if entity["origin"] == "rule" or entity["label"] in _AMOUNTS or name[_LONGEST_NAME:]:
                entity.setdefault("name", name)
                continue
            mention = self._mention_of(
                entity, name if name.isascii() else without_particle(name), text
            )
            if entity["start"] - end <= _LONGEST_GAP:
                left, before = self.placed[-1]
                self._note_neighbours(before, text[left["end"] : entity["start"]].strip(), mention)
            self.placed.append((entity, mention))
            end = entity["end"]

    def _mention_of(self, entity: Entity, name: str, text: str) -> Mention:
        kind, start, end = kind_of(entity["label"]), entity["start"], entity["end"]
        place_name = self._place_name(name, kind, text, start, end)
        key = (name, kind, place_name, entity.get("name"))
        if (mention := self.mentions.get(key)) is None:
            mention = self.mentions[key] = Mention(name, kind, len(self.mentions), _listed(entity))
            mention.place_name = place_name
        if entity["score"] > mention.score:
            mention.score = entity["score"]
        if kind == "LOC":
            if code := _ABBREVIATION.match(text, end):
                self.addresses.append((mention, code[1]))
        elif self.lang == "en" and (place_name != name or _is_used_as_place(text, start, end)):
            mention.is_used_as_place = True
        return mention

    def _place_name(self, name: str, kind: str, text: str, start: int, end: int) -> str:
        """What to look up among places, given the words beside the span."""
        if self._has_counties and kind != "ORG" and _is_county(text, start, end):
            return f"{name} County"
        if name.startswith(("D-", "R-")) and self.lang == "en":  # Senator Roe, D-Calif.
            return name[2:] or name
        if kind == "LOC":
            if rest := _REST_OF_PLACE.match(text, end):
                return name + rest[0]
            if text.endswith(" of ", 0, start):
                before = _BEFORE_PLACE.search(text, max(0, start - _LONGEST_CUE), start)
                return before[0] + name if before else name
        return "" if kind in ("MISC", "NORP") and _is_language(text, start, end) else name

    def _note_neighbours(self, first: Mention, gap: str, second: Mention) -> None:
        if gap in (",", "،", "(") and first.label == second.label == "LOC":
            self.addresses.append((first, second.place_name))
        if gap in ("(", "（"):
            self.glosses |= {first: second, second: first}


def _is_county(text: str, start: int, end: int) -> bool:
    """As in "Jackson and Madison counties", but not in "Indiana counties"."""
    rest = _AMONG_COUNTIES.match(text, end)
    return rest is not None and (" and " in rest[0] or text.endswith(" and ", 0, start))


def _is_used_as_place(text: str, start: int, end: int) -> bool:
    if text.endswith((" in ", " near ", ", of "), 0, start):
        return not text.startswith(("'s", "’s"), end)
    return text[start:end].isupper() and bool(_AFTER_DATELINE.match(text, end))


def _is_language(text: str, start: int, end: int) -> bool:
    if _AFTER_LANGUAGE.match(text, end) or _BEFORE_LANGUAGE.search(
        text, max(0, start - _LONGEST_CUE), start
    ):
        return True
    return text.endswith(" in ", 0, start) and text[end : end + 1] in ".,;)"


def _listed(entity: Entity) -> Link | None:
    if "name" not in entity:
        return None
    return {"name": entity["name"]} | ({"id": entity["id"]} if "id" in entity else {})
