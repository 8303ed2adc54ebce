"""The base install, in an environment of its own outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import orjson
import pytest
from packaging.tags import mac_platforms

from hatch_build import PLATFORM_TAG, target_of
from tests.harness.servers import Process, Topics
from tests.servers import document, ids
from tests.support import ROOT

UV = (sys.executable, "-m", "uv", "--quiet")


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, **options
    ).stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [path] = folder.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        sizes = {each.filename: each.file_size for each in archive.infolist()}
    assert path.name.endswith(f"-py3-none-{PLATFORM_TAG}.whl")
    assert path.stat().st_size < 100_000_000
    assert max(sizes.values()) < 50_000_000
    for model in ("multilingual-small", "multilingual-large"):
        assert f"orthoner/_bundled/model_repo/{model}/1/model.pt" in sizes
    assert {
        "orthoner/_bundled/deploy/kafka/pom.xml",
        "orthoner/schemas/result.avsc",
    } <= sizes.keys()
    return path


def git_url(folder):
    """Of a repository that holds the working tree as it is now."""
    ignored = shutil.ignore_patterns("__pycache__", ".[!g]*", ".git", "runs", "data")
    clone = shutil.copytree(ROOT, folder / "clone", ignore=ignored)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (
        ["init", "--quiet"],
        ["add", "."],
        ["commit", "--quiet", "--no-gpg-sign", "-m", "all"],
    ):
        run(*git, *step, cwd=clone)
    return f"orthoner @ git+{clone.as_uri()}"


@pytest.mark.parametrize("build", [wheel, git_url])
def test_it_tags_and_works_with_no_torch_no_hub_and_no_writes(kafka, tmp_path, build):
    run(*UV, "venv", "--python", sys.executable, tmp_path / "venv")
    python, program = (tmp_path / "venv" / "bin" / name for name in ("python", "orthoner"))
    pins = ("--constraint", ROOT / "requirements.lock")
    run(*UV, "pip", "install", "--python", python, *pins, build(tmp_path))
    assert not list((tmp_path / "venv").glob("lib/*/site-packages/torch"))

    cache, home = tmp_path / "cache", tmp_path / "home"
    home.mkdir()
    variables = {"ORTHONER_CACHE": str(cache), "HOME": str(home), "HF_HOME": str(home)}
    variables |= {"HF_HUB_OFFLINE": "1"}
    line = document("a", "It is raining in Lisbon.")
    tagged = run(program, "tag", "-", input=line, env=variables, cwd=home)
    assert orjson.loads(tagged)["entities"][0]["text"] == "Lisbon"
    topics = Topics.create(kafka)
    topics.publish([line])
    command = ["env", "--chdir", home, program, "worker", *topics.flags()]
    with Process(command, tmp_path / "log", variables) as worker:
        topics.wait_until_committed(worker)
    assert (ids(topics), sorted(cache.rglob("*")), list(home.iterdir())) == (["a"], [], [])
    tagged = run(program, "tag", "-", "--model", "multilingual-large", input=line, env=variables)
    assert orjson.loads(tagged)["model"] == "multilingual-large:1"
    missing = subprocess.run([program, "train", "x"], capture_output=True, text=True, check=False)
    assert "pip install '.[train]'" in missing.stderr


def test_a_mac_takes_only_the_wheel_of_its_own_processor():
    for machine, other in (("arm64", "x86_64"), ("x86_64", "arm64")):
        _, tag = target_of("darwin", machine, "")
        assert tag in mac_platforms((13, 0), machine)
        assert tag not in mac_platforms((13, 0), other)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "python"),
    [
        ("x86_64-manylinux_2_28", "3.12"),
        ("aarch64-manylinux_2_28", "3.11"),
        ("x86_64-apple-darwin", "3.13"),
        ("aarch64-apple-darwin", "3.11"),
        ("x86_64-pc-windows-msvc", "3.13"),
    ],
)
def test_the_lock_pins_every_package_to_a_version_with_wheels_for(platform, python):
    where = ("--python-platform", platform, "--python-version", python, "--only-binary=:all:")
    extras = ("--extra=registry", "--extra=tracing", "--extra=parquet")
    pins = ("--constraint=requirements.lock", "--no-header", "--no-annotate")
    command = (*UV[:-1], "pip", "compile", *where, *extras, *pins, "pyproject.toml")
    chosen = run(*command, cwd=ROOT, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}).split()
    assert chosen
    assert set(chosen) <= set((ROOT / "requirements.lock").read_bytes().split())
