"""Whether the model agrees that a listed name is a name where it stands."""

from bisect import bisect_right
from functools import cached_property

import regex

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.lists.common_words import LEAST_AGREEMENT, is_common_word
from orthoner._messages.results import Entity, Result

_CAPITALISING_NOUNS = ("de", "lb")
# A capital says that a word is a name, except at the start of a sentence or in a title.
_TELLING_CAPITAL = regex.compile(r"(?<=\b\p{Ll}+,? )\p{Lu}\p{Ll}++(?! \p{Lu})")


class ModelEntities:
    """Those of one text."""

    def __init__(self, text: str, result: Result) -> None:
        self._text, self._result = text, result

    def admits(self, listed: Entity, needs_model: bool) -> bool:
        """Where the model's word counts, `listed` takes its score, and its label if it has none."""
        if not needs_model and not self._may_be_common_word(listed):
            return True
        at = bisect_right(self._entities, listed["start"], key=lambda each: each["end"])
        if at == len(self._entities) or (found := self._entities[at])["start"] >= listed["end"]:
            return False
        listed["score"], listed["label"] = found["score"], listed["label"] or found["label"]
        if not needs_model:
            return found["score"] >= LEAST_AGREEMENT
        kinds = {kind_of(listed["label"]), kind_of(found["label"])}
        is_contradicted = len(kinds) > 1 and kinds <= {"PER", "LOC", "ORG"}
        is_sure = found["score"] >= LEAST_AGREEMENT or not self._may_be_common_word(listed)
        return is_sure and not is_contradicted

    def _may_be_common_word(self, listed: Entity) -> bool:
        lang = self._result["lang"]
        if not is_common_word(listed["text"], lang):
            return False
        return lang in _CAPITALISING_NOUNS or not _TELLING_CAPITAL.match(
            self._text, listed["start"]
        )

    @cached_property
    def _entities(self) -> list[Entity]:
        """Sorted and apart."""
        return [each for each in self._result["entities"] if each["origin"] == "model"]
