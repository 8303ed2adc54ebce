"""What the pipeline may expect of every engine, and what is Triton's own."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import msgspec
import numpy as np
import orjson
import psutil
import pytest
import tritonclient.grpc
import trustme

import orthoner
from orthoner import UnavailableError
from orthoner._base.kernels.library import RUNNABLE
from orthoner._engines.encoding import english_codes
from orthoner._engines.format1 import MAX_BATCH_SIZE
from orthoner._engines.probe import INT8_TOLERANCE
from orthoner._engines.runtimes import load_runtime
from orthoner._model.folder import ModelFolder
from orthoner._model.settings import ModelSettings
from orthoner._ops.local.server import claim_port
from orthoner._text.words import Words
from tests.builds import using_build
from tests.harness.audit import essence
from tests.harness.servers import LocalServer, Topics, wait_until
from tests.servers import document, ids, results
from tests.support import run_cli

RAIN = ["Rain", "in", "Lisbon"]


@pytest.fixture(scope="module", params=["multilingual", "multilingual-large"])
def folder(request):
    """A model of each format."""
    return ModelFolder.open(request.param)


@pytest.fixture(scope="module")
def lexicon(folder):
    return folder.lexicon()


@pytest.fixture
def open_runtime(folder, lexicon):
    with ExitStack() as stack:

        def opened(**settings):
            runtime = load_runtime(ModelSettings(**settings), folder, lexicon)
            stack.callback(runtime.engine.close)
            return runtime

        yield opened


@pytest.fixture(
    params=["int8", "int8 without AVX2", "float32", pytest.param("triton", marks=pytest.mark.slow)]
)
def runtime(request, open_runtime):
    if request.param == "int8 without AVX2":
        with using_build(RUNNABLE[-1]):
            return open_runtime()
    if request.param == "triton":
        return open_runtime(triton=request.getfixturevalue("triton"))
    return open_runtime(precision=request.param)


def submit(runtime, *sentences):
    codes = english_codes(runtime.encode, [word for each in sentences for word in each])
    return runtime.engine.submit(codes, np.array(list(map(len, sentences))))


def statistics(address, model):
    """Requests, and the executions that they were merged into."""
    with tritonclient.grpc.InferenceServerClient(address) as client:
        [stats] = client.get_inference_statistics(model).model_stats
    return np.array([stats.inference_stats.success.count, stats.execution_count])


class TestEveryEngine:
    def test_it_gives_the_manifests_emissions(self, runtime, folder):
        probe = folder.manifest.probe
        runtime.engine.check()
        tolerance = INT8_TOLERANCE if getattr(runtime.engine, "is_quantised", False) else 0.01
        emissions = submit(runtime, probe.words).result()
        assert emissions.dtype == np.float32
        assert emissions == pytest.approx(np.array(probe.emissions), abs=tolerance)

    def test_a_ragged_batch_gives_each_sentence_what_it_gets_alone(self, runtime):
        sentences = [RAIN, ["NATO", "北", "7", "von"] * 32, ["Oslo"], RAIN * 3, RAIN[::-1]]
        alone = np.concatenate([submit(runtime, each).result() for each in sentences])
        assert submit(runtime, *sentences).result() == pytest.approx(alone, abs=1e-4)

    def test_it_takes_more_sentences_than_a_server_does_at_once(self, runtime):
        count = MAX_BATCH_SIZE + 1
        expected = np.tile(submit(runtime, RAIN).result(), (count, 1))
        assert submit(runtime, *[RAIN] * count).result() == pytest.approx(expected, abs=1e-4)

    def test_futures_may_be_awaited_in_any_order(self, runtime):
        futures = [submit(runtime, RAIN * copies) for copies in (40, 1, 5)]
        assert [len(future.result()) for future in reversed(futures)] == [15, 3, 120]

    def test_a_code_does_not_depend_on_the_words_and_languages_beside_it(self, runtime):
        words, languages = ["Haus", "дом", "Haus", "Rain"], ["ru", "en", "de"]
        language_of = np.array([2, 0, 1, 1])
        together, _ = runtime.encode(Words.of(words), languages, language_of)
        alone = [
            runtime.encode(Words.of([word]), languages, language_of[[index]])[0]
            for index, word in enumerate(words)
        ]
        found, expected = (
            runtime.engine.submit(codes, np.array([4])).result()
            for codes in (together, np.concatenate(alone))
        )
        assert found == pytest.approx(expected, abs=0.05)

    def test_a_failure_comes_through_the_future(self, runtime):
        too_wide = np.tile(english_codes(runtime.encode, RAIN), 2)
        assert runtime.engine.submit(too_wide, np.array([3])).exception() is not None
        assert len(submit(runtime, RAIN).result()) == 3


def test_concurrent_requests_of_like_length_are_merged(triton, folder, open_runtime):
    sentences = [["word"] * length for length in (9, 11, 14)] * 20
    remote, reference = open_runtime(triton=triton), open_runtime(precision="float32")
    codes = english_codes(remote.encode, ["word"] * 14)
    before = statistics(triton, folder.manifest.name)

    def since_before():
        return statistics(triton, folder.manifest.name) - before

    futures = [remote.engine.submit(codes[: len(s)], np.array([len(s)])) for s in sentences]
    emissions = np.concatenate([future.result() for future in futures])
    # Triton's counts can lag behind its answers.
    wait_until(lambda: since_before()[0] >= 60, "Triton to count every request", 10)
    _, executions = since_before()
    assert executions < 60
    assert emissions == pytest.approx(submit(reference, *sentences).result(), abs=1e-3)


def test_a_document_with_more_sentences_than_a_request_holds(triton, folder):
    text = "It is raining in Lisbon. " * (4 * MAX_BATCH_SIZE + 1)
    with orthoner.load(folder.path, triton=triton) as remote:
        [result] = remote.tag([text])
    assert len(result["entities"]) == 4 * MAX_BATCH_SIZE + 1
    assert essence(result) == essence(
        orthoner.load(folder.path, precision="float32").tag([text])[0]
    )


def test_the_worker_retries_calls_past_the_deadline(linux, topics, start_worker, tmp_path):
    with LocalServer("triton", tmp_path) as server:
        worker = start_worker(topics, "--triton", server.ready().address, "--triton-timeout", "0.3")
        worker.wait_for("Generation")
        [process] = psutil.Process(server.popen.pid).children()
        process.suspend()
        topics.publish([document("a")])
        worker.wait_for("DEADLINE_EXCEEDED")
        process.resume()
        topics.wait_until_committed(worker)
    assert (ids(topics), topics.read(topics.dead_letter)) == (["a"], [])


def test_a_triton_that_is_down_is_an_outage(tagger):
    with pytest.raises(UnavailableError, match="gRPC port"):
        orthoner.load(triton=f"127.0.0.1:{claim_port()}")


def test_the_engine_reports_an_outage_after_one_request(open_runtime):
    requests = []

    def refuse(request, context):
        requests.append(request)
        context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")

    methods = {"ModelInfer": grpc.unary_unary_rpc_method_handler(refuse)}
    service = grpc.method_handlers_generic_handler("inference.GRPCInferenceService", methods)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        error = submit(open_runtime(triton=address), RAIN).exception()
        assert (type(error), len(requests)) == (UnavailableError, 1)
        done = run_cli("tag", "-", "--triton", address, stdin=document("a"))
    finally:
        server.stop(None)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Triton at {address}: UNAVAILABLE, restarting" in done.stderr


def copy_as(folder, repository, version):
    """The first model under another version number."""
    target = shutil.copytree(folder.path, repository / "multilingual" / str(version))
    shutil.copy(folder.path.parent / "config.pbtxt", target.parent)
    manifest = msgspec.structs.replace(folder.manifest, version=version)
    (target / "manifest.json").write_bytes(msgspec.json.encode(manifest))
    return target


def test_workers_pin_their_version_and_refuse_another_model(linux, kafka, start_worker, tmp_path):
    import torch

    folder = ModelFolder.open("multilingual")
    old, new = (copy_as(folder, tmp_path / "served", version) for version in (1, 2))
    # Triton's version 3 is not the workers' version 3, and it has no version 4.
    swapped = copy_as(folder, tmp_path / "served", 3) / "model.pt"
    model = torch.jit.load(swapped)
    model.context.output.bias.data += 1
    model.save(swapped)
    with LocalServer("triton", tmp_path, "--repository", tmp_path / "served") as server:
        server.ready()
        topics = Topics.create(kafka, partitions=2)
        workers = [
            start_worker(topics, "--triton", server.address, "--model", m) for m in (old, new)
        ]
        for worker in workers:
            wait_until(
                lambda worker=worker: (
                    worker.output.splitlines()[-1:]
                    and worker.output.splitlines()[-1].count(topics.input) == 1
                ),
                worker,
            )
        topics.publish({"value": document(n), "partition": n} for n in range(2))
        topics.wait_until_committed()
        assert {result["model"] for result in results(topics)} == {
            "multilingual:1",
            "multilingual:2",
        }

        for version, message in (
            (3, "holds another model"),
            (4, "must serve multilingual version 4"),
        ):
            own = copy_as(folder, tmp_path / "own", version)
            worker = start_worker(topics, "--triton", server.address, "--model", own)
            assert worker.wait_for(message).popen.wait(30) == 1


def test_tls_and_auth_headers(linux, tagger, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for name in ("server", "client"):
        issued = authority.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(tmp_path / f"{name}.pem")
        issued.private_key_pem.write_to_path(tmp_path / f"{name}.key")
    options = {
        "grpc-use-ssl-mutual": "true",
        "grpc-root-cert": tmp_path / "ca.pem",
        "grpc-server-cert": tmp_path / "server.pem",
        "grpc-server-key": tmp_path / "server.key",
        "grpc-restricted-protocol": "inference:token=hunter2",
    }
    with LocalServer(
        "triton", tmp_path, *(f"--set={key}={value}" for key, value in options.items())
    ) as server:
        server.ready()

        def tag(authority_file, token):
            flags = ("--triton", server.address, "--triton-ca-file", authority_file)
            flags += ("--triton-cert-file", "client.pem", "--triton-key-file", "client.key")
            env = {"ORTHONER_TRITON_HEADERS": f"Triton-GRPC-Protocol-Token: {token}"}
            done = run_cli("tag", "-", *flags, stdin=document("a"), env=env, cwd=tmp_path)
            assert token not in done.stderr
            return done

        assert orjson.loads(tag("ca.pem", "hunter2").stdout)["id"] == "a"
        assert "ORTHONER_TRITON_HEADERS" in tag("ca.pem", "hunter3").stderr
        assert "certificate files" in tag("other.pem", "hunter2").stderr
