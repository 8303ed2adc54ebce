"""One document's redacted entities, and any text or value without them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from orthoner._annotators.pii.phones import dialled_forms, regions_of
from orthoner._annotators.redaction.cuts import Cut, Secret, covered, joined
from orthoner._annotators.redaction.escapes import readings_of
from orthoner._annotators.redaction.inflected import InflectedMentions
from orthoner._annotators.redaction.mentions import PEOPLE, Mentions
from orthoner._annotators.redaction.replacements import Replacement
from orthoner._annotators.redaction.skeleton import Skeleton, words_in
from orthoner._messages.json_values import json_bytes
from orthoner._messages.results import Entity


class Secrets:
    """Add them all before asking anything."""

    def __init__(self, replacement: Replacement, lang: str, phone_regions: Sequence[str]) -> None:
        self._replacement = replacement
        self._phone_regions = phone_regions or regions_of(lang)
        self._mentions, self._inflected = Mentions(), InflectedMentions(lang)
        self._found: dict[str, list[Cut]] = defaultdict(list)  # by the text that they are in
        self._full_names: dict[str, str] = {}  # by each word. Empty where two names share it.
        self._link_ids: set[str] = set()

    def add(self, text: str, entity: Entity, name: str, is_doubtful: bool = False) -> None:
        """`entity` is in `text`, and `name` is how it reads without markup."""
        label, skeleton = entity["label"], Skeleton(name)
        dialled = dialled_forms(name, self._phone_regions) if label == "PHONE" else []
        secret = Secret(entity, dialled[0] if dialled else _identity(entity, skeleton))
        self._found[text].append(Cut(entity["start"], entity["end"], secret))
        for each in (skeleton, *map(Skeleton, dialled)):
            self._mentions.add(each, secret, is_doubtful)
        if entity["origin"] == "list" and "name" in entity:
            self._mentions.add(Skeleton(entity["name"]), secret)
        if label in PEOPLE or name.isalpha():
            self._inflected.add(name, secret)
        if "id" in entity:
            self._link_ids.add(entity["id"])
        words = words_in(skeleton.folded) if label in PEOPLE and not is_doubtful else []
        for word in words if words[1:] else ():
            if self._full_names.setdefault(word, secret.identity) != secret.identity:
                self._full_names[word] = ""

    def cuts_in(self, text: str) -> list[Cut]:
        """Sorted and apart."""
        if not self._found:
            return []
        cuts = list(self._found.get(text, ()))
        known = covered((cut[:2] for cut in cuts), len(text))
        for reading in readings_of(text):
            for kind in (self._mentions, self._inflected):
                for start, end, secret in kind.find(reading.text, known):
                    cuts.append(Cut(*reading.original_span(start, end), secret))
            known = bytearray(len(text))  # Other readings have other offsets.
        return joined(cuts)

    def replaced(self, text: str, cuts: Sequence[Cut]) -> tuple[str, list[str]]:
        """The text without the cuts, and what stands for each."""
        parts: list[str] = []
        done = 0
        for start, end, (entity, identity) in cuts:
            fullest = self._full_names.get(identity) or identity
            parts += (
                text[done:start],
                self._replacement(text[start:end], entity["label"], fullest),
            )
            done = end
        return "".join(parts) + text[done:], parts[1::2]

    def scrubbed(self, value: Any) -> Any:
        """A copy of any JSON value. A number that has to go becomes a string."""
        if isinstance(value, dict):
            return {self.scrubbed(key): self.scrubbed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.scrubbed, value))
        if value is None or isinstance(value, bool) or not self._found:
            return value
        text = value if isinstance(value, str) else json_bytes(value).decode()
        return self.replaced(text, cuts)[0] if (cuts := self.cuts_in(text)) else value

    def revealing(self, entities: Sequence[Entity]) -> list[Entity]:
        """Those that are linked to a secret, or to something that has one in its name."""
        links = [(each.get("name"), each.get("id"), each) for each in entities]
        strings = {s for name, own, e in links for s in (name, own) if s and s != e["text"]}
        # One search mostly clears them all. Markup could reach from one into the next.
        together = "   ".join(strings)
        is_clear = not strings or ("<" not in together and not self.cuts_in(together))
        bad = self._link_ids.union(() if is_clear else filter(self.cuts_in, strings))
        return [each for name, own, each in links if name in bad or own in bad]


def _identity(entity: Entity, skeleton: Skeleton) -> str:
    """What linking knows, or else the letters of the name."""
    name = skeleton.text
    if entity["label"] == "EMAIL":
        return name.lower()
    if entity["label"] == "IP":  # 1.11.1.1 is not 11.1.1.1.
        return " ".join(words_in(skeleton.folded))
    known = entity.get("name", name)
    return entity.get("id") or (skeleton if known == name else Skeleton(known)).letters or name
