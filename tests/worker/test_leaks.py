"""With nothing but `--redact personal`, personal data in any part of a record goes nowhere."""

import base64
import gzip

import orjson
import pytest

from orthoner._ops.local.server import claim_port
from tests.harness.servers import Topics, wait_until
from tests.servers import fetch, http_server
from tests.support import run_cli

MARKER = b"quillfeather"
EMAIL, NAME = "zelda.quillfeather@example.com", "Zelda Quillfeather"
TRACEPARENT = ("traceparent", b"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
HEADERS = [
    TRACEPARENT,
    ("tracestate", b"who=quillfeather"),
    ("user", NAME.encode()),
    (EMAIL, b"1"),
    ("orthoner-detail", EMAIL.encode()),
]
ODD_HEADERS = [
    [TRACEPARENT, ("tracestate", f"not valid: {NAME}".encode())],
    [("traceparent", b"01" + TRACEPARENT[1][2:] + b"-quillfeather")],
    [("traceparent", EMAIL.encode())],
]
PAGE = (
    f'<p title="Sent by {NAME}">Please write to <a href="mailto:{EMAIL}">Mrs. {NAME}</a>.</p>'
    f"<!-- Ask {NAME} at {EMAIL} -->"
)
GOOD = [
    {"id": EMAIL, "text": PAGE, "customer": {"name": NAME, "seen": [{EMAIL: f"Call {NAME}."}]}},
    {"text": "Nothing personal, and no id.", "from": {"addresses": [EMAIL]}},
    {"id": 3, "text": f'<img alt="A letter from {NAME}"><!-- {EMAIL} -->Thank you.'},
]
BAD_DOCUMENTS = [
    {"id": EMAIL, "text": [NAME]},
    {"id": {"name": NAME}, "text": PAGE},
    {"id": EMAIL, "text": PAGE, "lang": "Quillfeather"},
    {"id": EMAIL, EMAIL: NAME},
]
BAD_BYTES = [
    f'{{"id": "{EMAIL}", "text": "{NAME}'.encode(),
    f'{{"text": "{NAME} für {EMAIL}"}}'.encode("latin-1"),
    f'{{"{EMAIL}": {"[" * 2000}{"]" * 2000}}}'.encode(),
    EMAIL.encode(),
    gzip.compress(EMAIL.encode(), 0),
]
RECORDS = [
    *({"value": orjson.dumps(each), "headers": HEADERS} for each in GOOD + BAD_DOCUMENTS),
    *({"value": orjson.dumps(GOOD[1]), "headers": each} for each in ODD_HEADERS),
    *({"value": each, "headers": HEADERS} for each in BAD_BYTES),
    {"value": None, "headers": HEADERS},
]


def parts_of(record):
    return record.key, record.value, record.headers


def leaks_in(places):
    forms = (MARKER, MARKER.hex().encode(), base64.b64encode(EMAIL.encode())[:28].lower())
    return [name for name, data in places.items() if any(f in data.lower() for f in forms)]


@pytest.mark.parametrize("emit", ["result", "record"])
def test_a_marker_in_every_part_of_a_record_goes_nowhere(topics, start_worker, emit):
    exported, port = [], claim_port()
    topics.publish(each | {"key": EMAIL.encode()} for each in RECORDS)
    originals = topics.read(topics.input)
    with http_server(lambda request, body: exported.append(body) or (200, b"")) as collector:
        watching = ("--otlp-endpoint", collector, "--http-port", port)
        worker = start_worker(topics, "--redact", "personal", "--emit", emit, *watching)
        topics.wait_until_committed(worker)
        wait_until(lambda: 'outcome="skipped",process="0"} 1' in fetch(port, "/metrics")[1], worker)
        metrics = fetch(port, "/metrics")[1]
        assert worker.stop() == 0
    published, letters = topics.read(topics.output), topics.read(topics.dead_letter)
    places = {f"{r.topic}:{r.offset}": repr(parts_of(r)).encode() for r in published + letters}
    places |= {"log": worker.output.encode(), "metrics": metrics.encode()}
    assert leaks_in(places | {"traces": b"".join(exported)}) == []

    # Nothing was clean merely for being absent.
    assert len(published) + len(letters) == len(RECORDS) - 1
    assert len(published) >= len(GOOD) + len(ODD_HEADERS)
    assert b"invalid_json" in b"".join(exported)
    assert "Dead letters: " in worker.output
    first = orjson.loads(published[0].value)
    if emit == "record":
        assert (list(first), first["customer"]["name"]) == (list(GOOD[0]), "[PER]")
        assert dict(published[0].headers)["orthoner-offset"] == b"0"
    else:
        assert "Please write to" in first["redacted"]

    source = f"topic:{topics.dead_letter}"
    sent = run_cli("replay", source, "--bootstrap", topics.bootstrap, "--send-back")
    assert (sent.returncode, leaks_in({"replay": sent.stderr.encode()})) == (0, []), sent.stderr
    failed = [originals[int(dict(each.headers)["orthoner-offset"])] for each in letters]
    for original, back in zip(failed, topics.read(topics.input)[len(RECORDS) :], strict=True):
        assert (back.key, back.value) == (original.key, original.value)
        assert back.headers[:4] == original.headers[:4]


def test_a_compacted_output_needs_the_redaction_key_and_then_takes_tombstones(kafka, start_worker):
    topics = Topics.create(kafka, partitions=3, output={"cleanup.policy": "compact"})
    topics.publish({"key": EMAIL.encode(), "value": v} for v in (orjson.dumps(GOOD[1]), None))
    refused = start_worker(topics, "--redact", "PER")
    assert (refused.popen.wait(120), topics.committed()) == (1, 0)
    assert "is compacted" in refused.output
    worker = start_worker(topics, "--redact", "PER", env={"ORTHONER_REDACT_KEY": "k" * 32})
    topics.wait_until_committed(worker)
    result, tombstone = topics.read(topics.output)
    assert (result.key, len(result.key), tombstone.value) == (tombstone.key, 64, None)
    assert result.partition == topics.read(topics.input)[0].partition
