"""`--patterns`, through RE2, which never backtracks."""

from collections.abc import Iterator, Sequence

import re2

from orthoner._annotators.lists.entries import version_of
from orthoner._annotators.lists.patterns_file import engine_options
from orthoner._annotators.rule_finder import Match, RuleFinder
from orthoner._base.errors import SetupError

_GROUP = "entity"


class UserPatterns(RuleFinder):
    def __init__(self, entries: Sequence[tuple[str, str]]) -> None:
        """Labels with their expressions. Of two that match the same span, the first counts."""
        self.labels = list(dict.fromkeys(label for label, _ in entries))
        self.version = version_of(entries)
        self._patterns = []
        self._any = re2.Set.SearchSet(engine_options())  # One pass tells which are worth a search.
        for label, pattern in entries:
            compiled = re2.compile(pattern, engine_options())
            self._patterns.append((label, compiled, compiled.groupindex.get(_GROUP, 0)))
            self._any.Add(pattern)
        try:
            self._any.Compile()
        except re2.error as error:
            raise SetupError("--patterns: together they are too large. Keep fewer.") from error

    def matches(self, text: str, lang: str) -> Iterator[Match]:
        for index in sorted(self._any.Match(text) or ()):
            label, compiled, group = self._patterns[index]
            spans = (match.span(group) for match in compiled.finditer(text))
            yield from ((start, end, label) for start, end in spans if start < end)
