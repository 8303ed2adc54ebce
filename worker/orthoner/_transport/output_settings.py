"""What is published beside a result, and in which format."""

from typing import Annotated, Literal

from orthoner._base.settings import Settings, about


class OutputSettings(Settings, frozen=True, kw_only=True):
    """Output"""

    output_format: Annotated[
        Literal["json", "avro", "json-schema", "protobuf"],
        about("Of results on a topic. All but `json` use the registry."),
    ] = "json"
    drop_keys: Annotated[
        bool, about("Publish without the input's key. Tombstones are then skipped.")
    ] = False
    drop_headers: Annotated[bool, about("Publish without the input's headers.")] = False
    drop_dead_letter_values: Annotated[
        bool, about("Leave a dead letter's value empty. Its headers say where the original is.")
    ] = False
