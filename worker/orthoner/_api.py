"""The Python API."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, Self, TypedDict, get_args, overload

import numpy as np

from orthoner._annotators.lists.values import names_text, patterns_text
from orthoner._base.errors import DocumentError, ErrorCode, SetupError
from orthoner._base.settings import SettingsT, groups_in, settings_from
from orthoner._messages.documents import DeletionError, Document
from orthoner._messages.python_values import DataFrame, as_message, rows_in
from orthoner._messages.results import Result
from orthoner._messages.settings import MessageSettings
from orthoner._model.label_set import LabelSetName
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._text.offsets import OffsetUnit
from orthoner._text.plain import Markup

_BATCH_DOCUMENTS = 2000
_SHARED_PIPELINES = 4

File = str | os.PathLike[str] | None
Documents = Iterable[str | Mapping[str, object] | None] | DataFrame
Errors = Literal["raise", "return"]


class ErrorRow(TypedDict):
    """What stands in a bad document's place, as in the output of `orthoner tag`."""

    id: str | int | None
    error: ErrorCode
    detail: str


class Tagger:
    """Made by `load`. Threads may share it, and take turns.

    It pickles as its settings. A process loads the model once, however many copies it unpickles.
    """

    def __init__(
        self, settings: PipelineSettings, messages: MessageSettings, is_shared: bool = False
    ) -> None:
        self._settings, self._messages, self._is_shared = settings, messages, is_shared
        self._decoder = messages.decoder()
        self._pipeline = (_shared_pipeline if is_shared else _pipeline)(settings, messages)

    @property
    def labels(self) -> list[str]:
        """Those that an entity can have."""
        return list(self._pipeline.labels)

    @overload
    def tag(self, documents: Documents, errors: Literal["raise"] = ...) -> list[Result]: ...
    @overload
    def tag(self, documents: Documents, errors: Errors) -> list[Result | ErrorRow]: ...
    def tag(self, documents: Documents, errors: Errors = "raise") -> Sequence[Result | ErrorRow]:
        """One result for each document, in order, as the dict that a worker would publish.

        A document is a text, a mapping like an input message, or a row of a pandas, Polars or
        Arrow table. Its id defaults to its pandas index, or else its position. With
        `null_is_tombstone` a delete has no result. A bad document raises DocumentError, or with
        `errors="return"` gives an error row. Raises UnavailableError if Triton is down.
        """
        field = self._decoder.text_field
        decoded = (
            self._decoder.from_value(as_message(row, field), own_id)
            for own_id, row in rows_in(documents, self._decoder)
        )
        return list(self._outcomes(decoded, errors))

    def redact(self, documents: Documents, errors: Errors = "raise") -> list[Any]:
        """Each text or record without what `load(redact=...)` named, in order.

        A record keeps its members and their types, as with `--emit record`. None stays None.
        """
        if not self._pipeline.redacts:
            raise SetupError("This tagger redacts nothing. Load it with redact='personal'.")
        decoder = replace(self._decoder, emits_record=True)
        decoded = (decoder.from_value(row, own_id) for own_id, row in rows_in(documents, decoder))
        return [each.get("record", each) for each in self._outcomes(decoded, errors)]

    def _outcomes(
        self, documents: Iterator[Document | DocumentError], errors: Errors
    ) -> Iterator[Result | ErrorRow]:
        if errors not in get_args(Errors):
            raise ValueError(f"errors={errors!r} is unknown. Give 'raise' or 'return'.")
        while batch := list(islice(documents, _BATCH_DOCUMENTS)):
            for outcome in self._pipeline.process(batch):
                if not isinstance(outcome, DocumentError):
                    yield outcome
                elif isinstance(outcome, DeletionError):
                    continue
                elif errors == "return":
                    yield {"id": outcome.id, "error": outcome.code, "detail": outcome.detail}
                else:
                    raise outcome

    def close(self) -> None:
        """Closes the connection to Triton, if there is one and no other copy shares it."""
        if not self._is_shared:
            self._pipeline.close()

    def __reduce__(self) -> tuple[type["Tagger"], tuple[object, ...]]:
        return Tagger, (self._settings, self._messages, True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load(
    model: File = None,
    *,
    lang: str | None = None,
    languages: str | Sequence[str] = (),
    language_model: File = None,
    cascade: bool = False,
    second_model: File = None,
    cascade_share: float = 0.4,
    label_set: LabelSetName = "coarse",
    keep_labels: str | Sequence[str] = (),
    min_score: float = 0.0,
    consistency: bool = True,
    precision: Literal["int8", "float32"] = "int8",
    names: File | Mapping[str, str] | Iterable[Any] = None,
    names_ignore_case: bool = False,
    names_inflected: bool = False,
    rules: bool = False,
    patterns: File | Mapping[str, str | Sequence[str]] | Iterable[Any] = None,
    pii: bool = False,
    phone_regions: str | Sequence[str] = (),
    redact: str | Sequence[str] = (),
    redact_with: Literal["label", "mask", "pseudonym"] = "label",
    redact_key_file: File = None,
    redact_threshold: float = 0.02,
    keep_fields: str | Sequence[str] = (),
    redact_fields: str | Sequence[str] = (),
    link: bool = False,
    markup: Markup = "none",
    text_field: str | Sequence[str] = "text",
    id_field: str = "id",
    lang_field: str = "lang",
    null_is_tombstone: bool = False,
    offset_unit: OffsetUnit = "codepoint",
    copy_text: bool = False,
    copy_fields: str | Sequence[str] = (),
    triton: str | None = None,
    triton_timeout: float = 30.0,
    triton_tls: bool = False,
    triton_ca_file: File = None,
    triton_cert_file: File = None,
    triton_key_file: File = None,
    triton_headers_file: File = None,
) -> Tagger:
    """Load a model by name, NAME:VERSION or folder. Without one, it is `multilingual-small`.

    Each keyword is the flag of `orthoner tag` with that name, and a list may stand for commas.
    `names` and `patterns` also take a mapping, or rows like those of their files.
    With `triton`, as HOST:PORT, the network runs there, and the default is the best model that it
    holds. Raises SetupError, or UnavailableError if Triton is down.
    """
    given = dict(locals())
    for key, as_text in {"names": names_text, "patterns": patterns_text}.items():
        if not isinstance(given[key], str | os.PathLike | None):
            given[key] = as_text(given[key])
    return Tagger(_group(PipelineSettings, given), _group(MessageSettings, given))


def _pipeline(settings: PipelineSettings, messages: MessageSettings) -> Pipeline:
    pipeline = load_pipeline(settings, messages)
    pipeline.check_engine()
    return pipeline


# Spark and multiprocessing unpickle a tagger again for every task.
_shared_pipeline = lru_cache(_SHARED_PIPELINES)(_pipeline)


def _group(kind: type[SettingsT], given: Mapping[str, object]) -> SettingsT:
    names = (name for group in groups_in(kind) for name in group.__struct_fields__)
    values = {name: _as_setting(given[name]) for name in names if given.get(name) is not None}
    return settings_from(kind, values)


def _as_setting(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | set | frozenset) and all(isinstance(v, str) for v in value):
        return ",".join(value)
    return value
