"""Welfare before the news and under the true law, against closed forms and brute force."""

import math
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import msrlab
from msrlab.scenario.metrics import is_welfare
from tests.studies.making import CASES, DRAWN, HONEST, WHALE, case, means, report, study_of

LATE_NEWS = [748.75, 2378.04, 3512.78]


def signal(accuracy, time):
    likelihood = [[accuracy, 1 - accuracy], [1 - accuracy, accuracy]]
    return {"name": "poll", "values": ["a", "b"], "likelihood": likelihood, "times": [time]}


def found(study, name, cell=0):
    return study.summary["cells"][cell]["metrics"][name]


def covers(estimate, value):
    return estimate["low"] <= value <= estimate["high"]


def certainty_equivalent(chances, wealth, tolerance):
    return -tolerance * np.log(np.sum(chances * np.exp(-wealth / tolerance)))


@pytest.mark.parametrize("removed", [{}, {"signals": []}])
def test_news_after_the_close_leaves_insurance_its_worth(removed):
    study = case("late_news", **{"study.replications": 9} | removed)
    assert means(study, "hedger_gain") == approx(LATE_NEWS, abs=0.005)
    assert study.summary["choice"] == 2


def test_news_before_the_hedge():
    study = case("late_news", signals=[signal(0.8, 0.5)])
    for cell, value in enumerate([748.75, 2378.04, 3975.73]):
        estimate = found(study, "hedger_gain", cell)
        assert estimate["mean"] == approx(value, abs=estimate["high"] - estimate["low"])
        assert estimate["high"] - estimate["low"] < 0.04 * value


def test_a_partisan_loses_what_it_thinks_it_gains():
    study = case("partisan")
    assert means(study, "honest_gain") == approx([-11.778304], abs=1e-6)
    assert means(study, "perceived_gain") == approx([10.536052], abs=1e-6)
    assert (
        "informed" not in report(case("partisan", **{"study.metrics": ["informed_gain"]})).lower()
    )


def test_with_no_law_gains_are_by_own_beliefs_and_the_report_says_so():
    study = case("partisan", **{"event.truth": None})
    assert means(study, "honest_gain") == approx([10.536052], abs=1e-6)
    assert "gains are by traders' own beliefs" in report(study)
    assert study.summary["objective"] == {"honest_gain": 1, "fees": 1, "maker_loss": -1}
    assert means(study, "maker_loss") == approx([14.905], abs=1e-3)  # By the mean belief.


def test_the_limit_under_which_no_match_is_thrown_wins():
    study = case("thrown_match")
    assert study.summary["choice"] == 0 and study.cells.wins.tolist() == [1, 0]
    assert means(study, "payoff.fans")[1] == approx(-403, abs=1)
    assert "The choice is position_limit 100." in report(study)


@pytest.mark.parametrize("changes", ["result", "record"])
def test_exposures_follow_the_result_and_payoffs_the_record(changes):
    hedger = {"belief": [0.7, 0.3], "risk_tolerance": 100, "exposure": [0, -80], "times": [1]}
    cheat = {"strategy": "tamperer", "belief": [0.7, 0.3], "target": "1", "push_to": 0.9}
    cheat |= {"cost": 1, "success": 0.6, "changes": changes, "times": [2]}
    study = msrlab.study(study_of([hedger, cheat], (0.7, 0.3), replications=1), 1)
    payoff, exposure = np.array(study.run(0).summary["agents"]["a0"]["payoff"]), np.array([0, -80])
    chances, recorded = np.outer([0.4, 0.6], [0.7, 0.3]), np.array([[0, 1], [1, 1]])
    happened = recorded if changes == "result" else np.array([[0, 1], [0, 1]])
    idle = certainty_equivalent(chances, exposure[happened], 100)
    trading = certainty_equivalent(chances, exposure[happened] + payoff[recorded], 100)
    untampered = certainty_equivalent(np.array([0.7, 0.3]), exposure, 100)
    assert study.runs.hedger_gain[0] == approx(trading - idle)
    assert study.runs.outside_loss[0] == approx(untampered - idle)


def test_noise_traders_count_at_their_expected_payoff_and_kelly_traders_by_log_utility():
    kelly = {"strategy": "kelly", "belief": [0.8, 0.2], "cash": 50, "times": [2]}
    noise = {"strategy": "noise", "size": 30, "times": [1]}
    study = msrlab.study(study_of([noise, kelly], (0.6, 0.4), replications=4, block=4), 1)
    payoffs = np.array([study.run(row).summary["agents"]["a1"]["payoff"] for row in range(4)])
    logs = np.log(50 + payoffs) @ [0.6, 0.4]
    left_out = np.exp((logs.sum() - logs) / 3)
    assert np.ptp(logs) > 0
    assert means(study, "gain.a1") == approx([4 * np.exp(logs.mean()) - 3 * left_out.mean() - 50])
    assert means(study, "gain.a0") == approx(means(study, "payoff.a0"))
    assert study.runs.honest_gain[0] == approx(study.runs["gain.a0"][0] + study.runs["gain.a1"][0])


def hedgers_gain(tolerance, accuracy=0.8, liquidity=100):
    """It hears the signal, and then moves the quote to its pool with the maker."""
    joint = 0.5 * np.array([[accuracy, 1 - accuracy], [1 - accuracy, accuracy]])
    exposure = np.array([-200, 0])
    quote = (joint * np.exp(-exposure / tolerance)) ** (tolerance / (liquidity + tolerance))
    payoff = liquidity * np.log(2 * quote / quote.sum(axis=1, keepdims=True))
    idle = certainty_equivalent(0.5, exposure, tolerance)
    return certainty_equivalent(joint, exposure + payoff, tolerance) - idle


def test_bias_and_coverage_with_drawn_people_and_news():
    exact = np.mean([hedgers_gain(tolerance) for tolerance in np.linspace(30.1, 89.9, 300)])
    hedger = {"belief": [0.5, 0.5], "exposure": [-200, 0], "times": [1]}
    hedger["risk_tolerance"] = {"low": 30, "high": 90}
    tables, trials = study_of([hedger], tables={"signals": [signal(0.8, 0.5)]}), 60
    studies = [msrlab.study(tables | {"seed": seed}, 1) for seed in range(trials)]
    estimates = [found(study, "hedger_gain") for study in studies]
    assert stats.ttest_1samp([each["mean"] for each in estimates], exact).pvalue > 0.01
    assert stats.binomtest(sum(covers(e, exact) for e in estimates), trials, 0.95).pvalue > 0.01
    alone = msrlab.study(tables, 1, overrides={"study.block": 1, "study.replications": 400})
    assert not covers(found(alone, "hedger_gain"), exact)  # A mean over single runs is biased.


def test_a_crowd_against_brute_force():
    """Each of some crowds meets the news and the others' trades many times over."""
    crowd = DRAWN | {"count": 3, "risk_tolerance": 40, "exposure": [-90, 0], "rate": 0.3}
    tables = study_of([crowd], tables={"signals": [signal(0.85, 4)]}, replications=900)
    study, gains = msrlab.study(tables, 1), []
    for people in study.runs.population_seed.unique()[:6].tolist():
        utilities = []
        for seed in range(150):
            run = msrlab.run(tables, seed, {"population_seed": people})
            yes = 0.85 if run.summary["news"]["signals"]["poll"]["said"]["a"] else 0.15
            wealth = run.world.operator.payoffs(np.arange(3)) + np.array([-90, 0])
            utilities.append(
                [np.exp(-w / 40) @ [yes, 1 - yes] for w in (*wealth, np.array([-90, 0]))]
            )
        *trading, idle = -40 * np.log(np.mean(utilities, axis=0))
        gains.append(sum(trading) - 3 * idle)
    estimates = study.runs.groupby("population_seed").honest_gain.first()[:6]
    assert estimates.mean() == approx(np.mean(gains), abs=2.5)


def test_a_risk_that_comes_at_random_is_a_risk():
    hedger = {"belief": [0.5, 0.5], "risk_tolerance": 100, "times": [10]}
    shock = {"name": "loss", "rate": 0.05, "exposure": [-60, 0]}
    study = msrlab.study(study_of([hedger], tables={"shocks": [shock]}, replications=1500), 1)
    shocks = np.arange(25)[:, None]
    exposure, chances = shocks * np.array([-60, 0]), 0.5 * stats.poisson.pmf(shocks, 0.5)
    quote = np.exp(-exposure / 200)
    payoff = 100 * np.log(2 * quote / quote.sum(axis=1, keepdims=True))
    exact = certainty_equivalent(chances, exposure + payoff, 100)
    assert covers(found(study, "hedger_gain"), exact - certainty_equivalent(chances, exposure, 100))


@settings(max_examples=8, deadline=None)
@given(st.floats(0.55, 0.99), st.floats(5.01, 10), st.integers(0, 99))
def test_news_after_the_close_changes_no_welfare(accuracy, time, seed):
    agents = [
        DRAWN | {"exposure": [-90, 0]},
        {"strategy": "noise", "size": 9},
        WHALE | {"times": [4]},
    ]
    tables = study_of(agents, replications=8) | {"seed": seed}
    tables["markets"][0]["closes"] = 5
    quiet, told = (
        msrlab.study(tables | {"signals": news}, 1).runs for news in ([], [signal(accuracy, time)])
    )
    for name in ("maker_loss", "attacker_gain", *filter(is_welfare, quiet)):
        assert told[name].tolist() == approx(quiet[name].tolist()), name


def test_two_whales_count_as_one_entry_of_two():
    tables = tomllib.loads((CASES / "two_whales.toml").read_text())
    *others, first, _ = tables["agents"]
    apart, merged = (
        msrlab.study(tables, 1),
        msrlab.study(tables | {"agents": [*others, first | {"count": 2}]}, 1),
    )
    for name in ("outside_loss", "attacker_gain", "attacker_cost", "honest_gain", "objective"):
        assert means(merged, name) == approx(means(apart, name))
    assert means(apart, "outside_loss") == approx(400 * np.array(means(apart, "distortion")))


@settings(max_examples=5, deadline=None)
@given(st.permutations(range(6)), st.integers(1, 3), st.integers(0, 99))
def test_splitting_renaming_and_reordering_entries_changes_no_metric(order, split, seed):
    hedgers = HONEST | {"count": 4, "exposure": [-90, 0], "exposure_scale": {"low": 0, "high": 2}}
    whales = WHALE | {"count": 2, "push_to": 0.8}
    whole = [hedgers, DRAWN | {"name": "funds"}, whales, {"strategy": "noise", "size": 5}]
    parts = [hedgers | {"count": split}, hedgers | {"count": 4 - split}, *whole[1::2]]
    parts += [whales | {"count": 1}] * 2
    parts = [parts[at] | {"name": f"part {at}"} for at in order]
    tables = {"signals": [signal(0.7, 3)], "rules": {"position_limit": 60}, "seed": seed}
    one, other = (
        msrlab.study(study_of(agents, tables=tables, replications=144), 1).summary["cells"][0][
            "metrics"
        ]
        for agents in (whole, parts)
    )
    for name in (name for name in one if "." not in name):
        width = math.hypot(*(each[name]["high"] - each[name]["low"] for each in (one, other)))
        assert one[name]["mean"] == approx(other[name]["mean"], abs=width + 1e-9), name
