"""The annotator that finds personal data."""

import ipaddress
from collections.abc import Sequence

from orthoner._annotators.annotator import place_in_original
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.pii import PII
from orthoner._annotators.pii.finder import PersonalData
from orthoner._annotators.pii.normalise import normalised
from orthoner._annotators.pii.phones import checked_regions, dialled_forms, regions_of
from orthoner._annotators.rule_finder import Match
from orthoner._messages.results import Entity, Result


class Scanner:
    def __init__(self, labels: Sequence[str] = PII, regions: Sequence[str] = ()) -> None:
        self.labels = tuple(labels)
        self._regions = checked_regions(regions)
        self._finder = PersonalData(regions)

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        langs = [result["lang"] for result in results]
        every = self.scan(batch.plain_texts, langs, getattr(batch, "cues", ()))
        for index, (text, matches) in enumerate(zip(batch.plain_texts, every, strict=True)):
            found = [
                Entity(text=text[a:b], label=label, start=a, end=b, score=1.0, origin="rule")
                for a, b, label in matches
            ]
            place_in_original(batch, index, found)
            results[index]["entities"] += found

    def scan(
        self, texts: Sequence[str], langs: Sequence[str], names: Sequence[str] = ()
    ) -> list[list[Match]]:
        every = []
        for text, lang, name in zip(texts, langs, names or [""] * len(texts), strict=True):
            plain, cue = normalised(text), f"{name}: " if name else ""
            every.append(
                [
                    (*plain.original_span(start - len(cue), end - len(cue)), label)
                    for start, end, label in sorted(self._finder.matches(cue + plain.text, lang))
                    if label in self.labels and start >= len(cue)
                ]
            )
        return every

    def forms(self, label: str, written: str, lang: str) -> list[str]:
        """The canonical form of a value, and then other spellings of it."""
        text = normalised(written).text
        if label == "PHONE" and (dialled := dialled_forms(text, self._regions or regions_of(lang))):
            return dialled
        if label == "EMAIL":
            return [text.lower()]
        if label == "IP":
            return [ipaddress.ip_address(text).exploded if ":" in text else text.replace(".", " ")]
        return ["".join(filter(str.isalnum, text.lower())) or text]
