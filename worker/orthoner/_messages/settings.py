"""How documents are read and results are written."""

from typing import Annotated, Literal

from orthoner._base.settings import Settings, about, about_access, about_repeated, listed
from orthoner._messages.documents import Decoder, Framing, InputFormat
from orthoner._text.offsets import OffsetUnit
from orthoner._text.plain import Markup


class MessageSettings(Settings, frozen=True, kw_only=True):
    """Messages"""

    input_format: Annotated[
        InputFormat,
        about("`text` takes the value as the text; `registry` reads Avro, Protobuf or JSON."),
    ] = "json"
    text_field: Annotated[
        str, about_repeated("The dotted path of the text. Repeat it, or use `*` for an array.")
    ] = "text"
    markup: Annotated[Markup, about("`html` leaves tags and scripts out of the text.")] = "none"
    null_is_tombstone: Annotated[
        bool, about("Take a null parent of the text, as in Debezium's deletes, as a tombstone.")
    ] = False
    id_field: Annotated[str, about("The dotted path of the id.")] = "id"
    lang_field: Annotated[str, about("The dotted path of the language.")] = "lang"
    lang: Annotated[str, about("The language of documents that name none. Else detected.")] = ""
    offset_unit: Annotated[OffsetUnit, about("What `start` and `end` count.")] = "codepoint"
    copy_text: Annotated[bool, about("Copy the text into the result, as `text`.")] = False
    copy_fields: Annotated[
        str, about("Dotted paths, with commas between, to copy into the result's `fields`.")
    ] = ""
    emit: Annotated[
        Literal["result", "record"],
        about("`record` gives the input record back, without what --redact names."),
    ] = "result"
    registry_url: Annotated[str, about("A schema registry, for the formats that need one.")] = ""
    registry_auth_file: Annotated[
        str, about_access("A file with USER:PASSWORD for it. Or set ORTHONER_REGISTRY_AUTH.")
    ] = ""
    registry_ca_file: Annotated[str, about_access("PEM certificates to trust for it.")] = ""

    def decoder(self, framing: Framing | None = None) -> Decoder:
        fields = (self.text_field, self.id_field, self.lang_field, self.lang or None)
        copies = (self.copy_text, listed(self.copy_fields))
        modes = (self.null_is_tombstone, self.emit == "record")
        return Decoder(self.input_format, *fields, *copies, framing, *modes)
