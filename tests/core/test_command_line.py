import json
import math
import tomllib

import jsonschema
import pytest
import tomli_w

import msrlab
from msrlab.scenario.shipped import shipped_scenarios
from tests.making import python, scenario


def test_the_report_walks_from_the_mean_belief_to_the_quote(command):
    report = " ".join(command("run", "not_a_consensus").stdout.split())
    assert (
        "Mean belief 89.5% 10.5% pooling +5.7 -5.7 surer and bolder traders count more "
        "Geometric pool 95.2% 4.8%"
    ) in report


def test_the_report_says_whose_limits_bind(command):
    report = " ".join(command("run", "binding_limit").stdout.split())
    assert "airline position limit 1 of 1" in report


def test_json_is_the_summary_after_seed_and_settings(command):
    settings = ["--set", "rules.position_limit=50", "--set", "event.outcome=frost"]
    printed = json.loads(command("run", "hedger", "--json", "--seed", 7, *settings).stdout)
    overrides = {"rules.position_limit": 50, "event.outcome": "frost"}
    assert printed == msrlab.run("hedger", 7, overrides).summary
    assert (printed["seed"], printed["outcome"]) == (7, "frost")
    assert printed["agents"]["grower"]["position"]["spring"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "hedgerr"], "Did you mean 'hedger'?"),
        (["run", "."], "is not a file"),
        (["run", "hedger", "--set", "rules"], "write KEY=VALUE"),
        (["run", "hedger", "--set", "agents.growr.cash=1"], "Did you mean 'grower'?"),
        (["run", "hedger", "--set", "rules.postion_limit=1"], "Did you mean 'position_limit'?"),
        (["run", "hedger", "--seed", "-1"], "seed: must be at least 0"),
        (["examples", "crowed"], "Did you mean 'crowd'?"),
        (["audit", "nowhere"], "there is no such folder"),
    ],
)
def test_bad_arguments_exit_with_status_2(command, arguments, message):
    done = command(*arguments)
    assert done.returncode == 2 and message in done.stderr


def test_names_print_as_typed_and_cannot_steer_the_terminal(command, tmp_path):
    trader = {"belief": [0.7, 0.3], "risk_tolerance": math.inf}
    tables = scenario([trader | {"name": "[bold]x[/] :smile:"}, trader | {"name": "\x1b[2J"}])
    del tables["markets"][0]["opening"]
    (path := tmp_path / "mine.toml").write_text(tomli_w.dumps(tables))
    printed = command("run", path).stdout
    assert "[bold]x[/] :smile:" in printed and "\\x1b[2J" in printed and "\x1b" not in printed


def test_examples_lists_every_scenario_and_prints_one(command):
    listed = command("examples").stdout
    assert all(name in listed for name in shipped_scenarios())
    assert command("examples", "hedger").stdout == shipped_scenarios()["hedger"].read_text()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numba", "numpy", "pandas"}), (["run", "hedger"], {"pandas", "pyarrow"})],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    done = python("-X", "importtime", "-m", "msrlab", *arguments)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported and not imported & unwanted


def test_the_schema_accepts_every_shipped_scenario_and_catches_a_typo(command):
    schema = json.loads(command("schema").stdout)
    validator = jsonschema.Draft7Validator(schema)
    for path in shipped_scenarios().values():
        validator.validate(tomllib.loads(path.read_text("utf-8")))
    hedger = tomllib.loads(shipped_scenarios()["hedger"].read_text())
    assert not validator.is_valid(hedger | {"rules": {"postion_limit": 1}})
    assert "worst loss" in schema["$defs"]["Rules"]["properties"]["loss_limit"]["description"]
    # Two models of one name would be listed under their modules' names, and lose their help.
    assert not [name for name in schema["$defs"] if "__" in name]
    assert "each member" in schema["$defs"]["Signal"]["properties"]["private"]["description"]


def test_the_report_says_when_a_book_never_traded(command, tmp_path):
    path = tmp_path / "book.toml"
    path.write_text(
        'duration = 1\nevent.outcomes = ["a", "b"]\nmarkets = [{name = "m", kind = "book"}]'
    )
    assert "the quote is still the opening" in " ".join(command("run", path).stdout.split())
