"""A table's column names, matched to the fields that the settings name."""

import logging
import re
from collections.abc import Sequence

from orthoner._data.corpora.token_lists import TOKEN_KEYS
from orthoner._messages.documents import Decoder

log = logging.getLogger(__name__)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


class Headings:
    """A path's column has its whole name, or that of its first step."""

    def __init__(self, decoder: Decoder) -> None:
        self._paths = list(dict.fromkeys([decoder.text_field, *decoder.text_paths]))
        self._wanted = decoder.text_paths
        self._texts = [name for path in self._paths for name in (path, path.partition(".")[0])]
        others = (decoder.id_field, decoder.lang_field, *decoder.copied_fields)
        names = ("tokens", "ner_tags", *(path.partition(".")[0] for path in others), *others)
        self._spelling = {_key(name): name for name in (*names, *self._texts)}

    def spelled(self, cells: Sequence[str]) -> list[str]:
        """`Body Text` becomes `body_text`. Label Studio adds its own `id` beside an `ID`."""
        names = [cell.strip() for cell in cells]
        own = (self._spelling.get(_key(name), name) for name in names)
        return [
            name if ours in names and ours not in self._texts else ours
            for name, ours in zip(names, own, strict=True)
        ]

    def has_text(self, columns: Sequence[str]) -> bool:
        has_tags = "ner_tags" in columns or "tags" in columns or "labels" in columns
        return any(name in columns for name in (*self._texts, *(TOKEN_KEYS if has_tags else ())))

    def warn_of_missing(self, name: object, columns: Sequence[str]) -> None:
        missing = [p for p in self._wanted if p not in columns and p.split(".")[0] not in columns]
        if 0 < len(missing) < len(self._wanted):
            log.warning("%s has no column %s. The others are tagged.", name, ", ".join(missing))
