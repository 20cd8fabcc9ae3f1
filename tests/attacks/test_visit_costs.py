import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.attacks.stage import neutral, play, scenario, trader, whale

KINDS = {
    "utility": trader("payer", 0.7),
    "herder": trader("payer", 0.7, strategy="herder", trust=0.5),
    "bayesian": trader("payer", 0.7, strategy="bayesian"),
    "manipulator": whale(0.7, name="payer", accounts=2),
}


def gain(run, name="payer"):
    return run.summary["agents"][name]["gain"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_arrival_comes_off_the_gain_and_changes_no_trade(kind):
    agent = KINDS[kind] | {"count": 2, "times": [10, 20, 30]}
    free, paid = (play(agent | {"visit_cost": cost}, trader("other")) for cost in (0, 1.5))
    assert paid.trades.equals(free.trades)
    assert gain(paid) == approx(gain(free) - 2 * 3 * 1.5)
    assert gain(paid.at(25)) == approx(gain(free.at(25)) - 2 * 2 * 1.5)
    assert gain(paid, "other") == gain(free, "other")
    assert paid.summary["agents"]["payer"]["payoff"] == free.summary["agents"]["payer"]["payoff"]
    assert paid.summary["outside_costs"] == {"payer": {"visits": {"count": 6, "cost": 9}}}
    assert "outside_costs" not in free.summary


def test_every_random_arrival_is_paid_for_once():
    """A noise trader trades at each, so the trades count them. There are several bursts' worth."""
    noise = {"name": "payer", "strategy": "noise", "size": 1, "count": 50, "rate": 8}
    run = play(noise | {"visit_cost": 0.25}, trader("other", strategy="bayesian", rate=0.1))
    count = int((run.trades.agent == "payer").sum())
    assert run.summary["outside_costs"]["payer"]["visits"] == {"count": count, "cost": count / 4}


def test_a_saved_run_keeps_the_costs_and_reports_them(tmp_path):
    run = play(trader("payer", 0.7, count=3, visit_cost={"low": 0.1, "high": 0.2}))
    run.save(tmp_path / "run")
    saved = msrlab.load(tmp_path / "run")
    assert gain(saved.at(50)) == approx(gain(run.at(50)))
    assert gain(saved.at(100)) == approx(gain(run))
    assert saved.at(100).summary["outside_costs"] == run.summary["outside_costs"]


def test_an_attackers_visits_are_a_cost_of_its_attack():
    free, paid = (play(whale(0.7, times=[1, 2], visit_cost=cost)) for cost in (0, 4))
    before, after = (run.attack["attackers"]["whale"] for run in (free, paid))
    assert (after["other_costs"], after["gain"]) == approx((8, before["gain"] - 8))


def study(*agents, replications):
    metrics = ["honest_gain", "gain.payer", "objective"]
    spec = {"replications": replications, "metrics": metrics[:2]}
    return msrlab.study(scenario(*agents, duration=10, study=spec), workers=1).runs


def test_a_study_counts_them_in_welfare():
    runs = study(neutral("payer", 1, 2, visit_cost=3), replications=2)
    for metric in ("honest_gain", "gain.payer"):
        assert np.asarray(runs[metric]) == approx(-6)


def test_an_uncertain_bill_is_a_risk():
    """Of a Poisson number of visits, the certainty equivalent is -τ λ (exp(c/τ) - 1)."""
    runs = study(trader("payer", risk_tolerance=2, rate=0.2, visit_cost=1), replications=1000)
    error = runs["honest_gain"].drop_duplicates().sem()
    assert runs["honest_gain"].mean() == approx(-2 * 2 * math.expm1(0.5), abs=min(3 * error, 0.25))
