"""What the latest records of a topic say about the settings that read them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice

from orthoner._base.errors import DocumentError, SetupError
from orthoner._messages.documents import Decoder, DeletionError, Document
from orthoner._messages.paths import Fields
from orthoner._text.html import looks_like_html
from orthoner._text.plain import Markup
from orthoner._transport.kafka.cut import Cut
from orthoner._transport.kafka.topic_reader import TopicReader
from orthoner._transport.settings import ConnectionSettings

_RECORDS, _RECORDS_A_PARTITION = 60, 20
_LISTED_FIELDS, _SEARCHED_FIELDS, _PATH_CHARACTERS = 20, 1000, 80
_HTML_SHARE = 0.2


def latest_values(connection: ConnectionSettings, topic: str) -> list[bytes]:
    """Without the tombstones."""
    with closing(TopicReader(connection, topic)) as reader:
        ranges = {
            partition: (max(first, end - _RECORDS_A_PARTITION), end)
            for partition, (first, end) in reader.ranges(Cut()).items()
        }
        return [each.value for each in islice(reader.read(ranges), _RECORDS) if each.value]


class InputSample:
    def __init__(self, values: Sequence[bytes], decoder: Decoder) -> None:
        self._decoder = decoder
        self._outcomes = [decoder.from_bytes(value, "") for value in values]
        self._messages = list(_messages_in(values, decoder))

    def check(self) -> str:
        """Raises SetupError if most would become dead letters."""
        errors = [
            each
            for each in self._outcomes
            if isinstance(each, DocumentError) and not isinstance(each, DeletionError)
        ]
        size = len(self._outcomes)
        if not errors:
            return f"its latest {size} records are readable."
        [(detail, _)] = Counter(error.detail for error in errors).most_common(1)
        summary = f"{len(errors)} of its latest {size} records would be dead letters. {detail}"
        if 2 * len(errors) > size:
            raise SetupError(summary + self._fields_seen())
        return summary

    def hints(self, markup: Markup) -> Iterator[str]:
        texts = [each.text for each in self._outcomes if isinstance(each, Document)]
        if markup == "none" and sum(map(looks_like_html, texts)) > _HTML_SHARE * len(texts):
            yield "the texts look like HTML. Add --markup html."
        if len(self._decoder.text_paths) > 1 and self._messages:
            for path in self._decoder.text_paths:
                if not any(next(each.each_at(path), None) for each in self._messages):
                    yield f"none of these records has `{path}`.{self._fields_seen()}"

    def _fields_seen(self) -> str:
        seen = Counter(
            path[:_PATH_CHARACTERS]
            for message in self._messages
            for path in dict.fromkeys(islice(message.text_paths(), _SEARCHED_FIELDS))
        )
        names = ", ".join(path for path, _ in seen.most_common(_LISTED_FIELDS))
        return f" Their fields with text are: {names}." if names else ""


def _messages_in(values: Sequence[bytes], decoder: Decoder) -> Iterator[Fields]:
    for value in values if decoder.input_format != "text" else ():
        with suppress(DocumentError, ValueError):
            if isinstance(message := decoder.parsed(value), Mapping):
                yield Fields(message)
