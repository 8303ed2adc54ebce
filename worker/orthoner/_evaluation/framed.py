"""Results that were published through a schema registry, as JSON."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import msgspec

from orthoner._base.errors import DocumentError, SetupError
from orthoner._data.sources.item import Item
from orthoner._messages.json_values import record_bytes
from orthoner._messages.settings import MessageSettings
from orthoner._transport.registry.codecs import decoder_for, decoder_of


def unframed(items: Iterable[Item], settings: MessageSettings) -> Iterator[Item]:
    """One that cannot be read stays as it is, to be counted as no result."""
    framed = msgspec.structs.replace(settings, input_format="registry", id_field="id")
    decoder = decoder_for(framed) if settings.registry_url else None
    for item in items:
        if item.record and item.value and item.value.startswith(b"\0"):
            if decoder is None:
                raise SetupError(f"{item.place} has a schema's id in front. Add --registry-url.")
            with suppress(DocumentError, ValueError):
                result = decoder_of(item.record, decoder).parsed(item.value)
                item = replace(item, value=record_bytes(result))
        yield item
