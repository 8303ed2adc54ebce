"""The annotators that the settings ask for, in the order in which they run.

Those with slow libraries or data are imported only when asked for.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.filtering import Filter
from orthoner._annotators.lists.loading import list_annotators
from orthoner._annotators.offset_units import OffsetConversion
from orthoner._annotators.overlaps import Overlaps
from orthoner._annotators.pii import PERSONAL, PII
from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._base.errors import SetupError
from orthoner._base.settings import listed
from orthoner._messages.settings import MessageSettings
from orthoner._model.manifest import Manifest

if TYPE_CHECKING:
    from orthoner._annotators.pii.scanner import Scanner


def annotators_for(
    settings: AnnotatorSettings, messages: MessageSettings, manifest: Manifest | None = None
) -> list[Annotator]:
    _check_redaction(settings.redaction, messages)
    # 1. Find more entities.
    scanner = _scanner(settings)
    finders = list(_finders(settings, scanner))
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
    if settings.redaction.is_on:
        rest = [_redactor(settings.redaction, messages, manifest, scanner, rest), *filters]
    # 4. Offsets are last, as every other annotator counts code points.
    if messages.offset_unit != "codepoint":
        rest.append(OffsetConversion(messages.offset_unit))
    return [*finders, *rest]


def _check_redaction(redaction: RedactionSettings, messages: MessageSettings) -> None:
    is_tuned = redaction != RedactionSettings(redact_threshold=redaction.redact_threshold)
    if not redaction.is_on and (is_tuned or messages.emit == "record"):
        raise SetupError("Nothing would be redacted. Add --redact personal, or name the labels.")
    if messages.emit == "record" and (messages.copy_text or messages.copy_fields):
        raise SetupError(
            "--emit record gives the whole record back. Leave out --copy-text and --copy-fields."
        )


def _redactor(
    settings: RedactionSettings,
    messages: MessageSettings,
    manifest: Manifest | None,
    scanner: "Scanner | None",
    choosers: Sequence[Annotator],
) -> Annotator:
    from orthoner._annotators.redaction.copies import Copies
    from orthoner._annotators.redaction.redactor import Redactor
    from orthoner._annotators.redaction.replacements import replacement_for
    from orthoner._annotators.redaction.search import Wanted
    from orthoner._annotators.redaction.walk import Paths
    from orthoner._annotators.redaction.weak_languages import weak_languages
    from orthoner._model.evidence import language_evidence

    paths = Paths.of(listed(settings.keep_fields), listed(settings.redact_fields))
    is_keyed = settings.redact_with == "pseudonym"
    weak = weak_languages(language_evidence(manifest) if manifest else ())
    return Redactor(
        Wanted(frozenset(settings.labels), settings.redact_threshold, scanner, weak),
        replacement_for(settings, messages.offset_unit),
        choosers,
        Copies(paths, messages.id_field, scanner.is_cue if scanner else lambda _: False, is_keyed),
        settings.key(),
    )


def _scanner(settings: AnnotatorSettings) -> "Scanner | None":
    """A kind of personal data is looked for if any flag names it."""
    named = {*settings.redaction.labels, *listed(settings.filter.keep_labels)}
    labels = [each for each in PERSONAL if each in named or (settings.pii.pii and each in PII)]
    if settings.pii.phone_regions and "PHONE" not in labels:
        raise SetupError("--phone-regions is for phone numbers, which need --pii. Add that.")
    if not labels:
        return None
    from orthoner._annotators.pii.scanner import Scanner

    return Scanner(labels, listed(settings.pii.phone_regions))


def _finders(settings: AnnotatorSettings, scanner: Annotator | None) -> Iterator[Annotator]:
    """Between equal spans, the earlier wins."""
    yield from list_annotators(settings.lists, settings.linking.link, settings.redaction.labels)
    if scanner:
        yield scanner
    if settings.rules.rules:
        from orthoner._annotators.rules.rules import Rules

        yield Rules()
