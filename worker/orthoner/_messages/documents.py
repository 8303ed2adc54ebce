"""The input message: bytes or JSON values to documents."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Literal, Protocol
from uuid import UUID

import numpy as np
import orjson
from msgspec import Raw

from orthoner._base.errors import DocumentError, ErrorCode
from orthoner._base.files import is_valid_unicode
from orthoner._base.settings import listed
from orthoner._messages.json_values import (
    MAX_VALUES,
    json_bytes,
    parse_value,
    too_many_values,
    value_count,
)
from orthoner._messages.paths import EACH, Fields
from orthoner._messages.pruning import pruned
from orthoner._messages.records import Passage
from orthoner._messages.results import Copied
from orthoner._text.tokens import Tokens

MAX_RECORD_BYTES = 32 * 1024 * 1024
MAX_TEXT_CHARACTERS = 16_000_000
MAX_JSON_DEPTH = 1024  # orjson's own
MAX_TEXT_FIELDS = 100_000
FIELD_SEPARATOR = "\n\n"
_PRUNED_BYTES = 1024 * 1024

InputFormat = Literal["json", "text", "registry"]
DocumentId = str | int


@dataclass(slots=True)  # Never changed, but a frozen one takes three times as long to make.
class Document:
    """`lang` is as the sender spelled it. `tokens`, if given, are one sentence's gold tokens.

    With several text fields, `parts` has each text by its path, and `text` is all of them joined.
    `passages` are the strings of its copies, which the pipeline lists when it redacts.
    `typed_fields` are the copied fields before they became JSON, so with their bytes.
    """

    id: DocumentId
    text: str
    lang: str | None = None
    tokens: Tokens | None = None
    copied: Copied = field(default_factory=Copied)
    parts: Mapping[str, str] | None = None
    passages: Sequence[Passage] = ()
    typed_fields: Mapping[str, object] | None = field(default=None, compare=False, repr=False)

    @property
    def texts(self) -> Sequence[str]:
        """At least one."""
        return list(self.parts.values()) if self.parts else (self.text,)


class DeletionError(DocumentError):
    """A change event that deletes its document. Whatever can forward a tombstone does so."""


class Framing(Protocol):
    """Both methods raise UnavailableError or SetupError when the registry is at fault."""

    def check(self) -> None: ...

    def unframe(self, value: bytes) -> object:
        """JSON's bytes, or a value that is parsed already. Raises DocumentError."""


@dataclass(frozen=True)
class Decoder:
    """Both methods return the error for a bad document. Its detail never quotes the text.

    `text_field` may be several paths with commas between. With `emits_record` any value is a
    document, which has no text and carries the value as its copy.
    """

    input_format: InputFormat = "json"
    text_field: str = "text"
    id_field: str = "id"
    lang_field: str = "lang"
    default_lang: str | None = None
    copies_text: bool = False
    copied_fields: Sequence[str] = ()
    framing: Framing | None = None
    null_is_tombstone: bool = False
    emits_record: bool = False

    @cached_property
    def text_paths(self) -> list[str]:
        return listed(self.text_field) if "," in self.text_field else [self.text_field]

    @cached_property
    def has_several_texts(self) -> bool:
        return len(self.text_paths) != 1 or EACH in self.text_paths[0].split(".")

    @cached_property
    def _read_paths(self) -> set[str]:
        own = (self.text_field, self.id_field, self.lang_field)
        return set() if self.emits_record else {*own, *self.text_paths, *self.copied_fields}

    def from_bytes(self, value: bytes, fallback_id: DocumentId) -> Document | DocumentError:
        if len(value) > MAX_RECORD_BYTES:
            detail = f"The record is over {MAX_RECORD_BYTES:,} bytes. Split the document."
            return DocumentError("input_too_large", detail, fallback_id)
        try:
            if self.input_format != "text":
                return self.from_value(self.parsed(value, self._read_paths), fallback_id)
            if self.emits_record:
                return self.from_value(value.decode(), fallback_id)
            return self._checked(fallback_id, value.decode(), None, Fields({}))
        except DocumentError as error:
            return DocumentError(error.code, error.detail, fallback_id)
        except UnicodeDecodeError as error:
            detail = (
                f"Byte {error.start} is not valid UTF-8. Send UTF-8, or name a file's --encoding."
            )
            return DocumentError("invalid_encoding", detail, fallback_id)
        except orjson.JSONDecodeError as error:
            return DocumentError(*_explained(error), fallback_id)

    def parsed(self, value: bytes, paths: Collection[str] = ()) -> object:
        """Raises DocumentError, or as `parse_record` does, which also takes the `paths`."""
        body = value if self.framing is None else self.framing.unframe(value)
        is_exact = self.emits_record or bool(self.copied_fields)
        return parse_record(body, is_exact, paths) if isinstance(body, bytes) else body

    def from_value(self, value: object, fallback_id: DocumentId) -> Document | DocumentError:
        try:
            read = self._as_record if self.emits_record else self._as_texts
            return read(value, fallback_id)
        except DocumentError as error:
            return DocumentError(error.code, error.detail, fallback_id)

    def _as_record(self, value: object, fallback_id: DocumentId) -> Document | DocumentError:
        """A member that is called `id` or `lang` may mean something else here."""
        fields = Fields(value if isinstance(value, Mapping) else {})
        own_id, lang = _plain(fields.at(self.id_field)), fields.at(self.lang_field)
        document_id = own_id if isinstance(own_id, str | int) and _is_id(own_id) else fallback_id
        if self.null_is_tombstone and isinstance(
            texts := self._texts(fields, document_id), DeletionError
        ):
            return texts
        lang = lang if isinstance(lang, str) and lang else self.default_lang
        return Document(document_id, "", lang, copied={"record": value})

    def _as_texts(self, value: object, fallback_id: DocumentId) -> Document | DocumentError:
        if not isinstance(value, (dict, Mapping)):  # The first is quicker to check.
            detail = f'Expected one JSON object, such as {{"{self.text_field}": "..."}}.'
            return DocumentError("invalid_document", detail, fallback_id)
        fields = Fields(value, bool(self.copied_fields))
        own_id, lang = _plain(fields.at(self.id_field)), _plain(fields.at(self.lang_field))
        if own_id is not None and not _is_id(own_id):
            detail = f"`{self.id_field}` must be a string or a 64-bit integer."
            return DocumentError("invalid_document", detail, fallback_id)
        document_id = own_id if isinstance(own_id, str | int) else fallback_id
        # A key that is spelled like the whole setting is that one field, commas and all.
        text = value.get(self.text_field)
        texts = text if isinstance(text, str) else self._texts(fields, document_id)
        if isinstance(texts, DocumentError):
            return texts
        if not isinstance(lang, str | None):
            detail = f'`{self.lang_field}` must be a string such as "en", or null.'
            return DocumentError("invalid_document", detail, document_id)
        return self._checked(document_id, texts, lang, fields)

    def _texts(self, fields: Fields, own_id: DocumentId) -> str | dict[str, str] | DocumentError:
        fields.met_null = fields.met_empty = False
        found = (each for path in self.text_paths for each in fields.each_at(path))
        values = dict(islice(found, MAX_TEXT_FIELDS + 1))
        if len(values) > MAX_TEXT_FIELDS:
            detail = f"The document has over {MAX_TEXT_FIELDS:,} text fields. Split it."
            return DocumentError("input_too_large", detail, own_id)
        texts = {}
        for path, text in values.items():
            if isinstance(text, str):
                texts[path] = text
            elif _plain(text) is not None:
                remedy = f"--text-field {path}.{EACH}" if isinstance(text, list) else "--text-field"
                detail = f"`{path}` is not a string. Send the text there, or set {remedy}."
                return DocumentError("invalid_document", detail, own_id)
        if texts or fields.met_empty:
            return texts if self.has_several_texts else next(iter(texts.values()))
        is_nan = any(isinstance(each, float) for each in values.values())
        detail = f"`{self.text_field}` is {'NaN' if is_nan else 'missing'}. "
        if values or not fields.met_null:
            detail += "Send the text there, or set --text-field."
        elif self.null_is_tombstone:
            return DeletionError("invalid_document", "The document was deleted.", own_id)
        else:
            detail += "Its parent is null. If that marks a delete, add --null-is-tombstone."
        return DocumentError("invalid_document", detail, own_id)

    def _checked(
        self, own_id: DocumentId, texts: str | dict[str, str], lang: str | None, fields: Fields
    ) -> Document | DocumentError:
        parts = None if isinstance(texts, str) else texts
        text = texts if isinstance(texts, str) else FIELD_SEPARATOR.join(texts.values())
        if len(text) > MAX_TEXT_CHARACTERS:
            detail = (
                f"The text has {len(text):,} characters, over {MAX_TEXT_CHARACTERS:,}. Split it."
            )
            return DocumentError("input_too_large", detail, own_id)
        if not is_valid_unicode(text):
            detail = "The text holds a lone surrogate. Send both halves."
            return DocumentError("invalid_encoding", detail, own_id)
        copied: Copied = {"text": texts} if self.copies_text else {}
        values = {path: fields.at(path) for path in self.copied_fields}
        if values:
            try:
                copied |= as_copied(values)
            except (orjson.JSONEncodeError, RecursionError, ValueError) as error:
                detail = f"A field to copy cannot be written as JSON ({error}). Leave it out."
                return DocumentError("invalid_document", detail, own_id)
        return Document(own_id, text, lang or self.default_lang, None, copied, parts, (), values)


def as_copied(fields: Mapping[str, object]) -> Copied:
    """As JSON's values, and as deep as in a result, where too much nesting would fail a batch."""
    copied: Copied = parse_record(json_bytes({"fields": fields}), is_exact=True)
    return copied


def parse_record(value: bytes, is_exact: bool = False, paths: Collection[str] = ()) -> Any:
    """`paths`, if given, are all that will be read.

    Raises UnicodeDecodeError, orjson.JSONDecodeError, or DocumentError for too many values.
    """
    text = value.decode().removeprefix("\ufeff")
    if paths and len(value) > _PRUNED_BYTES:
        text = str(pruned(Raw(text), paths), "utf-8")
    if len(text) > MAX_VALUES and value_count(text) > MAX_VALUES:
        raise too_many_values()
    return parse_value(text, is_exact)


def _explained(error: orjson.JSONDecodeError) -> tuple[ErrorCode, str]:
    if "surrogate" in error.msg:
        return "invalid_encoding", f"A lone surrogate near character {error.pos}. Send both halves."
    if "depth" in error.msg or "recursion" in error.msg:
        return "input_too_large", f"The JSON nests over {MAX_JSON_DEPTH:,} levels. Flatten it."
    return "invalid_json", (
        f"Not valid JSON at character {error.pos}: {error.msg}. Send one JSON object for each "
        "record or line, or set --input-format text."
    )


def _plain(value: object) -> object:
    """Data frames make floats of whole numbers, and NaN of what is missing."""
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return str(value) if isinstance(value, UUID) else value  # Avro has such a type.


def _is_id(value: object) -> bool:
    if isinstance(value, str):
        return is_valid_unicode(value)
    return type(value) is int and -(2**63) <= value < 2**64
