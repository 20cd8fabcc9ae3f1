"""The auditor must fail where it should. Except in one test, no checksum helps it."""

import json

import numpy as np
import pandas as pd
import pytest

import msrlab
from msrlab.runs import Run
from msrlab.scenario.plan import build_plan
from msrlab.storage.folders import seal
from tests.making import scenario


def busy_run():
    crowd = {"count": 5, "belief": {"around": [0.5, 0.3, 0.2], "concentration": 5}}
    tables = scenario([crowd | {"risk_tolerance": 80}, {"strategy": "noise", "size": 9}], 3)
    return msrlab.run(tables | {"duration": 8}, 1, {"event.outcome": "1", "rules.fee": 0.01})


@pytest.mark.parametrize("column", ["cost", "fee", "shares", "account"])
def test_one_altered_number_in_any_trade_is_found(column):
    run = busy_run()
    assert run.audit() == [] and len(run.trades) > 20
    values = getattr(run.tape.trades, column).reshape(-1)
    for index, true in enumerate(values.tolist()):
        values[index] = (true + 1) % 6 if column == "account" else true + 1e-4
        assert run.audit(), index
        values[index] = true


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"rules.position_limit": 20}, "breaks the position limit"),
        ({"rules.changes": [{"at": 6, "position_limit": 1}]}, "breaks the position limit"),
        ({"rules.loss_limit": 5}, "breaks the loss limit"),
        ({"rules.max_order": 10}, "larger than the largest order"),
        ({"rules.fee": 0.02}, "pays the wrong fee"),
        ({"rules.price_band": 0.01, "rules.halt": 1}, "outside the price band"),
        ({"rules.fixing": "average", "rules.fixing_window": 4}, "does not follow from its quotes"),
        ({"markets.main.closes": 4}, "after the close"),
        ({"markets.main.liquidity": 100.01}, "has the wrong cost"),
        ({"agents.a1.enters": 5}, "was not there"),
    ],
)
def test_a_tape_made_under_other_rules_is_found_out(change, finding):
    run = busy_run()
    judged = Run(build_plan(run.plan.source.changed(change)), 1, run.population, run.tape, 8)
    judged.summary = run.summary
    assert any(finding in problem for problem in judged.audit())


def test_spending_more_than_ones_cash_is_found():
    run = busy_run()
    run.population.accounts["cash"] = 3
    assert any("more than its cash" in problem for problem in run.audit())


@pytest.mark.parametrize(
    ("table", "column", "finding"),
    [
        ("trades", "cost", "has the wrong cost"),
        ("trades", "time", "out of order"),
        ("payments", "amount", "was paid"),
        ("fixings", "price", "does not follow from its quotes"),
        ("result", "outcome", "different results"),
    ],
)
def test_the_command_fails_on_an_altered_file_that_was_sealed_again(
    command, tmp_path, table, column, finding
):
    busy_run().save(tmp_path)
    assert command("audit", tmp_path).returncode == 0
    frame = pd.read_parquet(path := tmp_path / f"{table}.parquet")
    frame.loc[0, column] += 1
    frame.to_parquet(path)
    assert f"{table}.parquet has changed" in command("audit", tmp_path).stdout
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    seal(tmp_path, "run", seed=manifest["seed"], journal=manifest["journal"])
    done = command("audit", tmp_path)
    assert done.returncode == 1 and finding in done.stdout and "has changed" not in done.stdout


def test_money_that_appears_in_the_summary_is_found():
    run = busy_run()
    run.summary["agents"]["a0"]["payoff"][2] += 0.001
    assert [problem.split()[0] for problem in run.audit()] == ["agents.a0.payoff", "in"]


def test_an_account_that_does_not_exist_is_refused_before_any_kernel_sees_it(command, tmp_path):
    busy_run().save(tmp_path)
    frame = pd.read_parquet(path := tmp_path / "trades.parquet")
    frame.loc[0, "account"] = np.int32(10**9)
    frame.to_parquet(path)
    assert "trades holds an unknown account" in command("audit", tmp_path).stderr
