"""Which table and which alignment each language gets."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from orthoner._language.codes import UNDETERMINED, likely_script
from orthoner._model.manifest import PIVOT, Language, TableSource
from orthoner._model.vectors.embedder import Alignment, Embedder
from orthoner._model.vectors.table import VectorTable


def table_serving(lang: str, tables: Mapping[str, TableSource]) -> str | None:
    for name, table in tables.items():
        if lang in table.languages:
            return name
    for name, table in tables.items():
        if likely_script(lang) in table.scripts if table.scripts else not table.languages:
            return name
    return None


class Lexicon:
    def __init__(
        self,
        tables: Mapping[str, TableSource],
        open_table: Callable[[str], VectorTable],
        languages: Mapping[str, Language],
        alignments: Mapping[str, Alignment],
        aliases: Mapping[str, str],
    ) -> None:
        """`open_table` takes a table's name, and is called when a language first needs it."""
        self.tables = tables
        self.languages = languages
        self.alignments = alignments
        self.aliases = aliases
        self.table = cache(open_table)

    def with_alignments(
        self, languages: Mapping[str, Language], alignments: Mapping[str, Alignment]
    ) -> "Lexicon":
        return Lexicon(self.tables, self.table, languages, alignments, self.aliases)

    def is_aligned(self, lang: str) -> bool:
        return self._listed_as(lang) in self.languages

    def supports(self, lang: str) -> bool:
        """A model with no table reads any language."""
        return not self.tables or self._table_name(lang) is not None

    def spellings(self, languages: Sequence[str]) -> dict[str, str]:
        """Each of the languages by every code that the model takes for it, as `no` for `nb`."""
        chosen = {self._listed_as(lang): lang for lang in languages}
        aliases = {alias: chosen[lang] for alias, lang in self.aliases.items() if lang in chosen}
        return aliases | chosen | {lang: lang for lang in languages}

    def embedder(self, lang: str) -> Embedder:
        name = self._table_name(lang)
        if name is None:
            raise KeyError(lang)
        table = self.table(name)
        english = self.alignments[PIVOT] if name == self.languages[PIVOT].table else None
        listed = self._listed_as(lang)
        if listed not in self.languages:
            return Embedder(table, english or Alignment())
        language = self.languages[listed]
        shared = None if listed == PIVOT else english
        alignment = self.alignments[listed]
        return Embedder(table, alignment, shared, language.latin_script, language.number)

    def _listed_as(self, lang: str) -> str:
        return lang if lang in self.languages else self.aliases.get(lang, lang)

    def _table_name(self, lang: str) -> str | None:
        listed = PIVOT if lang == UNDETERMINED else self._listed_as(lang)
        if listed in self.languages:
            return self.languages[listed].table
        return table_serving(listed, self.tables)
