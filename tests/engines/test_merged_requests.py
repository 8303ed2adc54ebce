"""Triton merges the requests of all its clients. None may change the answer to another."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from orthoner._base.bundled import bundled
from orthoner._engines.code_input import INPUT_NAME, OUTPUT_NAME, with_starts
from orthoner._engines.loading import load_model
from orthoner._engines.network import Sentences
from orthoner._engines.triton_channel import ServedModel, TritonChannel, infer_request
from orthoner._model import folder as layout
from orthoner._model.folder import LARGE_MODEL, ModelFolder
from orthoner._model.settings import ModelSettings
from tests.engines.conftest import RELEASED
from tests.engines.transformer_model import NAME

pytestmark = pytest.mark.slow

OLDER = RELEASED / "format2" / "model_repo"


def requests_for(folder):
    """A sound request, and the same without its start mark."""
    model = load_model(ModelSettings(), folder)
    codes, lengths, *_ = model.network.encode(Sentences.of(["Rain", "in", "New", "York"]))
    return with_starts(codes, lengths), codes


def run(path, *requests):
    """As libtorch does: merged into one flat tensor."""
    import torch

    counts = torch.tensor([[each.size] for each in requests], dtype=torch.int32)
    with torch.inference_mode():
        return torch.jit.load(path)(
            torch.from_numpy(np.concatenate(requests, None)), counts
        ).numpy()


def assert_loadable(home):
    """libtorch wants a model.pt for each version that it serves, with the config's inputs."""
    import torch

    config = text_format.Parse((home / layout.TRITON_CONFIG_FILE).read_text(), ModelConfig())
    every = [each.name for each in home.iterdir() if each.is_dir()]
    for version in config.version_policy.specific.versions or every:
        schema = torch.jit.load(home / str(version) / layout.TORCHSCRIPT_FILE).forward.schema
        inputs = len(config.input) + len(config.batch_input)
        assert [str(each.type) for each in schema.arguments[1:]] == ["Tensor"] * inputs


@pytest.mark.parametrize(
    "home", sorted(bundled("model_repo").iterdir()), ids=lambda each: each.name
)
def test_each_shipped_model_loads_as_it_stands(home):
    assert_loadable(home)


@pytest.mark.parametrize("name", [LARGE_MODEL, NAME])
def test_the_torchscript_keeps_requests_apart_or_refuses_them(name, repository):
    import torch

    folder = ModelFolder.open(name if name == LARGE_MODEL else repository / name)
    (sound, unmarked), path = requests_for(folder), folder.path / layout.TORCHSCRIPT_FILE
    wild = np.full((200, sound.shape[1]), [*[0] * (sound.shape[1] - 1), -1]).astype(sound.dtype)
    alone, merged = run(path, sound), run(path, sound, unmarked, wild, sound)
    assert merged[: len(sound)] == pytest.approx(alone, abs=1e-4)
    assert merged[-len(sound) :] == pytest.approx(alone, abs=1e-4)
    with pytest.raises(torch.jit.Error, match="no tokens"):
        run(path, sound, sound[:0], sound)


@pytest.mark.parametrize("name", [LARGE_MODEL, "toy-large"])
def test_on_triton_a_faulty_request_leaves_the_others_right(linux, name, request):
    is_shipped = name == LARGE_MODEL
    address = request.getfixturevalue("triton" if is_shipped else "repository_triton")
    folder = ModelFolder.open(name if is_shipped else OLDER / name)
    sound, unmarked = requests_for(folder)
    served = ServedModel(name, str(folder.manifest.version))
    with closing(TritonChannel(ModelSettings(triton=address))) as channel:

        def send(codes):
            return channel.send(infer_request(served, {INPUT_NAME: codes[None]}))

        alone = send(sound).result().as_numpy(OUTPUT_NAME)
        calls = [send(each) for each in [sound, unmarked, sound, sound[:0]] * 15]
        for call in calls[::2]:
            assert call.result().as_numpy(OUTPUT_NAME) == pytest.approx(alone, abs=1e-4)
        assert "no tokens" in calls[-1].exception().details()


def test_older_versions_are_upgraded_to_stand_beside_a_new_one(tmp_path):
    from orthoner_train.export.exporter import export
    from orthoner_train.export.upgrade import upgrade_versions

    home = shutil.copytree(OLDER / "toy-small", tmp_path / "toy-small")
    config = home / layout.TRITON_CONFIG_FILE
    config.write_text(config.read_text().replace("max_batch_size: 16", "max_batch_size: 7"))
    upgrade_versions(home)
    assert ModelFolder.open(home).manifest.format == 2

    list(export(home / "2", tmp_path))
    assert_loadable(home)
    assert "max_batch_size: 7" in config.read_text()
    folder = ModelFolder.open(home / "1")
    codes, lengths, *_ = load_model(ModelSettings(), folder).network.encode(
        Sentences.of(folder.manifest.probe.words)
    )
    assert folder.read(layout.TORCHSCRIPT_FILE)
    found = run(folder.path / layout.TORCHSCRIPT_FILE, with_starts(codes, lengths))
    assert found == pytest.approx(np.array(folder.manifest.probe.emissions), abs=0.01)
