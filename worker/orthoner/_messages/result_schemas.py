"""Results as a schema registry takes them."""

from importlib.resources import files
from typing import Any

import orjson

from orthoner._messages.json_values import json_bytes
from orthoner._messages.results import LINK_FIELDS, Result

_BY_PATH = {"text": "texts", "redacted": "redacted_texts"}


def avro_schema() -> Any:
    return _schema("result.avsc")


def json_schema(is_wide: bool) -> Any:
    """To a registry, a new property is incompatible with the subject's earlier versions.

    So it has those of the first release, or with `is_wide` of the second. It still allows others.
    """
    schema = _schema("result.schema.json")
    own = schema["properties"]
    for name in ("region",) if is_wide else ("field", *LINK_FIELDS):
        del own["entities"]["items"]["properties"][name]
    if not is_wide:
        del own["redacted"], own["lists"]
        own["text"]["type"] = "string"
    return schema


def avro_record(result: Result) -> dict[str, object]:
    record: dict[str, object] = {**result}
    if isinstance(result["id"], int) and result["id"] >= 2**63:  # past Avro's long
        record["id"] = str(result["id"])
    for name, by_path in _BY_PATH.items():  # A wider type would break readers of `text`.
        if isinstance(record.get(name), dict):
            record[by_path] = record.pop(name)
    if "fields" in result:
        record["fields"] = {key: json_bytes(v).decode() for key, v in result["fields"].items()}
    return record


def _schema(name: str) -> Any:
    return orjson.loads(files("orthoner").joinpath("schemas", name).read_bytes())
