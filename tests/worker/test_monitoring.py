"""Metrics, health, logs, traces, `doctor` and `bench`, on live workers."""

import re
from importlib.resources import files

import jsonschema
import orjson
import psutil
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes import messaging_attributes as conventions
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from orthoner._cli.app import app
from orthoner._ops.local.server import claim_port
from tests.deploy.tools import queries
from tests.harness.proxy import Proxy
from tests.harness.servers import Topics, wait_until
from tests.servers import document, fetch, http_server, results
from tests.support import ROOT, run_cli

RAIN = "It is raining in Lisbon \U0001fae0"
TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def scrape(port):
    families = text_string_to_metric_families(fetch(port, "/metrics")[1])
    return [sample for family in families for sample in family.samples]


def total(port, name, **labels):
    samples = (s for s in scrape(port) if s.name == f"orthoner_{name}")
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


def test_a_scrape_adds_up_all_processes_and_has_what_dashboard_and_alerts_ask(kafka, start_worker):
    topics, port = Topics.create(kafka, partitions=2), claim_port()
    worker = start_worker(topics, "--http-port", port, "--processes", 2, "--stall-timeout", 3)
    wait_until(
        lambda: len({s.labels["process"] for s in scrape(port) if "lag" in s.name}) == 2, worker
    )
    unusual = orjson.dumps({"text": "Oslo", "lang": "crh"})
    values = [*(document(n, RAIN) for n in range(10)), unusual, b"{"]
    topics.publish({"value": value, "partition": n % 2} for n, value in enumerate(values))
    wait_until(lambda: total(port, "records_total") == 12, worker)
    assert total(port, "records_total", process="1") == 6
    assert total(port, "dead_letters_total", code="invalid_json") == 1
    assert total(port, "words_total", lang="en") == 60
    assert total(port, "unknown_words_total", lang="en") == 10
    assert total(port, "documents_total", lang="other") == 1
    assert total(port, "entities_total", label="LOC") >= 10
    assert total(port, "latency_seconds_bucket", le="60.0") == 12
    assert fetch(port, "/readyz") == (200, "ok\n")

    samples = scrape(port)
    labels = {label for each in samples for label in each.labels} | {"job"}
    for query in queries():
        assert set(re.findall(r"orthoner_\w+", query)) <= {each.name for each in samples}
        assert set(re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))) <= labels
    section = (ROOT / "docs/deploying.md").read_text().split("## Metrics")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))
    listed = {f"orthoner_{name}" for name in re.findall(r"\w+", first_cells)}
    of_lists = set(re.findall(r"`(orthoner_[a-z_]+)`", (ROOT / "docs/customising.md").read_text()))
    names = {re.sub("_(bucket|sum|count)$", "", s.name) for s in samples if "orthoner" in s.name}
    assert names - of_lists == listed - of_lists

    child = psutil.Process(int(re.search(r"worker 1 as process (\d+)", worker.output)[1]))
    child.suspend()
    wait_until(
        lambda: fetch(port, "/healthz") == (503, "Worker 1 has not polled for 3 s.\n"), worker
    )
    child.resume()
    wait_until(lambda: fetch(port, "/healthz")[0] == 200, worker)


def test_readiness_follows_triton_and_kafka_and_liveness_does_not(
    topics, triton_server, start_worker
):
    def becomes_unready_for(name):
        wait_until(lambda: name in fetch(port, "/readyz")[1], worker)
        assert fetch(port, "/healthz")[0] == 200

    port, [triton] = claim_port(), psutil.Process(triton_server.popen.pid).children()
    flags = ("--triton", triton_server.address, "--model", "multilingual-small")
    flags += ("--triton-timeout", 2, "--log-format", "json", "--http-port", port)
    with Proxy() as proxy:
        worker = start_worker(topics, *flags, "--consumer-option", f"proxy_url={proxy.url}")
        worker.wait_for("Generation")
        wait_until(lambda: fetch(port, "/readyz")[0] == 200, worker)
        triton.suspend()
        try:
            topics.publish([document("a"), document("b")])
            becomes_unready_for("Triton")
            wait_until(lambda: total(port, "lag_records") == 2, worker)
        finally:
            triton.resume()
        wait_until(lambda: fetch(port, "/readyz")[0] == 200, worker)
        proxy.flowing.clear()
        becomes_unready_for("Kafka")
        proxy.flowing.set()
        assert worker.stop() == 0
    lines = list(map(orjson.loads, worker.output.splitlines()))
    assert {"time", "level", "logger", "message"} == {key for line in lines for key in line}


def test_a_span_continues_the_producers_trace(topics, start_worker):
    spans = []

    def collect(request, body):
        assert request.path == "/v1/traces"
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            spans.extend(resource.scope_spans[0].spans)
        return 200, b""

    sampled = f"00-{TRACE}-{PARENT}-01".encode()
    parents = [sampled, sampled[:-1] + b"0", b"\xff broken"]
    records = [
        {"value": document(n), "headers": [("traceparent", p)]} for n, p in enumerate(parents)
    ]
    topics.publish([*records, document(3), records[0] | {"value": b"{"}])
    topics.publish([records[0] | {"key": b"k", "value": None}])
    with http_server(collect) as url:
        worker = start_worker(topics, "--otlp-endpoint", url)
        topics.wait_until_committed(worker)
        assert worker.stop() == 0
    assert [(s.trace_id.hex(), s.parent_span_id.hex(), s.status.message) for s in spans] == [
        (TRACE, PARENT, ""),
        (TRACE, PARENT, "invalid_json"),
        (TRACE, PARENT, ""),
    ]
    plain, failed, tombstone = (
        {each.key: each.value.ListFields()[0][1] for each in span.attributes} for span in spans
    )
    assert (spans[0].name, spans[0].kind) == (
        f"process {topics.input}",
        spans[0].SPAN_KIND_CONSUMER,
    )
    assert {key: value for key, value in plain.items() if not key.startswith("orthoner.")} == {
        conventions.MESSAGING_SYSTEM: "kafka",
        conventions.MESSAGING_OPERATION_NAME: "process",
        conventions.MESSAGING_OPERATION_TYPE: "process",
        conventions.MESSAGING_CONSUMER_GROUP_NAME: topics.group,
        conventions.MESSAGING_DESTINATION_NAME: topics.input,
        conventions.MESSAGING_DESTINATION_PARTITION_ID: "0",
        conventions.MESSAGING_KAFKA_OFFSET: 0,
    }
    assert failed["error.type"] == "invalid_json"
    assert tombstone[conventions.MESSAGING_KAFKA_MESSAGE_TOMBSTONE] is True
    passed_on = [dict(each.headers).get("traceparent") for each in topics.read(topics.output)[:4]]
    assert passed_on == [f"00-{TRACE}-{spans[0].span_id.hex()}-01".encode(), *parents[1:], None]


def test_real_output_fits_the_published_schemas(topics, start_worker, tmp_path):
    schemas = files("orthoner") / "schemas"
    channels = yaml.safe_load((schemas / "asyncapi.yaml").read_text())["channels"]
    messages = {name: each for c in channels.values() for name, each in c["messages"].items()}

    def schema_of(name):
        return orjson.loads((schemas / messages[name]["payload"]["$ref"]).read_bytes())

    sent = [{"id": 7, "text": "Oslo, 5 May", "url": "u"}, {"text": "", "lang": None}]
    topics.publish([*map(orjson.dumps, sent), b"[]"])
    (names := tmp_path / "names.csv").write_text("name,label\nOslo,LOC\n")
    flags = ("--rules", "--copy-text", "--copy-fields", "url", "--names", names, "--redact", "LOC")
    start_worker(topics, *flags)
    topics.wait_until_committed()
    for value, result in zip(sent, results(topics), strict=True):
        jsonschema.validate(value, schema_of("document"))
        jsonschema.validate(result, schema_of("result"))
        assert result.keys() == schema_of("result")["properties"].keys()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(result | {"entities": [{}]}, schema_of("result"))
    [letter] = topics.read(topics.dead_letter)
    headers = {name: value.decode() for name, value in letter.headers}
    jsonschema.validate(headers, messages["deadLetter"]["headers"])


def test_the_doctor_passes_a_sound_set_up_and_names_every_fault(tagger, topics, triton, tmp_path):
    done = run_cli("doctor", *topics.flags(), "--triton", triton)
    verdicts = [line.split()[0] for line in done.stdout.splitlines() if not line.startswith("hint")]
    assert (done.returncode, verdicts) == (0, ["ok"] * 9)
    faults = ("--output", "absent", "--model", "multilingual-xl")
    done = run_cli("doctor", *topics.flags(), *faults, env={"ORTHONER_CACHE": str(tmp_path)})
    cache, topic = (line for line in done.stdout.splitlines() if line.startswith("FAIL"))
    assert (done.returncode, "orthoner prepare" in cache, "--create-topics" in topic) == (
        1,
        True,
        True,
    )
    assert "FAIL  broker" in run_cli("doctor", "--bootstrap", f"127.0.0.1:{claim_port()}").stdout


def test_the_doctor_misses_the_detector_in_a_read_only_cache(tagger, tmp_path, monkeypatch):
    monkeypatch.setenv("ORTHONER_CACHE", str(tmp_path))
    assert CliRunner().invoke(app, ["doctor"]).exit_code == 0
    monkeypatch.setattr("os.access", lambda path, mode: False)  # Root may write anywhere.
    assert "lacks the language detector" in CliRunner().invoke(app, ["doctor"]).output


def test_bench_reports_and_leaves_no_topic(tagger, topics):
    lines = b"\n".join(document(n, f"{RAIN} {n}") for n in range(200))
    done = run_cli("bench", "-", "--bootstrap", topics.bootstrap, "--json", stdin=lines)
    report = orjson.loads(done.stdout)
    assert report["words_per_second"] == pytest.approx(7 * report["documents_per_second"], rel=0.02)
    assert "Give more documents" in done.stderr or report["seconds"] >= 3
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p99"]
    with topics.admin() as admin:
        wait_until(lambda: not any("bench" in name for name in admin.list_topics()), "deletion", 20)
