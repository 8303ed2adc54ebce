"""Which of a document's findings are one thing, and so share a pseudonym."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import dropwhile

from orthoner._annotators.redaction.cuts import Finding
from orthoner._annotators.redaction.skeleton import Skeleton, words_in
from orthoner._annotators.redaction.words import SUFFIXES, TITLES, WEAK_TITLES, words

_FORMS_OF_ADDRESS = {
    word: form
    for form, key in (("mr", "men"), ("mrs", "women"))
    for title in words("titles", key)
    for word in words_in(Skeleton(title).folded)
}
_TITLES = {Skeleton(title).letters for title in TITLES - WEAK_TITLES}


class Identities:
    """Users store pseudonyms, so a change to an identity breaks their joins."""

    def __init__(self, people: Iterable[Finding]) -> None:
        self._full_names: dict[str, set[str]] = defaultdict(set)  # by each word, and with `mr`
        self._addresses: dict[str, set[str]] = defaultdict(set)  # by surname
        for finding in people:
            own, address = _person(finding)
            identity = _as_written(finding, own)
            for word in own if own[1:] else ():
                self._full_names[word].add(identity)
                self._full_names[f"{address} {word}"].add(identity)
            if own and address:
                self._addresses[own[-1]].add(address)

    def of_person(self, finding: Finding) -> str:
        """A name's word has that of the full name. Mr. Roe is not Mrs. Roe, nor Roe Jr. Roe Sr."""
        own, address = _person(finding)
        if len(own) != 1:
            return _as_written(finding, own)
        addresses, full_names = self._addresses[own[0]], self._full_names[own[0]]
        if len(addresses) > 1 and address:
            same = self._full_names[f"{address} {own[0]}"]
            return next(iter(same)) if len(same) == 1 else f"{address} {own[0]}"
        if len(full_names) == 1:
            return next(iter(full_names))
        if len(addresses) == 1 and "id" not in finding.entity:
            return f"{next(iter(addresses))} {own[0]}"
        return _as_written(finding, own)


def identity_of(finding: Finding) -> str:
    """What linking knows, or else the letters of the name."""
    entity = finding.entity
    return entity.get("id") or Skeleton(entity.get("name", finding.name)).letters or finding.name


def _person(finding: Finding) -> tuple[list[str], str]:
    """The name's words without its titles, and "mr", "mrs" or nothing."""
    around = words_in(Skeleton(finding.with_titles or finding.name).folded)
    own = list(dropwhile(_TITLES.__contains__, words_in(Skeleton(finding.name).folded)))
    if around[1:] and around[-1] in SUFFIXES and own[-1:] != around[-1:]:
        own.append(around[-1])
    titles = (_FORMS_OF_ADDRESS.get(word) for word in around[:-1])
    return own, next(filter(None, titles), "")


def _as_written(finding: Finding, own: list[str]) -> str:
    is_linked = "name" in finding.entity and not SUFFIXES.intersection(own[-1:])
    return identity_of(finding) if is_linked or not own else "".join(own)
