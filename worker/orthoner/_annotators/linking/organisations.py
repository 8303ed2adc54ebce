"""Wikidata ids for the organisations of organisations.toml and of the table."""

import tomllib
from functools import lru_cache
from importlib.resources import files

from orthoner._annotators.linking.document import DocumentMentions
from orthoner._annotators.linking.mentions import Link, Mention, identity
from orthoner._annotators.linking.spelling import (
    CACHED_NAMES,
    spelling_of,
    stable_part,
    uninflected_spellings,
    without_accents,
)
from orthoner._annotators.linking.table import ORGANISATION, Table
from orthoner._annotators.lists.common_words import LEAST_AGREEMENT, is_common_word
from orthoner._base.settings import listed

_LONGEST_CODE = 3  # Such a short name holds only in capitals: WHO, but not Who.


class Organisations:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.source = files(__package__).joinpath("organisations.toml").read_text("utf-8")
        self._listed: dict[tuple[str, str], Link] = {}  # by spelling and language
        self._words: set[str] = set()
        self._openings: set[str] = set()
        self._first_words: set[tuple[str, ...]] = set()
        groups = tomllib.loads(self.source)
        self._bodies = {f"wikidata:{item}" for item in groups["bodies"]}
        for item, names in (groups["bodies"] | groups["others"]).items():
            self._add(item, listed(names))
        self._found = lru_cache(CACHED_NAMES)(self._find)

    def link_names(self, document: DocumentMentions) -> None:
        for mention in document.mentions.values():
            if mention.label != "PER" and not mention.link and not mention.acronym:
                self._link(mention, document.lang)

    def link_acronyms(self, document: DocumentMentions) -> None:
        """Those that neither a list nor a full name in the document explains."""
        for mention in document.mentions.values():
            if mention.acronym and mention.label != "PER" and not mention.is_settled:
                self._link(mention, document.lang)

    def _link(self, mention: Mention, lang: str) -> None:
        if mention.label != "ORG" and lang == "en" and mention.words[:1] not in self._first_words:
            return
        if not (link := self._found(mention.text, mention.words, mention.label == "ORG", lang)):
            return
        is_sure = mention.score >= LEAST_AGREEMENT or mention.acronym
        if is_sure or not is_common_word(mention.text, lang):
            mention.link = link

    def _find(
        self, name: str, words: tuple[str, ...], is_organisation: bool, lang: str
    ) -> Link | None:
        spelling = spelling_of(words)
        if len(spelling) <= _LONGEST_CODE and name.istitle() and not name.isupper():
            return self._listed.get((spelling, lang)) if is_organisation else None
        spellings = [spelling]
        if lang != "en" and words and stable_part(words[0]) in self._openings:
            spellings += uninflected_spellings(words, lang, self._words.__contains__)
        for each in spellings:
            if link := self._listed.get((each, lang)) or self._listed.get((each, "")):
                return link if is_organisation or link["id"] in self._bodies else None
        for row, _ in self._table.named(ORGANISATION + spelling) if is_organisation else ():
            number = self._table.rows["number"][row]
            return {"name": self._table.name_of(row), "id": f"wikidata:Q{number}"}
        return None

    def _add(self, item: str, names: list[str]) -> None:
        link = {"name": names[0], "id": f"wikidata:{item}"}
        for languages, _, name in (each.rpartition(":") for each in names):
            words = identity(name, "ORG")
            self._words.update(map(without_accents, words))
            self._first_words.add(words[:1])
            self._openings.add(stable_part(words[0]))
            for lang in languages.split("/"):
                self._listed[spelling_of(words), lang] = link
