"""What is redacted, and what stands in its place."""

from typing import Annotated, Literal

from orthoner._annotators.pii import PERSONAL
from orthoner._base.errors import SetupError
from orthoner._base.secrets import read_secret
from orthoner._base.settings import Settings, about, about_repeated, listed

KEY_VARIABLE = "ORTHONER_REDACT_KEY"
DEFAULT_THRESHOLD = 0.02
_SHORTEST_KEY = 16


class RedactionSettings(Settings, frozen=True, kw_only=True):
    """Redaction"""

    redact: Annotated[
        str,
        about_repeated("Remove these labels, as in PER,EMAIL. `personal` is all personal data."),
    ] = ""
    redact_with: Annotated[
        Literal["label", "mask", "pseudonym"], about("What stands in a redacted entity's place.")
    ] = "label"
    redact_key_file: Annotated[
        str,
        about(
            "A file with the secret key of pseudonyms and hashed keys. Or set ORTHONER_REDACT_KEY."
        ),
    ] = ""
    redact_threshold: Annotated[
        float, about("Also redact a word that has this chance of such a label.", gt=0, le=1)
    ] = DEFAULT_THRESHOLD
    keep_fields: Annotated[
        str, about_repeated("Dotted paths of a record or its copied fields to leave as they are.")
    ] = ""
    redact_fields: Annotated[
        str, about_repeated("Dotted paths of a record or its copied fields to replace whole.")
    ] = ""

    @property
    def labels(self) -> list[str]:
        """Those of `redact`, with `personal` spelled out."""
        named = (
            ("PER", *PERSONAL) if e.lower() == "personal" else (e,) for e in listed(self.redact)
        )
        return list(dict.fromkeys(label for labels in named for label in labels))

    @property
    def is_on(self) -> bool:
        return bool(self.labels)

    def key(self) -> bytes | None:
        """None if there is none. Raises SetupError if it is short, or if pseudonyms lack it."""
        key = read_secret(self.redact_key_file, KEY_VARIABLE).strip()
        is_wanted = key or self.redact_key_file or self.redact_with == "pseudonym"
        if is_wanted and len(key) < _SHORTEST_KEY:
            raise SetupError(
                f"Pseudonyms need a secret key of {_SHORTEST_KEY} characters or more, in "
                f"--redact-key-file or {KEY_VARIABLE}. Make one with `openssl rand -hex 32`."
            )
        return key.encode() or None
