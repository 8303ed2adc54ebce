import shutil

import pytest

from tests.support import ROOT


@pytest.fixture
def toy_folder(tmp_path, monkeypatch):
    """Works in a folder where `--model toy` loads at once."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")
