"""What stands in a redacted entity's place."""

import hmac
from collections.abc import Callable

from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._base.errors import SetupError
from orthoner._base.secrets import read_secret
from orthoner._text.offsets import OffsetUnit, convert_offsets

KEY_VARIABLE = "ORTHONER_REDACT_KEY"
_SHORTEST_KEY = 16
_PSEUDONYM_DIGITS = 12

# From the text that goes, its label, and what is equal for all mentions of one thing.
Replacement = Callable[[str, str, str], str]


def replacement_for(settings: RedactionSettings, unit: OffsetUnit) -> Replacement:
    if settings.redact_with == "pseudonym":
        return _pseudonyms(read_secret(settings.redact_key_file, KEY_VARIABLE).strip())
    if settings.redact_key_file:
        raise SetupError("--redact-key-file is for pseudonyms. Add --redact-with pseudonym.")
    if settings.redact_with == "mask":
        # As long in the offsets' unit, so that they index the redacted text too.
        return lambda text, label, identity: "*" * next(convert_offsets(text, [len(text)], unit))
    return lambda text, label, identity: f"[{label}]"


def _pseudonyms(key: str) -> Replacement:
    if len(key) < _SHORTEST_KEY:
        raise SetupError(
            f"Pseudonyms need a secret key of {_SHORTEST_KEY} characters or more, in "
            f"--redact-key-file or {KEY_VARIABLE}. Make one with `openssl rand -hex 32`."
        )

    def pseudonym(text: str, label: str, identity: str) -> str:
        # Users store these: a change here breaks their joins.
        digest = hmac.digest(key.encode(), f"{label}\0{identity}".encode(), "sha256")
        return f"[{label}_{digest.hex()[:_PSEUDONYM_DIGITS]}]"

    return pseudonym
