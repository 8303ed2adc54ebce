import re
import tomllib
from typing import get_args

import pytest
import typer
import yaml

import orthoner
from orthoner._base.errors import ErrorCode
from orthoner._cli.app import app
from orthoner._messages.results import Entity, Result
from tests.deploy.tools import CHART, DEPLOY, compose_services, image_stages, queries, tool
from tests.support import ROOT


def test_the_dockerfile_passes_hadolint_and_copies_what_exists():
    tool("hadolint", DEPLOY / "Dockerfile")
    text = (DEPLOY / "Dockerfile").read_text()
    sent = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    for line in re.findall(r"^COPY (?!--)(.*) \S+$", text, re.MULTILINE):
        assert all((ROOT / path).exists() and f"!{path}" in sent for path in line.split())
    assert "\nUSER 10001" in image_stages()["worker"]
    assert re.findall(r"\nUSER (\d+)", image_stages()["xl"])[-1] == "10001"
    assert text.endswith("\nFROM worker\n")


def test_the_image_has_the_notices_and_the_extras_and_runs_commands_that_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    build = image_stages()["build"]
    [copied] = re.findall(r"cp -r (.*) /opt/orthoner ", build)
    assert set(project["license-files"]) <= set(copied.split())
    [extras] = re.findall(r'"\.\[(.*)\]"', build)
    assert {"aws", "xl"} <= set(extras.split(",")) <= project["optional-dependencies"].keys()
    commands = typer.main.get_command(app).commands
    lines = re.findall(r"&& orthoner (.*) \\", build + image_stages()["build-xl"])
    assert len(lines) == 3
    for name, *arguments in map(str.split, lines):
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize("profile", ["cpu", "gpu"])
def test_each_compose_profile_has_one_triton_and_mounts_what_exists(profile):
    services = compose_services(profile)
    assert [name for name in services if name.startswith("triton")] == [f"triton-{profile}"]
    assert ("nvidia" in str(services[f"triton-{profile}"].get("deploy"))) == (profile == "gpu")
    for service in services.values():
        folders = [each["source"] for each in service.get("volumes", []) if each["type"] == "bind"]
        assert all((ROOT / each).exists() for each in folders)
        assert all(each["host_ip"] == "127.0.0.1" for each in service.get("ports", []))
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    assert services[f"triton-{profile}"]["image"] == values["triton"]["image"]
    assert services["worker"]["image"] == values["image"] == f"orthoner:{orthoner.__version__}"


def test_the_gpu_profile_gives_triton_the_xl_images_model_and_can_make_a_cascade(monkeypatch):
    monkeypatch.setenv("ORTHONER_SECOND_MODEL", "multilingual-xl")
    services = compose_services("gpu")
    assert services["worker"]["environment"]["ORTHONER_SECOND_MODEL"] == "multilingual-xl"
    [copier] = (services[name] for name in services["triton-gpu"]["depends_on"])
    assert copier["image"] == yaml.safe_load((CHART / "values-gpu.yaml").read_text())["image"]
    assert copier["image"] == f"{services['worker']['image']}-xl"
    *_, source, target = copier["entrypoint"]
    assert source.removesuffix("/.") in image_stages()[copier["build"]["target"]]
    [written], (_, read) = copier["volumes"], services["triton-gpu"]["volumes"]
    assert (written["source"], written["target"]) == (read["source"], target)
    assert read["target"] == "/models/multilingual-xl"


def test_prometheus_takes_the_config_and_the_queries_and_each_alert_fires(tmp_path):
    tool("promtool", "check", "config", DEPLOY / "monitoring/prometheus.yml")
    tool("promtool", "test", "rules", DEPLOY / "monitoring/alerts.test.yaml")
    rules = [{"record": f"q{number}", "expr": query} for number, query in enumerate(queries())]
    (tmp_path / "rules.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]})
    )
    tool("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_the_manual_explains_every_alert():
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "monitoring/alerts.yaml").read_text())
    assert re.findall(r"`(Orthoner[A-Z]\w+)`", (ROOT / "docs/deploying.md").read_text()) == alerts


def test_the_manual_explains_every_field_of_a_result_and_every_error_code():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/messages.md").read_text(), re.MULTILINE)
    explained = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert {*Result.__annotations__, *Entity.__annotations__, *get_args(ErrorCode)} <= explained
