"""What is redacted, and what stands in its place."""

from typing import Annotated, Literal

from orthoner._base.settings import Settings, about, about_repeated


class RedactionSettings(Settings, frozen=True, kw_only=True):
    """Redaction"""

    redact: Annotated[
        str, about_repeated("Add `redacted`, the text without these labels, as in PER,EMAIL.")
    ] = ""
    redact_with: Annotated[
        Literal["label", "mask", "pseudonym"], about("What stands in a redacted entity's place.")
    ] = "label"
    redact_key_file: Annotated[
        str, about("A file with the secret key of pseudonyms. Or set ORTHONER_REDACT_KEY.")
    ] = ""
    redact_threshold: Annotated[
        float, about("Also redact a word that has this chance of such a label.", gt=0, le=1)
    ] = 0.02
