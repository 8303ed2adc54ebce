"""Running commands on stored files, and comparing with what a release gave."""

import hashlib
import shutil
from pathlib import Path

import orjson
import pytest

from orthoner._base.cache import cache_root
from tests.support import run_cli

HERE = Path(__file__).parent


def working_folder(name, tmp_path, monkeypatch):
    """A copy of a user's folder, as the current one."""
    folder = shutil.copytree(HERE / name, tmp_path / name)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ORTHONER_CACHE", str(folder / "cache"))
    return folder


def succeeds(*arguments, **options):
    done = run_cli(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def lines_of(text):
    return [orjson.loads(line) for line in text.splitlines()]


def assert_holds(found, released, place=""):
    """Fields may have been added, and a number's last digits depend on the processor."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), place
        for index, value in enumerate(released):
            assert_holds(found[index], value, f"{place}.{index}")
    else:
        assert found == pytest.approx(released, abs=0.002), place


def restore_replay(stored, folder):
    """Puts an interrupted replay's output in `folder`, and returns its checkpoint in the cache."""
    shutil.copy(stored / "out.jsonl", folder)
    job = (stored / "job.json").read_bytes().replace(b"FOLDER", bytes(folder.resolve()))
    checkpoint = cache_root() / "replays" / f"{hashlib.sha256(job).hexdigest()[:16]}.json"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(stored / "checkpoint.json", checkpoint))
