"""What stands in a redacted entity's place."""

import hmac
from collections.abc import Callable

from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._text.offsets import OffsetUnit, convert_offsets

_PSEUDONYM_DIGITS = 12

# From the text that goes, its label, and what is equal for all mentions of one thing.
Replacement = Callable[[str, str, str], str]


def replacement_for(settings: RedactionSettings, unit: OffsetUnit) -> Replacement:
    if settings.redact_with == "pseudonym" and (key := settings.key()):
        return lambda text, label, identity: _pseudonym(key, label, identity)
    if settings.redact_with == "mask":
        # As long in the offsets' unit, so that they index the redacted text too.
        return lambda text, label, identity: "*" * next(convert_offsets(text, [len(text)], unit))
    return lambda text, label, identity: f"[{label}]"


def _pseudonym(key: bytes, label: str, identity: str) -> str:
    # Users store these: a change here breaks their joins.
    digest = hmac.digest(key, f"{label}\0{identity}".encode(), "sha256")
    return f"[{label}_{digest.hex()[:_PSEUDONYM_DIGITS]}]"
