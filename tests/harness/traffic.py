"""Seeded documents, some of them poison."""

import random
from collections.abc import Collection, Iterator
from typing import Any

import orjson

MARKER = b"confidant"  # It is in personal data alone: addresses, keys and headers.
UNREADABLE = {
    b'{"id": "cut off", "text": "confidant@example.com, Lis': "invalid_json",
    b"\xff\xfe\x00confidant@example.com": "invalid_encoding",
    b'{"text": "confidant@example.com \\ud83c"}': "invalid_encoding",
    b"[" * 2000 + b"]" * 2000: "input_too_large",
}
# With `--emit record` these need no text or language, and so are not sent.
POISON = UNREADABLE | {
    b"[]": "invalid_document",
    b'{"text": 7}': "invalid_document",
    b'{"text": "Oslo", "lang": "no such language"}': "unsupported_language",
}
_PEOPLE = ["Marie Curie", "Alan Turing", "Frida Kahlo", "Nelson Mandela", "Ada Lovelace", "Lu Xun"]
_PLACES = ["Lisbon", "Nairobi", "Buenos Aires", "Oslo", "Kyoto", "Cairo", "New Delhi", "Toronto"]
_SENTENCES = {
    "en": "{person} travelled from {place} to {other} with {number} letters.",
    "de": "{person} reiste mit {number} Briefen von {place} nach {other}.",
    "es": "{person} viajó de {place} a {other} con {number} cartas.",
    "ru": "{person} привёз {number} писем из Москвы в {place}.",
    "ar": "سافر {person} من القاهرة إلى دمشق ومعه {number} رسالة.",
    "zh": "{person}带着{number}封信从北京前往上海。",
}


def records(
    count: int, poison_share: float, seed: int, poison: Collection[bytes] = POISON
) -> Iterator[dict[str, Any]]:
    """Arguments for `KafkaProducer.send`. A third have no key, and a third no language."""
    chance = random.Random(seed)
    poisoned = set(chance.sample(range(count), round(count * poison_share)))
    for index in range(count):
        lang = chance.choice(list(_SENTENCES))
        place, other = chance.sample(_PLACES, 2)
        text = _SENTENCES[lang].format(
            person=chance.choice(_PEOPLE), place=place, other=other, number=chance.randrange(100)
        )
        address = b"%s%d@example.com" % (MARKER, chance.randrange(50))
        document = {
            "id": index,
            "text": text,
            "lang": chance.choice([lang, lang, None]),
            "from": {"address": address.decode()},
        }
        yield {
            "key": chance.choice([None, address, chance.randbytes(6)]),
            "value": chance.choice(list(poison)) if index in poisoned else orjson.dumps(document),
            "headers": [("sender", address)],
        }
