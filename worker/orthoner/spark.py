"""Column functions for PySpark, in batch and in Structured Streaming. Needs the `spark` extra."""

from collections.abc import Iterator
from typing import Any, get_type_hints

import orthoner
from orthoner._base.errors import require_extra

require_extra("spark", "pyspark", "pyarrow")

import pyarrow as pa  # noqa: E402
from pyspark.sql import Column, functions  # noqa: E402
from pyspark.sql.pandas.types import from_arrow_type  # noqa: E402

__all__ = ["redact", "tag"]

_NUMBERS = {int: pa.int64(), float: pa.float64()}
_ENTITY = pa.struct(
    {key: _NUMBERS.get(kind, pa.string()) for key, kind in get_type_hints(orthoner.Entity).items()}
)
_ERROR = {"error": pa.string(), "detail": pa.string()}
_TAGGED = pa.struct(
    {"lang": pa.string(), "model": pa.string(), "entities": pa.list_(_ENTITY), **_ERROR}
)
_REDACTED = pa.struct({"redacted": pa.string(), **_ERROR})


def tag(text: Column | str, lang_column: Column | str | None = None, **settings: Any) -> Column:
    """A struct of `lang`, `model`, `entities`, `error` and `detail` for each text.

    `settings` are those of `orthoner.load`. A bad row has only the last two.
    """
    return _column(text, lang_column, settings, _TAGGED)


def redact(text: Column | str, lang_column: Column | str | None = None, **settings: Any) -> Column:
    """A struct of `redacted`, `error` and `detail`. By default all personal data is removed."""
    return _column(text, lang_column, {"redact": "personal"} | settings, _REDACTED)


def _column(
    text: Column | str, lang: Column | str | None, settings: dict[str, Any], kind: pa.StructType
) -> Column:
    # Loaded here too, so that a wrong setting fails on the driver and not in every task.
    tagger = orthoner.load(text_field="text", lang_field="lang", **settings)
    tagger.close()

    def tagged(batches: Iterator[tuple[pa.Array, pa.Array]]) -> Iterator[pa.Array]:
        for texts, languages in batches:
            rows = zip(texts.to_pylist(), languages.to_pylist(), strict=True)
            documents = ({"text": text, "lang": lang} for text, lang in rows)
            yield pa.array(tagger.tag(documents, errors="return"), kind)

    function = functions.arrow_udf(tagged, from_arrow_type(kind))  # type: ignore[attr-defined]
    # Else the optimiser may copy the call into a filter, and tag each row twice.
    function = function.asNondeterministic()
    column: Column = function(text, functions.lit(None).cast("string") if lang is None else lang)
    return column
