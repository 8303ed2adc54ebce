"""Which names are one row. A worker sees one document at a time, and `top` sees them all."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.linking.mentions import GENERATIONS, Mention, identity, is_short_for
from orthoner._base.arrays import Ints
from orthoner._ops.top.counts import Form
from orthoner._ops.top.spellings import Spelling, Words, group_spellings

# A full name owns a part of it if it has this share of the documents of all that have the part, and
# if the part alone is at most so many times as common.
_CLEAR_SHARE, _MOST_ALONE = 0.75, 10
_MOST_NAMESAKES = 20
_CODE = re.compile(r"[\[\]_@/█]|\d{3}")  # as in a redacted name, or an address
_SYLLABLES = range(1, 6)  # letters in each part of a name such as Kim Jong-un


def rows_of(forms: Sequence[Form], documents: Sequence[int], merges: bool) -> Ints:
    """The number of each form's row. `documents` counts those that have each form."""
    rows: list[Hashable] = [each.id or (each.label, _words_of(each)) for each in forms]
    by_kind = defaultdict(list)
    for number, form in enumerate(forms) if merges else ():
        kind = kind_of(form.label)
        # A place without an id may be any of its namesakes.
        is_name = kind in ("PER", "ORG") or (not form.id and kind in ("LOC", "MISC"))
        if is_name and not _CODE.search(form.name):
            # The model wavers between these two for a club, a party or a brand.
            by_kind["ORG" if kind == "MISC" else kind].append(number)
    for kind, numbers in by_kind.items():
        names = _Names(kind, [(forms[each], documents[each]) for each in numbers])
        for number in (each for each in numbers if not forms[each].id):
            head = names.head_of(forms[number])
            rows[number] = names.ids.get(head) or (kind, head.words)
    distinct: dict[Hashable, int] = {}
    return np.array([distinct.setdefault(each, len(distinct)) for each in rows], np.int64)


def shown_form(forms: Mapping[Form, int]) -> Form:
    """Of one row's forms with their counts: the linked name, or else the commonest base form."""
    names: Counter[str] = Counter()
    scripts: Counter[str] = Counter()
    spellings: dict[Words, Spelling] = {}
    for form, count in forms.items():
        spelling = spellings.setdefault(words := _words_of(form), Spelling(words))
        spelling.languages.add(form.lang)
        names[form.name] += count
        scripts[spelling.script] += count
    group_spellings(spellings.values())

    def rank(form: Form) -> tuple[object, ...]:
        spelling = spellings[_words_of(form)]
        may_be_part = kind_of(form.label) == "PER" or _is_acronym(form.name)
        is_part = may_be_part and len(spelling.words) == 1
        counts = (-scripts[spelling.script], -names[form.name])
        return not form.id, is_part, spelling.is_inflected, counts, form.name

    return min(forms, key=rank)


class _Names:
    """Those of people, of organisations or of places."""

    def __init__(self, kind: str, counted: Sequence[tuple[Form, int]]) -> None:
        self._spellings: dict[Words, Spelling] = {}
        for form, documents in counted:
            self._add(_words_of(form), [form.lang], documents).is_acronym |= _is_acronym(form.name)
        self._names = list(self._spellings.values())
        for name in (each for each in self._names if kind == "PER" and each.words[1:]):
            for word in (
                _forename(name.words),
                _surname(name.words),
            ):  # so that their forms are grouped
                self._add((word,), name.languages, 0)
        group_spellings(self._spellings.values())
        self._owners: dict[Spelling, Spelling] = {}
        if kind == "PER":
            self._join_middle_names()
            self._join_surnames()
        elif kind == "ORG":
            self._join_acronyms(counted)
        self.ids = self._sole_ids(form for form, _ in counted if form.id)

    def head_of(self, form: Form) -> Spelling:
        return self._head(self._spellings[_words_of(form)])

    def _head(self, spelling: Spelling) -> Spelling:
        head = spelling.head
        while head in self._owners:
            head = self._owners[head]
        return head

    def _add(self, words: Words, languages: Iterable[str], documents: int) -> Spelling:
        if (spelling := self._spellings.get(words)) is None:
            spelling = self._spellings[words] = Spelling(words)
        spelling.languages.update(languages)
        spelling.documents += documents
        return spelling

    def _documents(self) -> Counter[Spelling]:
        found: Counter[Spelling] = Counter()
        for each in self._names:
            found[self._head(each)] += each.documents
        return found

    def _join_middle_names(self) -> None:
        """Donald Trump is Donald J. Trump, unless there is a Donald K. Trump too."""
        by_ends = defaultdict(list)
        for head in (each for each in self._documents() if each.words[1:]):
            by_ends[head.words[0], head.words[-1]].append(head)
        for heads in (each for each in by_ends.values() if 1 < len(each) <= _MOST_NAMESAKES):
            mentions = {each: Mention(" ".join(each.words), "PER", 0, None) for each in heads}
            for short in sorted(heads, key=lambda each: -len("".join(each.words))):
                fuller = {
                    self._head(full)
                    for full in heads
                    if len("".join(full.words)) > len("".join(short.words))
                    and is_short_for(mentions[short], mentions[full], "en")
                }
                if len(fuller) == 1:
                    self._owners[short] = fuller.pop()

    def _join_surnames(self) -> None:
        claims: dict[Spelling, Counter[Spelling | None]] = defaultdict(Counter)
        for name in (each for each in self._names if each.words[1:]):
            first, last = (self._part(name, each) for each in (_forename, _surname))
            is_surname_first = len(name.words) == 3 and all(
                len(w) in _SYLLABLES for w in name.words
            )
            owner = self._head(name)
            claims[last][owner] += name.documents
            # A word alone may be a forename too.
            claims[first][owner if is_surname_first else None] += name.documents
        self._give(claims)

    def _part(self, name: Spelling, word_in: Callable[[Words], str]) -> Spelling:
        """The group of a word of the name. A word alone is a weak guide into another alphabet."""
        own = self._spellings[word_in(name.words),].head
        return own if own.script == name.script else self._spellings[word_in(name.head.words),].head

    def _join_acronyms(self, counted: Sequence[tuple[Form, int]]) -> None:
        """To the name that they stand for in other documents."""
        claims: dict[Spelling, Counter[Spelling | None]] = defaultdict(Counter)
        for form, documents in counted:
            is_expanded = _is_acronym(form.text) and not _is_acronym(form.name)
            if is_expanded and (short := self._spellings.get(identity(form.text, "ORG"))):
                claims[short.head][self.head_of(form)] += documents
        self._give({part: own for part, own in claims.items() if part.is_acronym})

    def _give(self, claims: Mapping[Spelling, Counter[Spelling | None]]) -> None:
        """Each part to the name that clearly owns it, if there is one."""
        documents = self._documents()
        for part, own in claims.items():
            owner, count = own.most_common(1)[0]
            is_clear = (
                count >= _CLEAR_SHARE * own.total() and documents[part] <= _MOST_ALONE * count
            )
            if owner and is_clear and self._head(owner) is not part:
                self._owners[part] = owner

    def _sole_ids(self, linked: Iterable[Form]) -> dict[Spelling, str | None]:
        """Of the groups that have linked forms. None where those have several ids."""
        ids: dict[Spelling, str | None] = {}
        for form in linked:
            if ids.setdefault(head := self.head_of(form), form.id) != form.id:
                ids[head] = None
        return ids


def _words_of(form: Form) -> Words:
    """Case, punctuation, titles and a company's legal form play no part."""
    return identity(form.name, kind_of(form.label)) or (form.name or " ",)


def _forename(words: Words) -> str:
    return words[0]


def _surname(words: Words) -> str:
    return words[-2] if words[-1] in GENERATIONS else words[-1]


def _is_acronym(name: str) -> bool:
    return name.isupper() and " " not in name and len(name.replace(".", "")) <= 5
