import os
import shutil

import pytest

from orthoner._model.folder import ModelFolder
from tests.engines import transformer_model
from tests.harness.servers import LocalServer
from tests.support import ROOT

RELEASED = ROOT / "tests" / "released"


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    transformer_model.write_base(folder)
    return folder


@pytest.fixture(scope="session")
def shipped_transformer(tiny_base, tmp_path_factory):
    """The tiny transformer's version, with a placeholder for Triton."""
    repository = tmp_path_factory.mktemp("shipped")
    return ModelFolder.open(transformer_model.write_model(tiny_base, repository))


@pytest.fixture(scope="session")
def toy():
    """A user's model of format 1, with its vectors in the cache."""
    folder = ModelFolder.open(RELEASED / "toy/model_repo/toy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORTHONER_VECTORS", os.fspath(RELEASED / "toy"))
        folder.lexicon()
    return folder


@pytest.fixture(scope="session")
def repository(toy, shipped_transformer, tmp_path_factory):
    """`toy` and `toy-large` as release 0.1.0 exported them, beside the tiny transformer."""
    from orthoner_train.export.transformer import write_torchscript

    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(toy.path.parent, folder / "toy")
    shutil.copytree(RELEASED / "format2/model_repo/toy-large", folder / "toy-large")
    write_torchscript(shipped_transformer, folder)
    return folder


@pytest.fixture(scope="session")
def repository_triton(linux, repository, tmp_path_factory):
    with LocalServer(
        "triton", tmp_path_factory.mktemp("triton"), "--repository", repository
    ) as server:
        yield server.ready().address
