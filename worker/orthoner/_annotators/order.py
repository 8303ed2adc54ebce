"""The annotators that the settings ask for, in the order in which they run.

Those with slow libraries or data are imported only when asked for.
"""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.filtering import Filter
from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.lists.names_file import read_entries
from orthoner._annotators.lists.reloading import Reloading
from orthoner._annotators.offset_units import OffsetConversion
from orthoner._annotators.overlaps import Overlaps
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._base.errors import SetupError
from orthoner._base.settings import listed
from orthoner._messages.settings import MessageSettings
from orthoner._model.manifest import Manifest

log = logging.getLogger(__name__)


def annotators_for(
    settings: AnnotatorSettings, messages: MessageSettings, manifest: Manifest | None = None
) -> list[Annotator]:
    # 1. Find more entities.
    finders = list(_finders(settings))
    # 2. Choose among them, and link those that stay. What the filter drops then hides nothing.
    filters: list[Annotator] = []
    if settings.filter.keep_labels or settings.filter.min_score:
        filters.append(
            Filter(frozenset(listed(settings.filter.keep_labels)), settings.filter.min_score)
        )
    rest: list[Annotator] = [*filters, Overlaps()] if finders else [*filters]
    if settings.linking.link:
        from orthoner._annotators.linking.linker import Linker

        rest.append(Linker())
    # 3. Redact. It adds entities of its own, so the filter has another turn.
    if listed(settings.redaction.redact):
        rest = [_redactor(settings, messages, manifest, finders, rest), *filters]
    elif (
        settings.redaction.redact
        or settings.redaction.redact_with != "label"
        or settings.redaction.redact_key_file
    ):
        raise SetupError("Nothing would be redacted. Name the labels, as in --redact PER,EMAIL.")
    # 4. Offsets are last, as every other annotator counts code points.
    if messages.offset_unit != "codepoint":
        rest.append(OffsetConversion(messages.offset_unit))
    return [*finders, *rest]


def _redactor(
    settings: AnnotatorSettings,
    messages: MessageSettings,
    manifest: Manifest | None,
    finders: Sequence[Annotator],
    choosers: Sequence[Annotator],
) -> Annotator:
    from orthoner._annotators.pii.phones import checked_regions
    from orthoner._annotators.redaction.redactor import Redactor
    from orthoner._annotators.redaction.replacements import replacement_for
    from orthoner._annotators.redaction.weak_languages import weak_languages
    from orthoner._model.evidence import language_evidence

    labels, regions = (
        listed(settings.redaction.redact),
        checked_regions(listed(settings.pii.phone_regions)),
    )
    if messages.copy_fields and "PER" in labels:
        log.warning(
            "The model does not read copied fields, so they keep a name that the text lacks. "
            "Give a field that may hold one as a further --text-field."
        )
    replacement = replacement_for(settings.redaction, messages.offset_unit)
    weak = weak_languages(language_evidence(manifest) if manifest else ())
    threshold = settings.redaction.redact_threshold
    return Redactor(labels, threshold, replacement, finders, choosers, regions, weak)


def _finders(settings: AnnotatorSettings) -> Iterator[Annotator]:
    """Between equal spans, the earlier wins."""
    if settings.lists.names:
        matching = partial(
            NameList,
            ignore_case=settings.lists.names_ignore_case,
            is_inflected=settings.lists.names_inflected,
            is_linked=settings.linking.link,
        )
        yield Reloading("names", Path(settings.lists.names), read_entries, matching)
    if settings.lists.patterns:
        from orthoner._annotators.lists.patterns_file import read_patterns
        from orthoner._annotators.lists.user_patterns import UserPatterns

        yield Reloading("patterns", Path(settings.lists.patterns), read_patterns, UserPatterns)
    if settings.pii.pii:
        from orthoner._annotators.pii.finder import PersonalData

        yield PersonalData(listed(settings.pii.phone_regions))
    elif settings.pii.phone_regions:
        raise SetupError("--phone-regions is for phone numbers, which need --pii. Add that.")
    if settings.rules.rules:
        from orthoner._annotators.rules.rules import Rules

        yield Rules()
