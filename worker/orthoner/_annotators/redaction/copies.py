"""Redacts what a result carries beside its texts: the id, copied fields, or the whole record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from orthoner._annotators.redaction.walk import Paths, Walk
from orthoner._base.errors import DocumentError
from orthoner._messages.documents import MAX_TEXT_CHARACTERS, Document, as_copied
from orthoner._messages.records import Passage, Role, Struct

MAX_PASSAGES = 100_000


@dataclass(frozen=True)
class Copies:
    """`is_cue` says if a member's name marks its value as personal data."""

    paths: Paths = field(default_factory=Paths)
    id_field: str = "id"
    is_cue: Callable[[str], bool] = lambda member: False
    is_keyed: bool = False

    def passages(self, document: Document) -> list[Passage]:
        """The distinct ones. Raises DocumentError past a limit."""
        found: dict[Passage, str] = {}
        self._walked(document, lambda each: found.setdefault(each, each.text), self.is_cue)
        if len(found) > MAX_PASSAGES or sum(map(len, found.values())) > MAX_TEXT_CHARACTERS:
            detail = (
                f"What is to be redacted has over {MAX_PASSAGES:,} different values or "
                f"{MAX_TEXT_CHARACTERS:,} characters. Split the record, or use --keep-fields."
            )
            raise DocumentError("input_too_large", detail)
        return list(found)

    def cleaned(self, document: Document, redacted: Mapping[Passage, str]) -> dict[str, Any]:
        """The members of the result that hold copies. `redacted` has each of the passages."""
        # What was not listed stays, so no member's name need be weighed again.
        return self._walked(document, lambda each: redacted.get(each, each.text), lambda _: True)

    def _walked(
        self, document: Document, visit: Callable[[Passage], str], is_cue: Callable[[str], bool]
    ) -> dict[str, Any]:
        walk, copied = Walk(visit, is_cue, keeps_types=False), document.copied
        id_paths = self.paths.at(self.id_field)
        if id_paths.action == "read":
            id_paths = self.paths.at("id")
        members = {"id": walk.over(document.id, id_paths, "id", "key")}
        if "fields" in copied:
            fields = Struct(document.typed_fields or copied["fields"])
            if (cleaned := walk.over(fields, self.paths)) is not fields:
                members |= as_copied(cleaned)
        if "record" in copied:
            walk = Walk(visit, is_cue, is_keyed=self.is_keyed)
            role: Role = "text" if isinstance(copied["record"], str) else "value"
            members["record"] = walk.over(copied["record"], self.paths, role=role)
        return members
