"""The base install, in an environment of its own outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from itertools import chain

import orjson
import pytest
from packaging.tags import mac_platforms

from hatch_build import PLATFORM_TAG, target_of
from tests.harness.servers import Process, Topics
from tests.servers import document, ids
from tests.support import ROOT

UV = (sys.executable, "-m", "uv", "--quiet")
LINE = document("a", "It is raining in Lisbon. Write to anna@example.org.")
RUNTIME_EXTRAS = ("parquet", "registry", "tracing", "xl")
NOT_IMPORTED = ("__init__", "triton_model")  # The latter runs inside Triton.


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
        assert f"orthoner/_bundled/model_repo/{model}/2/model.pt" in sizes
    assert {
        "orthoner/_bundled/deploy/kafka/pom.xml",
        "orthoner/schemas/result.avsc",
    } <= sizes.keys()
    assert any(name.endswith(".dist-info/licenses/NOTICE.md") for name in sizes)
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


def installed(folder, *arguments):
    """The `bin` folder of a new environment."""
    run(*UV, "venv", "--python", sys.executable, folder / "venv")
    run(*UV, "pip", "install", "--python", folder / "venv/bin/python", *arguments)
    return folder / "venv/bin"


def assert_tags_links_redacts_and_works(program, kafka, folder):
    """With no hub and no home folder to write to."""
    home = folder / "home"
    home.mkdir()
    variables = {"ORTHONER_CACHE": str(folder / "cache"), "HOME": str(home), "HF_HOME": str(home)}
    variables |= {"HF_HUB_OFFLINE": "1"}
    topics = Topics.create(kafka)
    topics.publish([LINE])
    command = ["env", "--chdir", home, program, "worker", *topics.flags()]
    with Process(command, folder / "log", variables) as worker:
        topics.wait_until_committed(worker)
    assert (ids(topics), list(folder.glob("cache/**/*"))) == (["a"], [])

    flags = ("--link", "--redact", "personal", "--model", "multilingual-large")
    result = orjson.loads(run(program, "tag", "-", *flags, input=LINE, env=variables, cwd=home))
    assert result["model"] == "multilingual-large:2"
    assert result["redacted"] == "It is raining in Lisbon. Write to [EMAIL]."
    assert result["entities"][0]["id"] == "geonames:2267057"
    assert list(home.iterdir()) == []


def test_the_base_install_is_light_and_works_with_no_torch_and_no_hub(kafka, tmp_path):
    programs = installed(tmp_path, "--constraint", ROOT / "requirements.lock", git_url(tmp_path))
    files = (each for each in programs.parent.rglob("*") if not each.is_symlink())
    assert sum(each.stat().st_size for each in files) < 475 * 2**20
    assert_tags_links_redacts_and_works(programs / "orthoner", kafka, tmp_path)
    missing = subprocess.run(
        [programs / "orthoner", "train", "x"], capture_output=True, text=True, check=False
    )
    assert "pip install '.[train]'" in missing.stderr


def test_the_wheel_works_with_the_lowest_version_of_each_dependency(kafka, triton, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (project["optional-dependencies"][name] for name in RUNTIME_EXTRAS)
    named = [*project["dependencies"], *chain(*extras)]
    programs = installed(tmp_path, "--resolution", "lowest-direct", wheel(tmp_path), *named)
    assert_tags_links_redacts_and_works(programs / "orthoner", kafka, tmp_path)
    served = run(programs / "orthoner", "tag", "-", "--triton", triton, input=LINE)
    assert orjson.loads(served)["entities"][0]["text"] == "Lisbon"
    sources = (ROOT / "worker").glob("orthoner/_*/**/*.py")
    paths = (each.relative_to(ROOT / "worker").with_suffix("") for each in sources)
    modules = [".".join(each.parts) for each in paths if each.name not in NOT_IMPORTED]
    run(programs / "python", "-c", f"import {', '.join(modules)}", cwd=tmp_path)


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
