"""What is published beside a result, and in which format."""

from typing import Annotated, Literal

from orthoner._base.settings import Settings, about, about_repeated


class OutputSettings(Settings, frozen=True, kw_only=True):
    """Output"""

    output_format: Annotated[
        Literal["json", "avro", "json-schema", "protobuf"],
        about("Of results on a topic. All but `json` use the registry."),
    ] = "json"
    keep_keys: Annotated[
        bool, about("With --redact, publish the input's key as it is, and not its HMAC or none.")
    ] = False
    keep_headers: Annotated[
        str, about_repeated("With --redact, also copy these headers. `*` is a wildcard.")
    ] = ""
    keep_dead_letter_values: Annotated[
        bool, about("With --redact, leave the original value in a dead letter.")
    ] = False
    drop_keys: Annotated[
        bool, about("Publish without the input's key. Tombstones are then skipped.")
    ] = False
    drop_headers: Annotated[bool, about("Publish without the input's headers.")] = False
    drop_dead_letter_values: Annotated[
        bool, about("Leave a dead letter's value empty. Its headers say where the original is.")
    ] = False

    def __post_init__(self) -> None:
        for part in ("keys", "headers", "dead-letter-values"):
            name = part.replace("-", "_")
            if getattr(self, f"keep_{name}") and getattr(self, f"drop_{name}"):
                raise ValueError(f"Give --keep-{part} or --drop-{part}, not both")
