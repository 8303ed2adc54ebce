import re
import signal
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx2
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from orthoner import SetupError, UnavailableError
from orthoner._http.access import Access
from orthoner._http.settings import HttpSettings
from orthoner._ops.local.server import claim_port
from orthoner._service.probes import serving
from orthoner._service.settings import MonitoringSettings
from orthoner._service.snapshot import Snapshot
from tests.harness.servers import ORTHONER, Process, wait_until
from tests.servers import fetch
from tests.support import ROOT, tag_one

OSLO = {"id": "a", "text": "Rain in Oslo"}


def post(server, value=OSLO, **options):
    given = {"json": value} if isinstance(value, dict | list) else {"content": value}
    return server.client.post("/v1/tag", **given, **options)


def fault(response):
    return response.status_code, response.json()["error"]


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    samples = (s for family in families for s in family.samples if s.name == f"orthoner_{name}")
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


@contextmanager
def held(server, count):
    """One request is in the engine and `count` more wait. Yields their futures."""
    entered, released = Event(), Event()
    server.engine.before_call = lambda codes: entered.set() or released.wait(60)
    with ThreadPoolExecutor(count + 1) as pool:
        futures = [pool.submit(post, server, OSLO | {"id": 0})]
        entered.wait(60)
        futures += [pool.submit(post, server, OSLO | {"id": n + 1}) for n in range(count)]
        wait_until(lambda: metric(server, "http_queue_bytes") == 1024 * (count + 1), "the queue")
        try:
            yield futures
        finally:
            released.set()


def test_answers_are_those_of_tag_and_fit_the_openapi(serve):
    server = serve()
    one = post(server)
    array = [{"text": "Ada"}, {"text": 5}, "Oslo", {"text": "x", "lang": "km"}]
    several = post(server, array)
    assert one.json() == tag_one(OSLO["text"], {"oslo": "B-LOC"})
    assert [(each["id"], each.get("error")) for each in several.json()] == [
        (1, None),
        (2, "invalid_document"),
        (3, "invalid_document"),
        (4, "unsupported_language"),
    ]
    assert post(server, b"\xef\xbb\xbf\r\n[]").json() == []
    api = server.client.get("/openapi.json").json()
    operation = api["paths"]["/v1/tag"]["post"]

    def check(status, value):
        body = operation["responses"][str(status)] if status else operation["requestBody"]
        schema = body["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": api["components"]})

    check(None, array)  # What is answered with 200 is a valid request.
    for response in (one, several, post(server, b"{")):
        check(response.status_code, response.json())
    with pytest.raises(jsonschema.ValidationError):
        check(200, one.json() | {"entities": [{}]})
    assert metric(server, "records_total", outcome="result") == 2
    assert metric(server, "http_answers_total", status="400") == 1
    assert metric(server, "latency_seconds_count") == 4


def test_a_bad_request_gets_a_code_and_the_server_goes_on(serve):
    server = serve(max_request_bytes=5000, max_request_documents=2)
    for body, expected, remedy in [
        (b"", (400, "invalid_json"), "or one array"),
        (b'[{"text": "a"},', (400, "invalid_json"), "or one array"),
        ('[{"text": "é"}]'.encode("cp1252"), (400, "invalid_encoding"), "UTF-8"),
        (b'{"body": "a"}', (400, "invalid_document"), "--text-field"),
        (b"[" * 2000 + b"]" * 2000, (413, "input_too_large"), "nests"),
        ([OSLO] * 3, (413, "input_too_large"), "--max-request-documents"),
        (b" " * 3_000_000, (413, "input_too_large"), "--max-request-bytes"),
        (iter([b" " * 3000] * 2), (413, "input_too_large"), "--max-request-bytes"),
    ]:
        response = post(server, body)
        assert fault(response) == expected
        assert remedy in response.json()["detail"]
    assert fault(post(server, headers={"Content-Encoding": "gzip"})) == (415, "invalid_encoding")
    assert fault(server.client.get("/v1/tag")) == (405, "no_such_route")
    assert fault(server.client.post("/tag")) == (404, "no_such_route")
    assert (post(server).status_code, metric(server, "http_queue_bytes")) == (200, 0)


def test_a_body_that_stalls_gives_its_room_back(serve, monkeypatch):
    monkeypatch.setattr("orthoner._http.endpoint.BODY_SECONDS", 0.1)
    server = serve()

    def stalling():
        yield b"{"
        wait_until(lambda: metric(server, "http_answers_total", status="408"), "the refusal")

    assert fault(post(server, stalling())) == (408, "timeout")
    assert metric(server, "http_queue_bytes") == 0


def test_a_delete_has_no_result(serve):
    server = serve(messages={"text_field": "after.body", "null_is_tombstone": True})
    assert post(server, {"after": None}).status_code == 204
    assert len(post(server, [{"after": None}, {"after": {"body": "Oslo"}}]).json()) == 1


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses_more(serve):
    server = serve(max_queue_bytes=5 * 1024)
    with held(server, 4) as futures:
        refused = post(server)
    assert (*fault(refused), refused.headers["Retry-After"]) == (429, "overloaded", "1")
    assert [each.result().json()["id"] for each in futures] == [0, 1, 2, 3, 4]
    assert list(map(len, server.engine.calls)) == [1, 4]
    assert post(server, {"text": "Oslo " * 2000}).status_code == 200


def test_stopping_answers_every_request_that_is_in(serve):
    server = serve(drain_timeout=60)
    with held(server, 1) as futures:
        server.stop()
    assert [each.result().status_code for each in futures] == [200, 200]
    server.job.result(30)


def test_requests_that_outlast_the_drain_are_told_to_try_again(serve):
    server = serve(drain_timeout=0)
    with held(server, 1) as futures:
        server.stop()
        server.job.result(30)
        assert [fault(each.result()) for each in futures] == [(503, "unavailable")] * 2


def test_a_record_comes_back_with_its_shape(serve):
    server = serve(model={"redact": "PER"}, messages={"emit": "record"})
    sent = {"n": 1.50, "notes": [{"by": "Ask Ada", "ok": True}], "none": None}
    cleaned = sent | {"notes": [{"by": "Ask [PER]", "ok": True}]}
    assert post(server, sent).json() == cleaned
    assert post(server, [sent, "Ada", None]).json() == [cleaned, "[PER]", None]


def test_an_outage_of_the_engine_fails_readiness_until_it_ends(serve, monkeypatch):
    def away(*arguments):
        raise UnavailableError("Triton is down.")

    monkeypatch.setattr("orthoner._http.batcher._CHECK_SECONDS", 0.05)
    server = serve()
    server.engine.before_call = server.engine.check = away
    assert fault(post(server)) == (503, "unavailable")
    assert [server.client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    server.engine.before_call = server.engine.check = lambda *arguments: None
    wait_until(lambda: server.client.get("/readyz").text == "ok\n", "the engine")
    assert post(server).status_code == 200


def test_a_token_guards_tagging_alone_and_can_be_rotated(serve, tmp_path):
    def status(header):
        return post(server, headers={"Authorization": header}).status_code

    (token := tmp_path / "token").write_text("old\r\n")
    server = serve(token_file=str(token))
    assert fault(post(server)) == (401, "unauthorized")
    assert list(map(status, ["Bearer old", "Basic old", b"Bearer \xe9"])) == [200, 401, 401]
    assert server.client.get("/healthz").status_code == 200
    token.write_text("new")
    assert list(map(status, ["Bearer old", "bearer new"])) == [401, 200]
    token.write_text("")
    assert status("Bearer") == 401
    with pytest.raises(SetupError, match="is empty"):
        serve(token_file=str(token))


@pytest.mark.parametrize(
    "token", ["grün", "пароль", "می\u200cرود", "two\twords", "a\xa0b", "🔑=+/"]
)
def test_any_token_that_fits_in_a_header_works(serve, monkeypatch, token):
    monkeypatch.setenv("ORTHONER_TOKEN", token)
    server = serve()
    spellings = [token, unicodedata.normalize("NFD", token), token + "x"]
    answers = [post(server, headers={"Authorization": f"Bearer {t}".encode()}) for t in spellings]
    assert [each.status_code for each in answers] == [200, 200, 401]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_a_public_address_needs_a_token_or_a_flag(monkeypatch, host):
    with pytest.raises(SetupError, match=r"--token-file .* --allow-anonymous"):
        Access(HttpSettings(host=host))
    assert Access(HttpSettings(host=host, allow_anonymous=True)).allows_host("ner.example.com")
    monkeypatch.setenv("ORTHONER_TOKEN", "secret")
    assert Access(HttpSettings(host=host)).allows_host("ner.example.com")
    assert not Access(HttpSettings(host=host, allowed_hosts="ner")).allows_host("ner.example.com")


def test_loopback_answers_only_to_its_own_names(serve):
    def statuses(server, *hosts):
        return {server.client.get("/", headers={"Host": each}).status_code for each in hosts}

    plain, named = serve(), serve(allowed_hosts="*.Example.com")
    assert statuses(plain, "localhost:1", "LOCALHOST.", "a.localhost", "[::1]:80", "[::1]") == {200}
    assert statuses(plain, "a.example.com", "localhost.example.com", "127.0.0.1.example") == {403}
    assert fault(post(plain, headers={"Host": "example.com"})) == (403, "forbidden_host")
    assert (statuses(named, "a.example.com:443"), statuses(named, "example.org")) == ({200}, {403})


def test_the_manual_has_the_metrics_that_a_worker_lacks(serve):
    shown = set(re.findall(r"^# TYPE (orthoner_\w+)", serve().client.get("/metrics").text, re.M))
    manual = (ROOT / "docs/serving.md").read_text()
    assert {each for each in shown if "_http_" in each} == set(
        re.findall(r"orthoner_http\w+", manual)
    )
    assert "orthoner_kafka_up" not in shown


def test_a_workers_routes_are_as_released():
    settings = MonitoringSettings(http_port=(port := claim_port()))
    with serving(settings, lambda: [Snapshot()]):
        assert fetch(port, "/healthz?x=1") == (200, "ok\n")
        assert fetch(port, "/readyz") == (503, "Worker 0 waits for the model to load.\n")
        assert "process_cpu_seconds_total" in fetch(port, "/metrics")[1]
        for path in ("/", "/metrics/", "/v1/tag"):
            assert fetch(port, path) == (404, "The routes are /metrics, /healthz and /readyz.\n")
        with pytest.raises(SetupError, match="Choose another --http-port"), serving(settings, list):
            pass
    assert fetch(port, "/healthz")[0] is None


@pytest.mark.slow
def test_a_worker_without_a_port_imports_no_server():
    code = "import sys, orthoner._cli.app, orthoner._worker.service; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "orthoner._worker.loop" in modules
    assert not {"uvicorn", "starlette"} & set(modules)


@pytest.mark.slow
def test_the_command_reloads_on_sighup_and_ends_on_sigterm(tmp_path):
    (names := tmp_path / "names.csv").write_text("zork,GAME\n")
    command = [*ORTHONER, "serve", "--port", 0, "--names", names, "--lang", "en"]
    with Process(command, tmp_path / "log") as server:
        [url] = re.findall(r"ready on (http://127.0.0.1:\d+)", server.wait_for("ready on").output)
        server.popen.send_signal(signal.SIGHUP)
        server.wait_for("Reloaded --names")
        result = httpx2.post(f"{url}/v1/tag", json={"text": "zork"}, timeout=60, trust_env=False)
        assert [each["label"] for each in result.json()["entities"]] == ["GAME"]
        assert server.stop() == 0
