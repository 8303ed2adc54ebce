"""`--link`."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.linking.choice import chosen_places
from orthoner._annotators.linking.gazetteer import Gazetteer
from orthoner._annotators.linking.geonames import Place
from orthoner._annotators.linking.joining import join
from orthoner._annotators.linking.mentions import Link, Mention, without_particle
from orthoner._annotators.linking.spelling import CACHED_NAMES
from orthoner._messages.results import Entity, Result
from orthoner._text.plain import plain_text
from orthoner._text.words import word_set

# Other models and users' lists have other words for a label.
_KINDS = {
    **dict.fromkeys(word_set("LOC LOCATION GPE PLACE CITY COUNTRY"), "LOC"),
    **dict.fromkeys(word_set("PER PERS PERSON"), "PER"),
    **dict.fromkeys(word_set("ORG ORGANIZATION ORGANISATION COMPANY"), "ORG"),
}
_AMOUNTS = word_set("DATE TIME MONEY PERCENT")
_LONGEST_NAME = 200  # characters
_LONGEST_GAP = 4


class Linker:
    """Needs entities that are sorted and apart. A `name` or `id` from a user's list stays."""

    labels = ()

    def __init__(self) -> None:
        self._gazetteer = Gazetteer()

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        for result in results:
            result.setdefault("lists", {})["places"] = self._gazetteer.version
        for indices in batch.documents:
            found, lang = _Mentions(), results[indices[0]]["lang"]
            for index in indices:
                found.add(batch.texts[index], results[index]["entities"], index in batch.marked_up)
            mentions = list(found.distinct.values())
            if places := [each for each in mentions if each.label == "LOC" and not each.link]:
                self._link_places(places, found.addresses, lang)
            if len(mentions) > 1:
                join(mentions, found.glosses, lang)
            for entity, mention in found.placed:
                entity["name"] = mention.text
                if mention.link:
                    entity.update(cast(Entity, mention.link))

    def _link_places(self, places: Sequence[Mention], addresses: dict[str, str], lang: str) -> None:
        chosen = chosen_places(self._gazetteer, [each.text for each in places], addresses, lang)
        for mention in places:
            if place := chosen.get(mention.text):
                mention.link = _link_to(place)


class _Mentions:
    """Those of one document."""

    def __init__(self) -> None:
        self.distinct: dict[tuple[str, str, str | None], Mention] = {}
        self.placed: list[tuple[Entity, Mention]] = []
        self.addresses: dict[str, str] = {}  # Paris, Texas
        self.glosses: dict[Mention, Mention] = {}  # World Health Organization (WHO), both ways

    def add(self, text: str, entities: Sequence[Entity], is_marked_up: bool) -> None:
        end = -math.inf
        for entity in entities:
            plain = plain_text(entity["text"], "html") if is_marked_up else None
            name = " ".join((plain.text if plain else entity["text"]).split()) or entity["text"]
            label = entity["label"]
            if entity["origin"] == "rule" or label in _AMOUNTS or len(name) > _LONGEST_NAME:
                entity.setdefault("name", name)
                continue
            name = without_particle(name)
            key = (name, _KINDS.get(label.upper(), label), entity.get("name"))
            if (mention := self.distinct.get(key)) is None:
                link = _listed(entity) if key[2] else None
                mention = self.distinct[key] = Mention(name, key[1], len(self.distinct), link)
            if entity["start"] - end <= _LONGEST_GAP:
                left, before = self.placed[-1]
                self._note_neighbours(before, text[left["end"] : entity["start"]].strip(), mention)
            self.placed.append((entity, mention))
            end = entity["end"]

    def _note_neighbours(self, first: Mention, gap: str, second: Mention) -> None:
        if gap in (",", "،", "(") and first.label == second.label == "LOC":
            self.addresses[first.text] = second.text
        if gap in ("(", "（"):
            self.glosses |= {first: second, second: first}


def _listed(entity: Entity) -> Link:
    return {"name": entity["name"]} | ({"id": entity["id"]} if "id" in entity else {})


@lru_cache(CACHED_NAMES)
def _link_to(place: Place) -> Link:
    link: dict[str, str | float] = {"name": place.name, "id": f"geonames:{place.geoname}"}
    if place.country:
        link["country"] = place.country
    if not math.isnan(place.latitude):
        link |= {"latitude": place.latitude, "longitude": place.longitude}
    return link
