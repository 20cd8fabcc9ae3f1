"""Biases, shared errors, private views, whims, leaning polls and uneven activity."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats
from scipy.special import expit, logit

import msrlab
from msrlab.exchange.tape.columns import filled
from msrlab.runs.simulate import simulate
from msrlab.scenario.plan import build_plan
from msrlab.scenario.source import Source

NEUTRAL = {"risk_tolerance": math.inf}  # It takes the quote to its belief.


def tables(agent, outcomes=2, **more):
    even = [1 / outcomes] * outcomes
    return {
        "duration": 10,
        "event": {"outcomes": list("abcd"[:outcomes]), "truth": even},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [{"name": "crowd", "belief": even, "risk_tolerance": 50} | agent],
    } | more


def worlds(scenario, count):
    plan = build_plan(Source.open(scenario))
    return [simulate(plan, seed) for seed in range(count)]


def closing_odds(scenario, count, one=0, other=1):
    logs = np.array([world.operator.log_quote(0) for world in worlds(scenario, count)])
    return logs[:, one] - logs[:, other]


@pytest.mark.parametrize("key", ["shared_error", "private_view", "whim"])
@pytest.mark.parametrize(("outcomes", "pair"), [(2, (0, 1)), (3, (0, 2))])
def test_an_error_is_normal_in_the_log_odds_of_any_two_outcomes(key, outcomes, pair):
    scenario = tables(NEUTRAL | {key: 0.7, "bias": 0.3, "times": [1]}, outcomes)
    assert stats.kstest(closing_odds(scenario, 1500, *pair), "norm", (0.3, 0.7)).pvalue > 0.01


def test_a_bias_may_name_its_outcome():
    run = msrlab.run(tables(NEUTRAL | {"bias": {"c": math.log(2)}}, 3))
    assert run.world.operator.quote(0) == approx([0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("key", "trades", "same_people_same_quote"),
    [("shared_error", 1, False), ("private_view", 6, True), ("whim", 6, False)],
)
def test_each_error_is_drawn_as_often_as_it_says(key, trades, same_people_same_quote):
    agent = NEUTRAL | {key: 1, "count": 3, "times": [1, 2]}
    first, second = worlds(tables(agent, population_seed=5), 2)
    assert first.exchange.trades.size[0] == trades
    assert np.allclose(first.operator.quote(0), second.operator.quote(0)) == same_people_same_quote


def test_a_whim_is_not_weakened_by_trust():
    agent = NEUTRAL | {"strategy": "herder", "trust": 1, "whim": 0.1, "times": [1, 2, 3, 4]}
    assert closing_odds(tables(agent), 1500).std() == approx(0.1 * math.sqrt(4), rel=0.06)


@pytest.mark.parametrize("key", ["bias", "shared_error", "private_view", "whim"])
def test_the_explanation_adds_up_live_replayed_and_saved(key, tmp_path):
    run = msrlab.run(tables({"strategy": "herder", "trust": 0.6, "count": 9, key: 0.8}))
    run.save(tmp_path / "run")
    saved = msrlab.load(tmp_path / "run")
    assert not saved.audit()
    live, replayed = (each.summary["markets"]["main"] for each in (run, saved.at(10)))
    for name, term in live["explanation"].items():
        assert replayed["explanation"][name] == approx(term, abs=1e-9)
    for market in (live, saved.at(3).summary["markets"]["main"]):
        total = np.sum(list(market["explanation"].values()), axis=0)
        assert total[0] - total[1] == approx(logit(market["quote"][0]), abs=1e-9)
        assert abs(total[0]) > 1e-3
        assert market["explanation"]["rules"] == approx([0, 0], abs=1e-7)


@pytest.mark.parametrize("strategy", ["utility", "bayesian"])
def test_arrivals_follow_the_activity(strategy):
    agent = {"strategy": strategy, "count": 2, "rate": 200, "activity": [6, 0, 1, 1], "leaves": 9}
    noisy = {"name": "noise", "strategy": "noise", "size": 5, "rate": 20_000}
    scenario = tables(agent)
    scenario["agents"].append(noisy)  # So that every visit finds something to trade.
    trades = filled(worlds(scenario, 1)[0].exchange.trades)
    counts = np.histogram(trades.time[trades.account < 2], 4, (0, 10))[0]
    assert counts == approx([3000, 0, 500, 300], rel=0.15)


def test_activity_leaves_members_their_shares_of_the_visits():
    agent = {"count": 4, "rate": {"median": 300, "sigma": 0.5}, "whim": 1}
    steady, uneven = (
        np.bincount(filled(worlds(tables(agent | more), 1)[0].exchange.trades).account)
        for more in ({}, {"activity": [9, 1]})
    )
    assert uneven == approx(steady, rel=0.1)


def poll(**keys):
    likelihood = [[0.6, 0.4], [0.4, 0.6]]
    signal = {"name": "poll", "values": ["up", "down"], "likelihood": likelihood}
    return tables(NEUTRAL | {"times": [10]}, signals=[signal | {"times": [1] * 30} | keys])


def test_the_truth_allows_for_a_polls_error_and_its_receivers_do_not():
    for world in worlds(poll(bias=0.2, shared_error=0.5), 5):
        ups = sum(row["value"] == "up" for row in world.operator.journal.rows("signals"))

        def chance(base, ups=ups):
            def given(lean):
                return stats.binom.pmf(ups, 30, expit(base + lean)) * stats.norm.pdf(lean, 0.2, 0.5)

            return integrate.quad(given, -5, 5)[0]

        first, second = chance(logit(0.6)), chance(logit(0.4))
        assert world.posterior[0] == approx(first / (first + second), abs=1e-6)
        assert logit(world.operator.quote(0)[0]) == approx((2 * ups - 30) * logit(0.6))


def test_a_polls_draws_share_their_error():
    scenario = poll(shared_error=1.0, bias=0.5)
    scenario["event"]["outcome"] = "a"
    ups = closing_odds(scenario, 300) / logit(0.6) / 2 + 15
    chances = expit(logit(0.6) + stats.norm.ppf((np.arange(999) + 0.5) / 999, 0.5, 1))
    variance = (30 * chances * (1 - chances)).mean() + (30 * chances).var()
    assert ups.mean() == approx(30 * chances.mean(), abs=1)
    assert ups.var() == approx(variance, rel=0.2)


def test_a_bayesian_reads_a_group_with_a_shared_error():
    scenario = poll(times=[1], to=["crowd"])
    scenario["agents"][0] |= {"times": [2], "shared_error": 1}
    reader = {"name": "reader", "strategy": "bayesian", "belief": [0.5, 0.5], "times": [3]}
    scenario["agents"].append(reader | NEUTRAL)
    assert np.abs(closing_odds(scenario, 4)) == approx(logit(0.6))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"activity": [0, 0]}, "0 throughout"),
        ({"activity": [1, 2], "times": [1]}, "remove `activity`"),
        ({"whim": -1}, "whim"),
        ({"whim": 1, "strategy": "bayesian"}, "only utility traders"),
        ({"bias": {"z": 1}}, "agents.crowd.bias"),
        ({"strategy": "noise", "size": 1, "belief": None, "shared_error": 1}, "give it a `belief`"),
    ],
)
def test_bad_keys_are_named(agent, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.run(tables(agent))
