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
from orthoner._engines.loading import load_network
from orthoner._engines.network import Sentences
from orthoner._engines.probe import INT8_TOLERANCE
from orthoner._engines.vector_input import MAX_BATCH_SIZE
from orthoner._model.folder import LARGE_MODEL, ModelFolder
from orthoner._model.settings import ModelSettings
from orthoner._ops.local.server import claim_port
from tests.builds import using_build
from tests.harness.audit import essence
from tests.harness.servers import LocalServer, Topics, wait_until
from tests.servers import document, ids, results
from tests.support import run_cli

RAIN = ["Rain", "in", "Lisbon"]


@pytest.fixture(
    scope="module", params=["vectors", "codes", pytest.param("transformer", marks=pytest.mark.slow)]
)
def folder(request):
    """A model with each kind of encoder."""
    if request.param == "codes":
        return ModelFolder.open(LARGE_MODEL)
    return request.getfixturevalue("toy" if request.param == "vectors" else "shipped_transformer")


@pytest.fixture(scope="module")
def lexicon(folder):
    return folder.lexicon()


@pytest.fixture
def address(linux, folder, request):
    """Of a Triton that serves the model."""
    is_shipped = folder.manifest.encoder == "codes"
    return request.getfixturevalue("triton" if is_shipped else "repository_triton")


@pytest.fixture
def open_network(folder, lexicon):
    with ExitStack() as stack:

        def opened(**settings):
            network = load_network(ModelSettings(**settings), folder, lexicon)
            stack.callback(network.engine.close)
            return network

        yield opened


@pytest.fixture(
    params=["int8", "int8 without AVX2", "float32", pytest.param("triton", marks=pytest.mark.slow)]
)
def network(request, open_network):
    if request.param == "int8 without AVX2":
        with using_build(RUNNABLE[-1]):
            return open_network()
    if request.param == "triton":
        return open_network(triton=request.getfixturevalue("address"))
    return open_network(precision=request.param)


def emissions(network, *sentences):
    return network.emissions(Sentences.of(*sentences))


def submit(network, *sentences):
    codes, lengths, *_ = network.encode(Sentences.of(*sentences))
    return network.engine.submit(codes, lengths)


def statistics(address, model):
    """Requests, and the executions that they were merged into."""
    with tritonclient.grpc.InferenceServerClient(address) as client:
        [stats] = client.get_inference_statistics(model).model_stats
    return np.array([stats.inference_stats.success.count, stats.execution_count])


class TestEveryEngine:
    def test_it_gives_the_manifests_emissions(self, network, folder, request):
        probe = folder.manifest.probe
        network.engine.check()
        tolerance = INT8_TOLERANCE if "int8" in request.node.name else 0.02
        found = emissions(network, probe.words)
        assert found.dtype == np.float32
        assert found == pytest.approx(np.array(probe.emissions), abs=tolerance)

    def test_a_ragged_batch_gives_each_sentence_what_it_gets_alone(self, network):
        sentences = [RAIN, ["NATO", "北", "7", "von"] * 32, ["Oslo"], RAIN * 3, RAIN[::-1]]
        alone = np.concatenate([emissions(network, each) for each in sentences])
        assert emissions(network, *sentences) == pytest.approx(alone, abs=1e-4)

    def test_it_takes_more_sentences_than_a_server_does_at_once(self, network):
        count = MAX_BATCH_SIZE + 1
        expected = np.tile(emissions(network, RAIN), (count, 1))
        assert np.allclose(emissions(network, *[RAIN] * count), expected, rtol=0, atol=1e-4)

    def test_futures_may_be_awaited_in_any_order(self, network):
        futures = [submit(network, *[RAIN] * copies) for copies in (40, 1, 5)]
        five, one, forty = (len(future.result()) for future in reversed(futures))
        assert (five, forty) == (5 * one, 40 * one)

    def test_a_sentence_does_not_depend_on_the_languages_beside_it(self, network, open_network):
        sentences = [["Haus", "Rain"], ["дом", "Haus"], ["Haus", "Rain"]]
        mixed = Sentences.of(*sentences)._replace(
            languages=["de", "en"], language_of=np.array([1, 1, 0])
        )
        found = network.emissions(mixed)
        fresh = open_network(precision="float32")
        alone = [
            fresh.emissions(Sentences.of(e, lang=lang))
            for e, lang in zip(sentences, ["en", "en", "de"], strict=True)
        ]
        assert found == pytest.approx(np.concatenate(alone), abs=INT8_TOLERANCE)

    def test_a_failure_comes_through_the_future(self, network):
        codes, lengths, *_ = network.encode(Sentences.of(RAIN))
        assert network.engine.submit(np.tile(codes, 2), lengths).exception() is not None
        assert len(emissions(network, RAIN)) == 3


def test_concurrent_requests_of_like_length_are_merged(address, folder, open_network):
    sentences = [["word"] * length for length in (9, 11, 14)] * 20
    remote, reference = open_network(triton=address), open_network(precision="float32")
    encoded = [remote.encode(Sentences.of(each)) for each in sentences]
    before = statistics(address, folder.manifest.name)

    def since_before():
        return statistics(address, folder.manifest.name) - before

    futures = [remote.engine.submit(each.codes, each.lengths) for each in encoded]
    found = [each.for_tokens(own.result()) for each, own in zip(encoded, futures, strict=True)]
    # Triton's counts can lag behind its answers.
    wait_until(lambda: since_before()[0] >= 60, "Triton to count every request", 10)
    _, executions = since_before()
    assert executions < 60
    assert np.concatenate(found) == pytest.approx(emissions(reference, *sentences), abs=0.02)


def test_a_document_with_more_sentences_than_a_request_holds(triton):
    text = "It is raining in Lisbon. " * (4 * MAX_BATCH_SIZE + 1)
    with orthoner.load(LARGE_MODEL, triton=triton) as remote:
        [result] = remote.tag([text])
    assert len(result["entities"]) == 4 * MAX_BATCH_SIZE + 1
    assert essence(result) == essence(
        orthoner.load(LARGE_MODEL, precision="float32").tag([text])[0]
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


def test_the_engine_reports_an_outage_after_one_request(open_network):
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
        error = submit(open_network(triton=address), RAIN).exception()
        assert (type(error), len(requests)) == (UnavailableError, 1)
        done = run_cli("tag", "-", "--triton", address, stdin=document("a"))
    finally:
        server.stop(None)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Triton at {address}: UNAVAILABLE, restarting" in done.stderr


def copy_as(folder, repository, version):
    """The model under another version number."""
    target = shutil.copytree(folder.path, repository / folder.manifest.name / str(version))
    shutil.copy(folder.path.parent / "config.pbtxt", target.parent)
    manifest = msgspec.structs.replace(folder.manifest, version=version)
    (target / "manifest.json").write_bytes(msgspec.json.encode(manifest))
    return target


def test_workers_pin_their_version_and_refuse_another_model(
    linux, kafka, start_worker, toy, tmp_path
):
    import torch

    old, new = (copy_as(toy, tmp_path / "served", version) for version in (1, 2))
    # Triton's version 3 is not the workers' version 3, and it has no version 4.
    swapped = copy_as(toy, tmp_path / "served", 3) / "model.pt"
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
            "toy:1",
            "toy:2",
        }

        for version, message in (
            (3, "holds another model"),
            (4, "must serve toy version 4"),
        ):
            own = copy_as(toy, tmp_path / "own", version)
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
