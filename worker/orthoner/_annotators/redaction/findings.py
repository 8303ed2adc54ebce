"""What was found in one document: the same values elsewhere in it, and which of them are one."""

from collections.abc import Iterator, Sequence

from orthoner._annotators.pii.scanner import Scanner
from orthoner._annotators.redaction.cuts import Finding
from orthoner._annotators.redaction.inflected import InflectedMentions
from orthoner._annotators.redaction.mentions import PEOPLE, Mentions
from orthoner._annotators.redaction.skeleton import Skeleton, words_in
from orthoner._messages.results import Entity


class Findings:
    """Add them all before asking anything."""

    def __init__(self, lang: str, scanner: Scanner | None) -> None:
        self._lang, self._scanner = lang, scanner
        self._mentions, self._inflected = Mentions(), InflectedMentions(lang)
        self._full_names: dict[str, str] = {}  # by each word. Empty where two names share it.
        self._link_ids: set[str] = set()

    def add(self, entity: Entity, name: str, is_doubtful: bool = False) -> Finding:
        """`name` is how the entity reads without markup and escapes."""
        label, skeleton = entity["label"], Skeleton(name)
        is_scanned = self._scanner and label in self._scanner.labels
        forms = self._scanner.forms(label, name, self._lang) if self._scanner and is_scanned else []
        finding = Finding(entity, forms[0] if forms else _identity(entity, skeleton))
        for each in (skeleton, *map(Skeleton, forms)):
            self._mentions.add(each, finding, is_doubtful)
        if entity["origin"] == "list" and "name" in entity:
            self._mentions.add(Skeleton(entity["name"]), finding)
        if label in PEOPLE or name.isalpha():
            self._inflected.add(name, finding)
        if "id" in entity:
            self._link_ids.add(entity["id"])
        words = words_in(skeleton.folded) if label in PEOPLE and not is_doubtful else []
        for word in words if words[1:] else ():
            if self._full_names.setdefault(word, finding.identity) != finding.identity:
                self._full_names[word] = ""
        return finding

    def mentions_in(self, text: str) -> Iterator[tuple[int, int, Finding]]:
        """The start and end of each, in any order. They may overlap."""
        for kind in (self._mentions, self._inflected):
            yield from kind.find(text, bytearray(len(text)))

    def identity_of(self, finding: Finding) -> str:
        """A name's word has that of the full name."""
        return self._full_names.get(finding.identity) or finding.identity

    def revealing(self, entities: Sequence[Entity]) -> list[Entity]:
        """Those that are linked to a finding, or to something that has one in its name."""
        links = [(each.get("name"), each.get("id"), each) for each in entities]
        strings = {s for name, own, e in links for s in (name, own) if s and s != e["text"]}
        bad = self._link_ids.union(each for each in strings if any(self.mentions_in(each)))
        return [each for name, own, each in links if name in bad or own in bad]


def _identity(entity: Entity, skeleton: Skeleton) -> str:
    """What linking knows, or else the letters of the name."""
    name = skeleton.text
    known = entity.get("name", name)
    return entity.get("id") or (skeleton if known == name else Skeleton(known)).letters or name
