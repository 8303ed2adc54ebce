"""spaCy's multilingual model, as its users run it. Imports nothing of ours."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import spacy

_BATCH_SIZES = (1, 4, 16, 64, 256)
_TRIAL_CHARACTERS = 120_000

nlp = spacy.load("xx_ent_wiki_sm")


def _entities(doc: Any) -> list[dict[str, object]]:
    return [
        {"text": each.text, "label": each.label_, "start": each.start_char, "end": each.end_char}
        for each in doc.ents
    ]


def _seconds(texts: list[str], batch_size: int) -> float:
    began = time.perf_counter()
    for doc in nlp.pipe(texts, batch_size=batch_size):
        _entities(doc)
    return time.perf_counter() - began


def tag() -> None:
    """For each line of stdin, a JSON list of texts, prints the list of their entities."""
    for line in sys.stdin.buffer:
        docs = nlp.pipe(json.loads(line), batch_size=16)
        print(json.dumps([_entities(doc) for doc in docs]), flush=True)


def speed(path: str) -> None:
    """Reads the file once at its best batch size, and prints that and the seconds."""
    texts = [json.loads(line)["text"] for line in Path(path).read_bytes().splitlines()]
    trial = texts[: max(1, _TRIAL_CHARACTERS * len(texts) // sum(map(len, texts)))]
    _seconds(trial, 16)
    sizes = [size for size in _BATCH_SIZES if size <= len(trial)]
    best = min(sizes, key=lambda size: _seconds(trial, size))
    seconds = _seconds(texts, best)
    print(json.dumps({"batch_size": best, "seconds": seconds}))


def loop(bootstrap: str, group: str, source: str, sink: str, batch_size: str) -> None:
    """A plain at-least-once consumer loop."""
    from kafka import KafkaConsumer, KafkaProducer

    options = {"auto_offset_reset": "earliest", "enable_auto_commit": False}
    consumer = KafkaConsumer(source, bootstrap_servers=bootstrap, group_id=group, **options)
    producer = KafkaProducer(bootstrap_servers=bootstrap, linger_ms=5)
    while True:
        documents = [json.loads(r.value) for own in consumer.poll(500).values() for r in own]
        docs = nlp.pipe((each["text"] for each in documents), batch_size=int(batch_size))
        for document, doc in zip(documents, docs, strict=True):
            result = {"id": document["id"], "entities": _entities(doc)}
            producer.send(sink, json.dumps(result).encode())
        if documents:
            producer.flush()
            consumer.commit()


if __name__ == "__main__":
    {"tag": tag, "speed": speed, "loop": loop}[sys.argv[1]](*sys.argv[2:])
