import random
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.deploy.tools import CHART, DEPLOY, pod_of, rendered, template, tool

RELEASED = Path(__file__).with_name("orthoner-0.1.0.tgz")
BROKER = {"bootstrap": "kafka.streams.svc:9092"}
IMAGE = {"image": "registry.example/ner:7"}
ON, OFF = {"enabled": True}, {"enabled": False}
CPU, GPU = (("--values", CHART / f"values-{kind}.yaml") for kind in ("cpu", "gpu"))
RELEASED_CHOICES = {
    "imagePullSecrets": [[{"name": "pull"}]],
    "settings": [
        {"input": ["a", "b"], "drain-timeout": 90, "batch-bytes": 8_000_000, "start": "latest"},
        {"input": None, "input-pattern": "news-.*", "triton": "own:8001", "names": "/n.csv"},
        {"input": "", "input-pattern": "a.*", "rules": True, "min-score": 0.5},
    ],
    "secrets": [{"variables": "a"}, {"variables": "a", "files": "b"}],
    "worker": [{"replicas": 0, "nodeSelector": {"a": "b"}}, {"replicas": "3", "resources": None}],
    "keda": [ON, ON | {"minReplicas": 0, "authenticationRef": "login"}],
    "triton": [OFF, {"replicas": 2, "resources": {"limits": {"nvidia.com/gpu": None}}, "note": 1}],
    "podMonitor": [ON],
    "anchors": [{"ignored": "then"}],
}


def settings_of(resources, name="ner-worker"):
    return tomllib.loads(resources["ConfigMap", name]["data"]["orthoner.toml"])


@pytest.mark.parametrize("seed", range(8))
def test_values_for_the_first_chart_render_what_they_rendered(tmp_path, seed):
    choose = random.Random(seed)
    values = {
        key: choose.choice(choices)
        for key, choices in RELEASED_CHOICES.items()
        if seed and choose.random() < 0.7
    }
    values |= IMAGE | {"settings": BROKER | values.get("settings", {})}
    assert rendered(tmp_path, **values) == rendered(tmp_path, chart=RELEASED, **values)


def test_an_upgrade_that_reuses_the_first_charts_values_changes_nothing(tmp_path):
    """Helm then takes the old chart's defaults in place of the new one's."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    (chart / "values.yaml").write_text(tool("helm", "show", "values", RELEASED).stdout)
    values = {"settings": BROKER, "keda": ON, "podMonitor": ON}
    assert rendered(tmp_path, chart=chart, **values) == rendered(tmp_path, chart=RELEASED, **values)


def test_the_cpu_values_need_no_gpu_and_no_triton(tmp_path):
    text = str(rendered(tmp_path, *CPU, settings=BROKER))
    assert "ner-worker" in text
    assert "nvidia" not in text
    assert "triton" not in text


def test_every_option_reaches_its_pod_and_is_valid_kubernetes(tmp_path):
    tool("helm", "lint", "--strict", CHART, *GPU, "--set", "settings.bootstrap=kafka:9092")
    term = {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}
    needed = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    spread = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}
    placing = {"affinity": {"nodeAffinity": needed}, "topologySpreadConstraints": [spread]}
    placing |= {"priorityClassName": "high"}
    volume = {"name": "mine", "persistentVolumeClaim": {"claimName": "models"}}
    mount, variable = {"name": "mine", "mountPath": "/mine"}, {"name": "TZ", "value": "a: #b"}
    own = placing | {"extraVolumes": [volume], "extraVolumeMounts": [mount], "extraEnv": [variable]}
    own |= ON | {"podLabels": {"team": 7}, "podAnnotations": {"prometheus.io/scrape": False}}
    resources = rendered(
        tmp_path,
        *GPU,
        settings=BROKER,
        secrets={"variables": "a", "files": "b"},
        lists={"configMap": "lists", "names": "names.csv", "patterns": "own.txt"},
        ownModels={"claimName": "tuned"},
        serviceAccount={"create": True, "annotations": {"eks.amazonaws.com/role-arn": "arn:x"}},
        **dict.fromkeys(("worker", "serve", "triton"), own),
    )
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(resources.values()))
    done = tool("kubernetes-validate", "--strict", tmp_path / "all.yaml")
    assert done.stdout.count("INFO") == len(resources) == 11
    assert resources["ServiceAccount", "ner"]["metadata"]["annotations"]
    for name in ("ner-worker", "ner-serve", "ner-triton"):
        pod = pod_of(resources, name)
        [container] = pod["containers"]
        assert pod.items() >= (placing | {"serviceAccountName": "ner"}).items()
        lasts = pod["volumes"][-1], container["volumeMounts"][-1], container["env"][-1]
        assert lasts == (volume, mount, variable)
        assert [e["name"] for e in container["volumeMounts"]] == [e["name"] for e in pod["volumes"]]
        assert "/own-models" in [each["mountPath"] for each in container["volumeMounts"]]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        metadata = resources["Deployment", name]["spec"]["template"]["metadata"]
        assert metadata["labels"]["team"] == "7"
        assert metadata["annotations"]["prometheus.io/scrape"] == "false"
    assert settings_of(resources, "ner-serve")["patterns"] == "/etc/orthoner/lists/own.txt"


def test_a_server_alone_needs_no_broker_and_may_use_an_existing_account(tmp_path):
    resources = rendered(
        tmp_path,
        *CPU,
        settings={"input-format": "registry", "pii": True, "link": True},
        worker=OFF,
        serve=ON | {"settings": {"pii": False, "allow-anonymous": True}},
        serviceAccount={"name": "ours"},
        **dict.fromkeys(("keda", "podMonitor", "prometheusRule"), ON),
    )
    assert {name for _, name in resources} == {"ner-serve"}
    assert pod_of(resources, "ner-serve")["serviceAccountName"] == "ours"
    written = settings_of(resources, "ner-serve")
    assert (written["pii"], written["link"], "input-format" in written) == (False, True, False)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"worker": {"replica": 3}}, "'replica'"),
        ({"affinity": {}}, "'affinity'"),
        ({"worker": {"replicas": "two"}}, "replicas"),
        ({"worker": {"extraVolumeMounts": [{"name": "a"}]}}, "mountPath"),
        ({"settings": BROKER | {"tls": {"ca-file": "a"}}}, "tls"),
        ({"settings": BROKER | {"input": "a", "input-pattern": "b"}}, "not both"),
        ({"lists": {"names": "names.csv"}}, "Set lists.configMap"),
        ({"lists": {"configMap": "a"}}, "Set lists.names"),
        (
            {"lists": {"configMap": "a", "names": "b"}, "settings": BROKER | {"names": "c"}},
            "not both",
        ),
        ({"prometheusRule": ON}, "podMonitor.enabled"),
        ({"worker": OFF}, "Nothing would tag"),
        ({"serve": ON}, "needs a token"),
        ({"serve": ON | {"settings": {"allow-anonymous": False}}}, "needs a token"),
    ],
)
def test_wrong_values_fail_with_the_reason(tmp_path, values, reason):
    assert reason in template(tmp_path, {"settings": BROKER} | values, *CPU, check=False).stderr


@pytest.mark.parametrize("release", ["1ner", "ner.prod"])
def test_a_release_name_that_no_service_can_have_is_refused_where_one_is_needed(tmp_path, release):
    def outcome(**values):
        return template(tmp_path, {"settings": BROKER} | values, check=False, release=release)

    assert "cannot name a Service" in outcome().stderr
    server = {"serve": ON, "secrets": {"variables": "token"}}
    assert "cannot name a Service" in outcome(triton=OFF, **server).stderr
    assert outcome(triton=OFF).returncode == 0


def test_a_server_with_a_token_is_not_open_to_all_and_has_time_to_leave_its_service(tmp_path):
    serve = ON | {"settings": {"token-file": "/etc/orthoner/secrets/token", "drain-timeout": 60}}
    resources = rendered(tmp_path, *CPU, settings=BROKER, serve=serve)
    assert "anonymous" not in str(resources)
    pod = pod_of(resources, "ner-serve")
    program, seconds = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert program == "sleep"
    assert 0 < int(seconds) < pod["terminationGracePeriodSeconds"] - 60


def test_the_gpu_values_make_a_cascade_that_can_be_turned_off(tmp_path):
    resources = rendered(tmp_path, *GPU, settings=BROKER)
    assert settings_of(resources)["second-model"] == "multilingual-xl"
    assert pod_of(resources, "ner-triton")["initContainers"][0]["image"].endswith("-xl")
    without = rendered(tmp_path, *GPU, settings=BROKER | {"second-model": None})
    assert "second-model" not in settings_of(without)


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


@pytest.mark.parametrize("key", ["input-pattern", "input_pattern"])
def test_a_pattern_takes_the_place_of_the_default_topic(tmp_path, key):
    resources = rendered(tmp_path, settings=BROKER | {key: "news-.*"}, keda=ON)
    assert "input" not in settings_of(resources)
    assert "topic" not in resources["ScaledObject", "ner-worker"]["spec"]["triggers"][0]["metadata"]


@pytest.mark.parametrize(
    ("brokers", "keda", "seen"),
    [
        ("kafka:9092", {}, "kafka.team.svc:9092"),
        (
            "a:1,b.x:2,10.0.0.1:3,[::1]:4,c-0:5",
            {},
            "a.team.svc:1,b.x:2,10.0.0.1:3,[::1]:4,c-0.team.svc:5",
        ),
        ("kafka:9092", {"bootstrap": "other:1"}, "other:1"),
    ],
)
def test_keda_gets_an_address_that_holds_in_its_own_namespace(tmp_path, brokers, keda, seen):
    keda = ON | keda | {"metadata": {"tls": "enable", "activationLagThreshold": 3}}
    resources = rendered(tmp_path, "--namespace=team", settings={"bootstrap": brokers}, keda=keda)
    metadata = resources["ScaledObject", "ner-worker"]["spec"]["triggers"][0]["metadata"]
    assert (metadata["bootstrapServers"], metadata["activationLagThreshold"]) == (seen, "3")
    assert settings_of(resources)["bootstrap"] == brokers


def check_alerts(folder, cases, **values):
    values |= {"settings": BROKER, "podMonitor": ON, "prometheusRule": ON}
    rules = rendered(folder, "--namespace=team", **values)["PrometheusRule", "ner-worker"]["spec"]
    (folder / "alerts.yaml").write_text(yaml.safe_dump(rules))
    (folder / "test.yaml").write_text(
        yaml.safe_dump({"rule_files": ["alerts.yaml"], "tests": cases})
    )
    tool("promtool", "test", "rules", folder / "test.yaml")


def no_workers_case(series, fires):
    labels = {"severity": "critical", "namespace": "team", "release": "ner"}
    summary = {"summary": "team/ner: No orthoner worker is being scraped."}
    alert = {"exp_labels": labels | {"job": "team/ner-worker"}, "exp_annotations": summary}
    expected = {"alertname": "OrthonerNoWorkers", "eval_time": "9m", "exp_alerts": [alert] * fires}
    given = [{"series": name, "values": f"{value}x9"} for name, value in series.items()]
    return {"interval": "1m", "input_series": given, "alert_rule_test": [expected]}


def test_alerts_name_the_release_and_see_only_its_workers(tmp_path):
    common = (DEPLOY / "monitoring/alerts.yaml").read_text()
    assert (CHART / "files/alerts.yaml").read_text() == common  # A chart reads no file outside it.
    text = (DEPLOY / "monitoring/alerts.test.yaml").read_text()
    text = text.replace('job="w"', 'job="team/ner-worker"')
    healthy, faulty = yaml.safe_load(text)["tests"]
    # The server that is down there belongs to another job.
    [expected] = faulty["promql_expr_test"]
    expected["exp_samples"] = [e for e in expected["exp_samples"] if "Engine" not in e["labels"]]
    expected["expr"] = expected["expr"].replace("ALERTS{", 'ALERTS{release="ner",')
    others = no_workers_case({'orthoner_info{job="team/other-worker"}': 1}, fires=True)
    check_alerts(tmp_path, [healthy, faulty, others])


def test_no_alert_fires_while_keda_has_scaled_to_zero(tmp_path):
    wanted = 'kube_deployment_spec_replicas{namespace="team",deployment="%s-worker"}'
    cases = [
        no_workers_case({wanted % "ner": 0, wanted % "other": 2}, fires=False),
        no_workers_case({wanted % "ner": 1}, fires=True),
        no_workers_case(
            {wanted % "ner": 1, 'orthoner_info{job="team/ner-worker"}': 1}, fires=False
        ),
    ]
    cases[0]["promql_expr_test"] = [{"expr": "ALERTS", "eval_time": "9m", "exp_samples": []}]
    check_alerts(tmp_path, cases, keda=ON | {"minReplicas": 0})
