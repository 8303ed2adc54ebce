"""Links the places of a batch's documents."""

from collections.abc import Iterable, Iterator, Sequence

from orthoner._annotators.linking.additions import Candidates
from orthoner._annotators.linking.choice import Question, chosen_rows
from orthoner._annotators.linking.document import DocumentMentions
from orthoner._annotators.linking.gazetteer import Gazetteer
from orthoner._annotators.linking.mentions import Mention
from orthoner._annotators.linking.table import Kind

_OTHER_LABEL = 0.5  # the doubt of a place that the model took for something else
# French and Finn may be people's names, and Cypriot hardly.
_NATIONALITY_ENDINGS = ("ian", "ans", "can", "kan", "ean", "ese", "iot")
_PLACE_ENDINGS = (".", *_NATIONALITY_ENDINGS)


def link_places(gazetteer: Gazetteer, documents: Sequence[DocumentMentions]) -> None:
    if asked := list(questions_of(gazetteer, documents)):
        rows = chosen_rows(gazetteer.table, [question for question, _ in asked])
        for row, (_, mentions) in zip(rows, asked, strict=True):
            for mention in mentions if row else ():
                mention.link = gazetteer.link_to(row)


def questions_of(
    gazetteer: Gazetteer, documents: Iterable[DocumentMentions]
) -> Iterator[tuple[Question, list[Mention]]]:
    """Each with the mentions that it decides. One without any only speaks for the others."""
    for number, document in enumerate(documents):
        yield from _Questions(gazetteer, number, document).asked.values()


class _Questions:
    """Those of one document, by name."""

    def __init__(self, gazetteer: Gazetteer, number: int, document: DocumentMentions) -> None:
        self._gazetteer, self._number, self._lang = gazetteer, number, document.lang
        self.asked: dict[str, tuple[Question, list[Mention]]] = {}
        unlinked = [each for each in document.mentions.values() if not each.link]
        people = [each for each in unlinked if each.label == "PER"]
        self._personal = {word for each in people if each.words[1:] for word in each.words}
        others = [each for each in unlinked if not self._asks_for(each)]
        if not self.asked:
            return
        for mention, after in document.addresses:
            self._note_address(mention.place_name, after)
        for mention in others if self._lang == "en" else ():
            is_long = mention.label != "PER" and " " in mention.text
            if is_long and (found := gazetteer.place_within(mention.text, self._lang)):
                self._ask(*found)
        # The model takes many a town for a person. A person would have been named in full.
        for mention in (each for each in others if each.label == "PER"):
            if (key := mention.text.lower()) in self.asked and key not in self._personal:
                self.asked[key][1].append(mention)
        unlisted = sum(each.label == "LOC" for each in others)
        for question, _ in self.asked.values():
            question.unlisted = unlisted

    def _asks_for(self, mention: Mention) -> bool:
        gazetteer, name, lang = self._gazetteer, mention.place_name, self._lang
        if mention.label != "LOC":
            found = self._despite_label(mention, name)
        elif not (found := gazetteer.candidates(name, lang)):
            name = mention.place_name = mention.text
            found = gazetteer.candidates(name, lang) or self._english_nationality(name)
        if found:
            self._ask(name, found).append(mention)
        return bool(found)

    def _despite_label(self, mention: Mention, name: str) -> Candidates:
        label, gazetteer = mention.label, self._gazetteer
        if label in ("MISC", "NORP"):
            return gazetteer.nationality(name, self._lang) or self._doubted(name)
        if label == "PER" and not mention.is_used_as_place and not name.endswith(_PLACE_ENDINGS):
            return {}
        if label not in ("PER", "ORG") or mention.text.lower() in self._personal:
            return {}
        # An organisation of one word is rather a club: Barcelona.
        if mention.is_used_as_place or (label == "ORG" and " " in name):
            return self._doubted(name) or gazetteer.abbreviated(name)
        if name.endswith(".") and self._lang == "en" and not name.isupper():
            return gazetteer.abbreviated(name)
        return self._english_nationality(name)

    def _doubted(self, name: str) -> Candidates:
        found = self._gazetteer.spelled_as(name, self._lang)
        return {row: doubt + _OTHER_LABEL for row, doubt in found.items() if row}

    def _english_nationality(self, name: str) -> Candidates:
        is_one = self._lang == "en" and name.endswith(_NATIONALITY_ENDINGS)
        return self._gazetteer.nationality(name, "en") if is_one else {}

    def _ask(self, name: str, candidates: Candidates) -> list[Mention]:
        key = name.lower()  # A dateline has the name in capitals.
        if key not in self.asked:
            self.asked[key] = Question(self._number, self._lang, name, candidates), []
        return self.asked[key][1]

    def _note_address(self, name: str, after: str) -> None:
        if not (asked := self.asked.get(name.lower())):
            return
        inner, regions = asked[0], self._gazetteer.abbreviated(after)
        outer = self.asked.get(after.lower(), (None,))[0]
        areas = regions or (outer.candidates if outer else {})
        held = self._gazetteer.held_by(inner.candidates, areas)
        inner.addressed.update(held)
        if regions and held and not outer:
            self._ask(after, regions)
            outer = self.asked[after.lower()][0]
        if outer:
            outer.addressed.update(held.values())
        kinds = self._gazetteer.table.rows["kind"]
        inner.precedes_area |= any(
            kinds[row] in (Kind.REGION, Kind.COUNTRY) and doubt < 1
            for row, doubt in areas.items()
            if row > 0
        )
