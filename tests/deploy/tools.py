"""The deploy files, as their own tools read them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import orjson
import yaml

from tests.support import ROOT, unavailable

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "orthoner"
_PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(ROOT / ".tools/bin"), os.environ["PATH"]]
)


def tool(name, *arguments, check=True):
    program = shutil.which(name, path=_PATH) or unavailable(f"{name} is not installed: see .ci/run")
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def template(folder, values, *flags, chart=CHART, check=True, release="ner"):
    (folder / "values.json").write_bytes(orjson.dumps(values))
    given = (*flags, "--values", folder / "values.json")
    return tool("helm", "template", release, chart, *given, check=check)


def rendered(folder, *flags, chart=CHART, **values):
    """The chart's resources, by kind and name."""
    output = template(folder, values, *flags, chart=chart).stdout
    return {
        (each["kind"], each["metadata"]["name"]): each
        for each in yaml.safe_load_all(output)
        if each
    }


def pod_of(resources, name):
    return resources["Deployment", name]["spec"]["template"]["spec"]


def compose_services(profile):
    flags = ("--file", DEPLOY / "compose.yaml", "--profile", profile)
    return orjson.loads(tool("docker-compose", *flags, "config", "--format", "json").stdout)[
        "services"
    ]


def image_stages():
    """The text of each named stage of the Dockerfile."""
    stages = (DEPLOY / "Dockerfile").read_text().split("\nFROM ")
    return {found[1]: each for each in stages if (found := re.match(r"\S+ AS (\S+)", each))}


def image_variables():
    return dict(re.findall(r"(ORTHONER_\w+)=(\S+)", image_stages()["worker"]))


def queries():
    """Every PromQL expression of the alerts and the dashboard."""
    [group] = yaml.safe_load((DEPLOY / "monitoring/alerts.yaml").read_text())["groups"]
    panels = orjson.loads((DEPLOY / "monitoring/dashboard.json").read_bytes())["panels"]
    holders = group["rules"] + [target for panel in panels for target in panel["targets"]]
    return [each["expr"].replace("$__rate_interval", "1m") for each in holders]
