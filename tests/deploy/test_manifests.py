"""The manifests' own commands and variables, with local servers in place of their addresses."""

import shutil
import subprocess

import httpx2
import pytest

from orthoner._ops.local.server import claim_port
from tests.deploy.tools import CHART, compose_services, image_variables, pod_of, rendered
from tests.harness.servers import ORTHONER, LocalServer, Process, Topics, wait_until
from tests.servers import document, fetch, ids
from tests.support import ROOT

POLL_OFTEN = "--repository-poll-secs=1"


def run_worker(arguments, variables, topics, probes, log):
    port = claim_port()
    here = {"ORTHONER_HTTP_HOST": "127.0.0.1", "ORTHONER_HTTP_PORT": str(port)}
    image = {key: value for key, value in image_variables().items() if key != "ORTHONER_CACHE"}
    with Process([*ORTHONER, *arguments], log, image | variables | here) as worker:
        worker.wait_for("Generation")
        wait_until(lambda: all(fetch(port, path)[0] == 200 for path in probes), worker)
        topics.publish([document("a")])
        topics.wait_until_committed(worker)
        assert worker.stop() == 0
    assert ids(topics) == ["a"]


def add_model(folder):
    """The least that Triton's Python backend loads."""
    (folder / "1").mkdir(parents=True)
    (folder / "1/model.py").write_text("class TritonPythonModel:\n    def execute(self, _): ...")
    tensor = 'name: "x" data_type: TYPE_FP32 dims: [1]'
    (folder / "config.pbtxt").write_text(
        f'backend: "python" input {{{tensor}}} output {{{tensor}}}'
    )


def test_the_charts_pods(linux, tagger, topics, tmp_path):
    def render(**more):
        names = {"input": topics.input, "output": topics.output, "dead-letter": topics.dead_letter}
        settings = {"bootstrap": topics.bootstrap, "group": topics.group} | names | more
        # The cascade's second model is the one that needs no base from the hub.
        values = {"settings": settings | {"second-model": "multilingual-large"}}
        gpu = ("--values", CHART / "values-gpu.yaml")
        return rendered(tmp_path, *gpu, ownModels={"claimName": "tuned"}, **values)

    pod = pod_of(render(), "ner-triton")
    places = {"/opt/orthoner/model_repo": ROOT / "model_repo", " /models": f" {tmp_path}/models"}
    *shell, script = pod["initContainers"][0]["command"]
    for place, own in places.items():
        script = script.replace(place, str(own))
    subprocess.run([*shell, script], check=True)
    for unused in ("multilingual-small", "multilingual-xl"):
        shutil.rmtree(tmp_path / "models" / unused)
    # The chart asks for a GPU, and this Triton must do without.
    for config in tmp_path.glob("models/*/config.pbtxt"):
        assert "KIND_GPU" in config.read_text()
        config.write_text(config.read_text().replace("KIND_GPU", "KIND_CPU"))
    (own := tmp_path / "own-models").mkdir()
    [container], http_port = pod["containers"], claim_port()
    program, repository, *options = container["args"]
    assert (program, repository) == ("tritonserver", "--model-repository=/models")
    options += ["--allow-http=true", "--http-address=127.0.0.1", f"--http-port={http_port}"]
    options = [*(each.replace("/own-models", str(own)) for each in options), POLL_OFTEN]
    flags = [f"--set={option.removeprefix('--')}" for option in options]
    with LocalServer("triton", tmp_path, "--repository", tmp_path / "models", *flags) as triton:
        resources = render(triton=triton.ready().address)
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            path = container[probe]["httpGet"]["path"]
            wait_until(lambda path=path: fetch(http_port, path)[0] == 200, triton, 10)
        (tmp_path / "orthoner.toml").write_text(
            resources["ConfigMap", "ner-worker"]["data"]["orthoner.toml"]
        )
        [worker] = pod_of(resources, "ner-worker")["containers"]
        mount = worker["volumeMounts"][0]["mountPath"]
        variables = {e["name"]: e["value"].replace(mount, str(tmp_path)) for e in worker["env"]}
        probes = [each["httpGet"]["path"] for key, each in worker.items() if key.endswith("Probe")]
        assert str(worker["ports"][0]["containerPort"]) == image_variables()["ORTHONER_HTTP_PORT"]
        run_worker(worker["args"], variables, topics, probes, tmp_path / "worker.log")
        add_model(own / "mine")
        wait_until(lambda: fetch(http_port, "/v2/models/mine/versions/1/ready")[0] == 200, triton)


@pytest.mark.usefixtures("tagger")
def test_the_compose_files_worker(kafka, triton, tmp_path):
    service, topics = compose_services("cpu")["worker"], Topics(kafka, f"compose-{claim_port()}")
    local = {"BOOTSTRAP": kafka, "TRITON": triton, "GROUP": topics.group, "INPUT": topics.input}
    local |= {"OUTPUT": topics.output, "DEAD_LETTER": topics.dead_letter}
    given = [key for key, value in service["environment"].items() if value is not None]
    variables = {key: local[key.removeprefix("ORTHONER_")] for key in given}
    run_worker(service["command"], variables, topics, ["/readyz"], tmp_path / "worker.log")


def project(folder, version, names):
    """As the kubelet writes a ConfigMap: into a new folder, and then it swaps one link."""
    (folder / version).mkdir(parents=True)
    (folder / version / "names.csv").write_text(f"name,label\n{names}\n")
    (folder / "..new").symlink_to(version)
    (folder / "..new").replace(folder / "..data")


@pytest.mark.slow
def test_the_charts_server_follows_the_list_in_its_config_map(tmp_path):
    lists = {"configMap": "a", "names": "names.csv"}
    serve = {"enabled": True, "settings": {"allow-anonymous": True}}
    values = {"settings": {"bootstrap": "unused:1"}, "lists": lists, "serve": serve}
    resources = rendered(tmp_path, "--values", CHART / "values-cpu.yaml", **values)
    [container], port = pod_of(resources, "ner-serve")["containers"], claim_port()
    written = resources["ConfigMap", "ner-serve"]["data"]["orthoner.toml"]
    (tmp_path / "orthoner.toml").write_text(
        written.replace(container["volumeMounts"][1]["mountPath"], str(tmp_path / "lists"))
    )
    project(tmp_path / "lists", "..1", "zorbit,TOOL")
    (tmp_path / "lists/names.csv").symlink_to("..data/names.csv")
    here = {"0.0.0.0": "127.0.0.1", str(container["ports"][0]["containerPort"]): str(port)}
    command = [*ORTHONER, *(here.get(each, each) for each in container["args"])]
    variables = {container["env"][0]["name"]: str(tmp_path / "orthoner.toml")}

    def labels():
        reply = httpx2.post(f"http://127.0.0.1:{port}/v1/tag", json={"text": "we use zorbit"})
        return [each["label"] for each in reply.json()["entities"]]

    with Process(command, tmp_path / "log", variables) as server:
        server.wait_for("is ready")
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert fetch(port, container[probe]["httpGet"]["path"])[0] == 200
        assert labels() == ["TOOL"]
        project(tmp_path / "lists", "..2", "zorbit,PRODUCT")
        wait_until(lambda: labels() == ["PRODUCT"], server)
