import re
import tomllib

import pytest
import yaml

import orthoner
from tests.deploy.tools import CHART, DEPLOY, compose_services, pod_of, queries, rendered, tool
from tests.support import ROOT

BROKER = {"bootstrap": "kafka:9092"}


def test_the_dockerfile_passes_hadolint_and_copies_what_exists():
    tool("hadolint", DEPLOY / "Dockerfile")
    text = (DEPLOY / "Dockerfile").read_text()
    sent = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    for line in re.findall(r"^COPY (?!--)(.*) \S+$", text, re.MULTILINE):
        assert all((ROOT / path).exists() and f"!{path}" in sent for path in line.split())
    assert "\nUSER 10001" in text


@pytest.mark.parametrize("profile", ["cpu", "gpu"])
def test_each_compose_profile_has_one_triton_and_mounts_what_exists(profile):
    services = compose_services(profile)
    assert set(services) == {"kafka", f"triton-{profile}", "worker", "prometheus", "grafana"}
    assert ("nvidia" in str(services[f"triton-{profile}"].get("deploy"))) == (profile == "gpu")
    for service in services.values():
        assert all((ROOT / each["source"]).exists() for each in service.get("volumes", []))
        assert all(each["host_ip"] == "127.0.0.1" for each in service.get("ports", []))
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    assert services[f"triton-{profile}"]["image"] == values["triton"]["image"]
    assert services["worker"]["image"] == values["image"] == f"orthoner:{orthoner.__version__}"


def test_the_chart_is_valid_kubernetes(tmp_path):
    tool("helm", "lint", "--strict", CHART, "--set", "settings.bootstrap=kafka:9092")
    resources = rendered(tmp_path, settings=BROKER, secrets={"variables": "a", "files": "b"})
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(resources.values()))
    done = tool("kubernetes-validate", "--strict", tmp_path / "all.yaml")
    assert done.stdout.count("INFO") == len(resources) == 6
    for name in ("ner-worker", "ner-triton"):
        assert pod_of(resources, name)["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_the_chart_asks_for_its_brokers():
    assert "Set settings.bootstrap" in tool("helm", "template", CHART, check=False).stderr


def test_settings_reach_the_worker_as_written_and_the_grace_period_fits_the_drain(tmp_path):
    settings = BROKER | {"drain-timeout": 100, "batch-bytes": 8_000_000, "input": ["a", "b"]}
    settings |= {"text-field": 'a"b\\c: #<', "rules": True}
    resources = rendered(tmp_path, settings=settings, triton={"enabled": False})
    written = tomllib.loads(resources["ConfigMap", "ner-worker"]["data"]["orthoner.toml"])
    assert repr({key: written[key] for key in settings}) == repr(settings)
    assert "triton" not in written
    assert pod_of(resources, "ner-worker")["terminationGracePeriodSeconds"] == 110


@pytest.mark.parametrize(("topics", "named"), [("a", "a"), (["a"], "a"), ("a, b", None)])
def test_keda_takes_over_the_replicas_and_watches_the_group(tmp_path, topics, named):
    on = {"enabled": True}
    resources = rendered(tmp_path, settings=BROKER | {"input": topics}, keda=on, podMonitor=on)
    scaler = resources["ScaledObject", "ner-worker"]["spec"]
    assert "replicas" not in resources["Deployment", scaler["scaleTargetRef"]["name"]]["spec"]
    metadata = scaler["triggers"][0]["metadata"]
    assert (metadata["consumerGroup"], metadata.get("topic")) == ("orthoner", named)
    assert ("PodMonitor", "ner-worker") in resources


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
    assert re.findall(r"`(Orthoner[A-Z]\w+)`", (ROOT / "docs/operations.md").read_text()) == alerts
