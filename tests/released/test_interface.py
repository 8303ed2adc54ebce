"""The released names are all still there. New ones may join them."""

import inspect
import tomllib
from pathlib import Path

import pytest
import typer.main
import yaml
from prometheus_client.parser import text_string_to_metric_families

import orthoner
from docs.cli_reference import commands_of
from orthoner._base.settings import Settings
from orthoner._cli.app import app
from orthoner._service.probes import answer
from orthoner._service.snapshot import Snapshot
from tests.deploy.tools import CHART, rendered

HERE = Path(__file__).parent
API = yaml.safe_load((HERE / "api.yaml").read_text())
COMMANDS = dict(commands_of(typer.main.get_command(app), "orthoner"))


def listing(file):
    rows = (line.split(":") for line in (HERE / file).read_text().splitlines())
    return {name: words.split() for name, words in rows}


def test_every_command_keeps_its_flags():
    for name, flags in listing("flags.txt").items():
        known = {flag for each in COMMANDS[name].params for flag in each.opts + each.secondary_opts}
        assert set(flags) <= known, name


def test_every_command_keeps_its_variables():
    for name, variables in listing("variables.txt").items():
        assert set(variables) <= {each.envvar for each in COMMANDS[name].params}, name


def test_every_command_keeps_its_arguments_in_order():
    for name, arguments in listing("arguments.txt").items():
        found = [each.name for each in COMMANDS[name].params if each.param_type_name == "argument"]
        assert found[: len(arguments)] == arguments


def test_every_setting_keeps_its_default():
    """A replay's checkpoint leaves out what was at its default, so it relies on this too."""
    released = tomllib.loads((HERE / "defaults.toml").read_text())
    groups = [group() for group in Settings.__subclasses__()]
    defaults = {key: getattr(group, key) for group in groups for key in group.__struct_fields__}
    assert {key: defaults[key] for key in released} == released


def test_every_metric_keeps_its_type_and_labels():
    snapshot = Snapshot("toy:1")
    snapshot.status.lag["documents", 0] = 1
    snapshot.statistics.languages["en"].documents += 1
    snapshot.statistics.entities["LOC"] += 1
    snapshot.statistics.seconds["network"] += 1
    _, scrape = answer("/metrics", lambda: [snapshot], 1)
    found = {
        family.name: {family.type, *(label for each in family.samples for label in each.labels)}
        for family in text_string_to_metric_families(scrape.decode())
    }
    for name, type_and_labels in listing("metrics.txt").items():
        assert found[name] == set(type_and_labels), name


def paths_in(values, above=()):
    for key, value in values.items():
        yield (*above, key)
        if isinstance(value, dict):
            yield from paths_in(value, (*above, key))


def test_the_chart_keeps_its_values_and_renders_with_them(tmp_path):
    released = yaml.safe_load((HERE / "helm-values.yaml").read_text())
    current = yaml.safe_load((CHART / "values.yaml").read_text())
    assert set(paths_in(released)) <= set(paths_in(current))
    released["settings"]["bootstrap"] = "kafka:9092"
    written = rendered(tmp_path, **released)["ConfigMap", "ner-worker"]["data"]["orthoner.toml"]
    assert tomllib.loads(written).items() >= released["settings"].items()


def test_the_package_keeps_its_names_and_their_keys():
    assert set(API["names"]) <= set(orthoner.__all__) & set(vars(orthoner))
    for name, keys in API["keys"].items():
        assert set(keys) <= set(getattr(orthoner, name).__annotations__)
    for error in (orthoner.DocumentError, orthoner.SetupError, orthoner.UnavailableError):
        assert issubclass(error, orthoner.OrthonerError)


@pytest.mark.parametrize("name", API["signatures"])
def test_a_public_function_takes_the_calls_that_it_took(name):
    owner, _, method = name.partition(".")
    function = getattr(getattr(orthoner, owner), method) if method else getattr(orthoner, owner)
    parameters = dict(inspect.signature(function).parameters)
    order = list(parameters)
    for place, (key, kind, *default) in enumerate(API["signatures"][name]):
        parameter = parameters.pop(key)
        assert parameter.kind.name == kind
        assert kind == "KEYWORD_ONLY" or order[place] == key
        if default:
            assert parameter.default is not parameter.empty
            assert parameter.default == default[0] or key == "model"  # It follows the best model.
    assert [key for key, added in parameters.items() if added.default is added.empty] == []
