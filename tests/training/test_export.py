import shutil

import numpy as np
import orjson
import pytest
import safetensors.numpy
import torch
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

import orthoner
from orthoner import SetupError
from orthoner._model.folder import find_model
from orthoner_train.export import vectors as exporting
from orthoner_train.export.vectors import random_inputs
from tests.training.conftest import DIMENSION, export


@pytest.fixture
def copy(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "toy" / "1")


def edit_manifest(folder, change):
    manifest = orjson.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_bytes(orjson.dumps(manifest))


def test_the_config_is_tritons_and_serves_every_version(exported):
    text = (exported.parent / "config.pbtxt").read_text()
    config = text_format.Parse(text, model_config_pb2.ModelConfig())
    assert (config.name, config.platform) == ("toy", "pytorch_libtorch")
    assert config.HasField("dynamic_batching")
    assert config.version_policy.HasField("all")
    assert (config.input[0].data_type, config.input[0].dims) == (
        model_config_pb2.TYPE_FP16,
        [-1, DIMENSION],
    )
    assert config.output[0].dims == [-1, -1]
    assert set(config.model_warmup[0].inputs) == {tensor.name for tensor in config.input}


@pytest.mark.parametrize("lengths_device", ["cpu", "meta"])
def test_the_scripted_model_follows_the_device_of_its_inputs(exported, lengths_device):
    # "meta" stands in for a GPU: a tensor made on the CPU inside the model would clash with it.
    model = torch.jit.load(exported / "model.pt", map_location="meta")
    vectors, features, lengths = map(torch.from_numpy, random_inputs([3, 16], 16, DIMENSION))
    emissions = model(vectors.to("meta"), features.to("meta"), lengths.to(lengths_device))
    assert (emissions.device.type, emissions.shape) == ("meta", (2, 16, 5))


def test_padding_reaches_no_layer_of_the_stack(exported):
    model = torch.jit.load(exported / "model.pt")
    vectors, features, lengths = map(torch.from_numpy, random_inputs([3, 120], 128, DIMENSION))
    alone = model(vectors[:1, :3], features[:1, :3], lengths[:1])
    assert torch.allclose(model(vectors, features, lengths)[:1, :3], alone, atol=1e-5)


@pytest.mark.parametrize(
    ("converter", "name"), [("sentence_graph", "ONNX"), ("scripted", "TorchScript")]
)
def test_export_fails_when_a_copy_disagrees(run, tmp_path, monkeypatch, converter, name):
    honest = getattr(exporting, converter)

    def shifted(network, *arguments):
        network.context.output.bias.data += 0.01
        converted = honest(network, *arguments)
        network.context.output.bias.data -= 0.01
        return converted

    monkeypatch.setattr(exporting, converter, shifted)
    with pytest.raises(SetupError, match=f"The {name} model differs"):
        export(run, tmp_path)
    assert not list(tmp_path.iterdir())


def test_versions_count_up_keep_a_tuned_config_and_never_change(run, tmp_path):
    export(run, tmp_path, version=9)
    config = tmp_path / "toy" / "config.pbtxt"
    config.write_text(config.read_text().replace("1000", "77"))
    assert export(run, tmp_path) == find_model(tmp_path / "toy") == tmp_path / "toy" / "10"
    assert "77" in config.read_text()
    assert orthoner.load(f"{tmp_path}/toy:9").tag([""])[0]["model"] == "toy:9"
    with pytest.raises(SetupError, match="versions never change"):
        export(run, tmp_path, version=9)
    config.write_text(config.read_text().replace(f"-1, {DIMENSION}", "-1, 300"))
    with pytest.raises(SetupError, match="a new `name`"):
        export(run, tmp_path)


def test_a_language_without_a_table_is_refused_only_when_given(exported):
    tagger = orthoner.load(exported)
    assert tagger.tag(["Le train ne part pas aujourd'hui de la gare."])[0]["lang"] == "und"
    with pytest.raises(orthoner.DocumentError, match="unsupported_language"):
        tagger.tag([{"text": "", "lang": "fr"}])


def test_a_transposed_matrix_is_refused(copy):
    arrays = safetensors.numpy.load_file(copy / "alignment.safetensors")
    arrays["matrix/de"] = np.ascontiguousarray(arrays["matrix/de"].T)
    safetensors.numpy.save_file(arrays, copy / "alignment.safetensors")
    with pytest.raises(SetupError, match=r"alignment\.safetensors is not the file"):
        orthoner.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m["tables"].update(de=m["tables"]["en"]), "fitted to other vectors"),
        (lambda m: m["probe"]["emissions"][0].__setitem__(0, 99), "does not give the answers"),
        (lambda m: m.update(format=99), "Upgrade orthoner"),
        (lambda m: m.pop("labels"), "labels"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(copy, change, message):
    edit_manifest(copy, change)
    with pytest.raises(SetupError, match=message):
        orthoner.load(copy)
