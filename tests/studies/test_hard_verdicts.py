"""Studies whose verdict hangs on ruin, rare arrivals, failed runs or an attack of another form."""

import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.studies.making import HONEST, WHALE, means, report, study_of

ONLY = {"agent": "whale", "replications": 2}
CROWD = HONEST | {"count": 5}


def test_a_tamperer_opens_the_accounts_that_make_a_thrown_match_pay():
    player = {"name": "whale", "strategy": "tamperer", "belief": [0.5, 0.5], "target": "1"}
    player |= {"push_to": 0.9, "times": [10], "cost": 10, "account_cost": 2}
    tables = study_of(
        [player], tables={"rules": {"position_limit": 10}}, replications=1, attack=ONLY
    )
    study = msrlab.study(tables, 1, overrides={"markets.main.liquidity": 300})
    shares = 10 * np.arange(1, 101)
    gains = shares - 300 * np.log((1 + np.exp(shares / 300)) / 2) - 10 - (shares / 5 - 2)
    assert means(study, "attacker_gain") == approx([gains.max()], rel=0.01)


def test_an_attacker_comes_often_to_get_round_a_limit_on_orders():
    whale = {key: value for key, value in WHALE.items() if key != "times"}
    tables = study_of(
        [CROWD, whale], tables={"rules": {"max_order": 10}}, replications=8, attack=ONLY
    )
    assert means(msrlab.study(tables, 1), "attacker_gain")[0] > 0.95 * 109.1246


def test_a_rule_that_ruins_a_kelly_trader_is_the_worst():
    kelly = {"strategy": "kelly", "belief": [0.9, 0.1], "cash": 40, "times": [9.9]}
    watch = {"window": 1, "move": 0.01}
    vary = {"rules.surveillance.fine": [0, 1, 50]}
    tables = study_of([kelly], tables={"rules": {"surveillance": watch}}, replications=1, vary=vary)
    free, fined, ruined = means(msrlab.study(tables, 1), "honest_gain")
    assert free - 1 > fined > -40 > ruined


def test_with_no_law_a_fee_on_noise_traders_makes_nobody_richer():
    noise = {"strategy": "noise", "size": 5, "times": [1, 2, 3]}
    tables = study_of([noise], replications=2, vary={"rules.fee": [0, 5]})
    study = msrlab.study(tables, 1, overrides={"event.truth": None})
    assert means(study, "fees") == [0, 15] and means(study, "objective") == approx([0, 0])


def test_a_rule_that_the_attack_or_a_guess_brings_to_life_is_not_called_idle():
    rules = {"rules": {"position_limit": 50, "aggregate_accounts": True, "halt": 1}}
    tables = study_of([HONEST, WHALE], tables=rules, replications=1)
    assert report(msrlab.study(tables, 1)).count("had no effect") == 2
    tables["study"]["attack"] = ONLY | {"agents.whale.accounts": [1, 2]}
    tables["study"]["uncertain"] = {"rules.price_band": [0.1, 0.2]}
    assert "had no effect" not in report(msrlab.study(tables, 1))


def test_a_hedger_who_may_never_come():
    firm = {"belief": [0.5, 0.5], "exposure": [-1000, 0], "rate": 0.3}
    firm["risk_tolerance"] = {"low": 99.999, "high": 100.001}
    study = msrlab.study(
        study_of([firm], replications=2500), 1, overrides={"markets.main.liquidity": 1000}
    )
    exposure, never = np.array([-1000, 0]), math.exp(-3)
    quote = np.exp(-exposure / 1100)
    wealth = exposure + 1000 * np.log(2 * quote / quote.sum())
    ratio = np.exp(-wealth / 100).sum() / np.exp(-exposure / 100).sum()
    found = study.summary["cells"][0]["metrics"]["hedger_gain"]
    assert found["low"] < -100 * math.log(never + (1 - never) * ratio) < found["high"]


def test_cells_are_compared_on_the_runs_that_all_finished():
    class Fragile:
        def decide(self, view):
            if view.random.random() < view.options["fails"] and view.quote[0] < 0.5:
                raise RuntimeError("too low")

    msrlab.register(Fragile)
    noise, fragile = {"strategy": "noise", "size": 50, "times": [1]}, {"strategy": "Fragile"}
    variants = {"sound": {}, "fragile": {"agents.a1.options.fails": 1, "agents.a0.size": 40}}
    agents = [noise, fragile | {"times": [2], "options": {"fails": 0}}]
    study = msrlab.study(
        study_of(agents, replications=20, variants=variants, objective={"fixing": 1}), 1
    )
    sound, survivors = means(study, "fixing")
    assert survivors > sound and study.summary["choice"] == 0
    assert study.summary["verdict"]["lead"]["mean"] > 0
    assert "runs of fragile failed" in report(study)


def test_the_report_says_that_several_attackers_make_the_gap_together():
    assert "together" not in report(msrlab.study(study_of([WHALE], replications=1), 1))
    two = study_of([WHALE, WHALE | {"name": "minnow"}], replications=1)
    assert "all attackers together" in report(msrlab.study(two, 1))


@pytest.mark.parametrize(("alone", "scores"), [("0", [0.21] * 2), ("2", None)])
def test_bands_are_matched_by_their_outcomes_names(alone, scores):
    def bands(name):
        return {"it": [name], "rest": [other for other in "012" if other != name]}

    truth = {"0": 0.3, "1": 0.3, "2": 0.4}
    trader = {"belief": truth, "risk_tolerance": math.inf, "times": [1]}
    variants = {
        "plain": {"markets.main.bands": bands("0")},
        "reversed": {"markets.main.bands": bands(alone), "event.outcomes": ["2", "1", "0"]},
    }
    tables = study_of([trader], (0.3, 0.3, 0.4), replications=1, variants=variants)
    runs = msrlab.study(tables, 1, overrides={"event.truth": truth}).runs
    assert (runs.brier_score.tolist() == approx(scores)) if scores else "brier_score" not in runs
