"""The Python API."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal, Self

import numpy as np

from orthoner._base.errors import DocumentError
from orthoner._base.settings import SettingsT, groups_in, settings_from
from orthoner._messages.documents import Decoder, DeletionError
from orthoner._messages.python_values import DataFrame, messages_in
from orthoner._messages.results import Result
from orthoner._messages.settings import MessageSettings
from orthoner._model.label_set import LabelSetName
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._text.offsets import OffsetUnit
from orthoner._text.plain import Markup

_BATCH_DOCUMENTS = 500

File = str | os.PathLike[str] | None


class Tagger:
    """Made by `load`. Threads may share it, and take turns."""

    def __init__(self, pipeline: Pipeline, decoder: Decoder | None = None) -> None:
        self._pipeline, self._decoder = pipeline, decoder or Decoder()

    def tag(self, documents: Iterable[str | Mapping[str, object]] | DataFrame) -> list[Result]:
        """One result for each document, in order, as the dict that a worker would publish.

        A document is a text, a mapping like an input message, or a row of a pandas, Polars or
        Arrow table. Its id defaults to its position. With `null_is_tombstone` a delete has no
        result. Raises DocumentError for the first bad document, and UnavailableError if Triton
        is down.
        """
        numbered = enumerate(messages_in(documents, self._decoder))
        results: list[Result] = []
        while batch := list(islice(numbered, _BATCH_DOCUMENTS)):
            decoded = [self._decoder.from_value(message, index) for index, message in batch]
            for outcome in self._pipeline.process(decoded):
                if not isinstance(outcome, DocumentError):
                    results.append(outcome)
                elif not isinstance(outcome, DeletionError):
                    raise outcome
        return results

    def close(self) -> None:
        """Closes the connection to Triton, if there is one."""
        self._pipeline.close()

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
    label_set: LabelSetName = "coarse",
    keep_labels: str | Sequence[str] = (),
    min_score: float = 0.0,
    consistency: bool = True,
    precision: Literal["int8", "float32"] = "int8",
    names: File = None,
    names_ignore_case: bool = False,
    names_inflected: bool = False,
    rules: bool = False,
    patterns: File = None,
    pii: bool = False,
    phone_regions: str | Sequence[str] = (),
    redact: str | Sequence[str] = (),
    redact_with: Literal["label", "mask", "pseudonym"] = "label",
    redact_key_file: File = None,
    redact_threshold: float = 0.02,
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
    With `triton`, as HOST:PORT, the network runs there, and the default is the best model that it
    holds. Raises SetupError, or UnavailableError if Triton is down.
    """
    given = dict(locals())
    messages = _group(MessageSettings, given)
    pipeline = load_pipeline(_group(PipelineSettings, given), messages)
    pipeline.check_engine()
    return Tagger(pipeline, messages.decoder())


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
