"""What is known of how well a model does in each of its languages."""

from statistics import fmean
from typing import Literal, TypedDict

import msgspec

from orthoner._language.detection import language_of_tag
from orthoner._language.langid import LangidIdentifier
from orthoner._model.manifest import Language, Manifest

Kind = Literal["trained on", "measured zero-shot", "aligned only"]

WEAK_F1 = 0.5
_MEASURES = {"gold": "gold", "teacher": "agreement with the teacher"}


class Evidence(TypedDict):
    """`detected` is whether the default detector can name it. `f1` is by corpus.

    `by_label` is measured as `measured_by` says, and so is `overall`, which is over people, places
    and organisations. The oldest models record neither.
    """

    lang: str
    name: str
    aliases: list[str]
    evidence: Kind
    trained_on: list[str]
    f1: dict[str, float]
    matrix: str
    precision_at_1: dict[str, float]
    detected: bool
    measured_by: str
    overall: float | None
    by_label: dict[str, float]
    entities: int
    weak: bool


def language_evidence(manifest: Manifest) -> list[Evidence]:
    from babel import Locale

    names = Locale("en").languages
    guessed = map(language_of_tag, LangidIdentifier().tags)
    detectable = {manifest.aliases.get(lang, lang) for lang in guessed}

    def evidence(lang: str, entry: Language) -> Evidence:
        measured = manifest.measured.get(lang)
        figures = [measured.f1] if measured else entry.measured_f1.values()
        return Evidence(
            lang=lang,
            name=names.get(lang, ""),
            aliases=[alias for alias, listed in manifest.aliases.items() if listed == lang],
            evidence=_kind(entry),
            trained_on=list(entry.trained_on),
            f1=entry.measured_f1,
            matrix=entry.matrix,
            precision_at_1=msgspec.to_builtins(entry.precision_at_1) or {},
            detected=lang in detectable,
            measured_by=_MEASURES[measured.against] if measured else "",
            overall=measured.f1 if measured else None,
            by_label=measured.by_label if measured else {},
            entities=measured.entities if measured else 0,
            weak=bool(figures) and fmean(figures) < WEAK_F1,
        )

    return [evidence(*each) for each in sorted(manifest.languages.items())]


def _kind(entry: Language) -> Kind:
    if {"labels", "teacher"}.intersection(entry.trained_on):
        return "trained on"
    return "measured zero-shot" if entry.measured_f1 else "aligned only"
