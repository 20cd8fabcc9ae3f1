"""A utility trader's trade against a convex solver that knows nothing of the clip formula."""

import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp

import msrlab
from tests.making import scenario


def situation(seed):
    """A trader who trades, meets a shock and a moved quote, and trades again."""
    random = np.random.default_rng(seed)
    size = int(random.choice([2, 3, 4, 6, 12, 33]))

    def maybe(low, high):
        return float(random.uniform(low, high)) if random.random() < 0.6 else math.inf

    trader = {
        "belief": random.dirichlet([2] * size),
        "risk_tolerance": maybe(0.3, 5),
        "exposure": random.normal(0, 1, size),
        "cash": maybe(0.05, 1),
        "times": [1, 3],
    }
    other = {"strategy": "noise", "size": 0.7, "count": 3, "times": [2]}
    return scenario(
        [trader, other],
        size,
        liquidity=float(random.uniform(0.5, 3)),
        opening=random.dirichlet([3] * size),
        rules={"position_limit": maybe(0.1, 2), "loss_limit": maybe(0.05, 1)},
        shocks=[{"name": "s", "times": [2], "exposure": random.normal(0, 1, size)}],
        seed=seed,
    )


def solved(tables, before):
    """The best certainty equivalent, choosing any net payoff that the maker would accept."""
    trader, rules, (market,) = tables["agents"][0], tables["rules"], tables["markets"]
    held, quote = np.array(before["agents"]["a0"]["payoff"]), before["markets"]["main"]["quote"]
    payoff, tolerance = cp.Variable(len(held)), trader["risk_tolerance"]
    wealth = trader["exposure"] + tables["shocks"][0]["exposure"] + payoff
    limits = [cp.log_sum_exp(np.log(quote) + (payoff - held) / market["liquidity"]) <= 0]
    if rules["position_limit"] < math.inf:
        limits += [cp.max(payoff) - cp.min(payoff) <= rules["position_limit"]]
    if (budget := min(rules["loss_limit"], trader["cash"])) < math.inf:
        limits += [payoff >= -budget]
    value = trader["belief"] @ wealth
    if tolerance < math.inf:
        value = -tolerance * cp.log_sum_exp(np.log(trader["belief"]) - wealth / tolerance)
    return cp.Problem(cp.Maximize(value), limits).solve(cp.CLARABEL)


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_the_trade_is_as_good_as_the_solvers(seed):
    tables = situation(seed)
    run, trader = msrlab.run(tables), tables["agents"][0]
    wealth = trader["exposure"] + tables["shocks"][0]["exposure"]
    wealth += run.summary["agents"]["a0"]["payoff"]
    value, tolerance = trader["belief"] @ wealth, trader["risk_tolerance"]
    if tolerance < math.inf:
        value = -tolerance * logsumexp(-wealth / tolerance, b=trader["belief"])
    assert value == approx(solved(tables, run.at(2.5).summary), abs=1e-6)
    assert run.audit() == []


@pytest.mark.parametrize("rules", [{"position_limit": 3}, {"loss_limit": 1}, {}])
@pytest.mark.parametrize("least", [1e-16, 1e-100, 1e-300])
def test_a_second_visit_finds_nothing_to_do_even_at_tiny_probabilities(rules, least):
    trader = {"belief": [least, 0.3, 0.7, least], "risk_tolerance": 2, "times": [1, 2]}
    opening = [0.5, 0.25, 0.25, least]
    assert len(msrlab.run(scenario([trader], 4, 1, opening, rules=rules)).trades) == 1


@pytest.mark.parametrize("fee", [0, 2])
def test_the_largest_order_is_spent_where_it_gains_most(fee):
    trader = {"belief": [0.8, 0.199999, 1e-6], "risk_tolerance": 1000, "times": [1]}
    rules = {"max_order": 10, "fee": fee}
    run = msrlab.run(scenario([trader], 3, opening=[0.2, 0.79, 0.01], rules=rules))
    assert run.tape.trades.shares[0] == approx([10, 0, 0], abs=1e-12)
    assert run.summary["agents"]["a0"]["gain"] == approx(5.910382 - fee, abs=1e-6)
    assert run.trades.cut_by.tolist() == ["max_order"]


@pytest.mark.parametrize(("margin", "trades"), [(-1e-6, 1), (1e-6, 0)])
def test_a_trader_trades_only_if_its_gain_covers_the_fee(margin, trades):
    gain = 100 * (0.8 * math.log(0.8 / 0.5) + 0.2 * math.log(0.2 / 0.5))
    trader = {"belief": [0.8, 0.2], "risk_tolerance": math.inf}
    assert len(msrlab.run(scenario([trader], rules={"fee": gain + margin})).trades) == trades


def test_costs_and_gains_keep_their_digits_at_great_depth():
    trader = {"belief": [0.6, 0.4], "risk_tolerance": 1e12, "times": [1]}
    run = msrlab.run(scenario([trader], liquidity=1e12, rules={"position_limit": 1}))
    assert run.trades["cost"][0] == approx(0.5 + 1 / 8e12, abs=1e-15)
    assert run.summary["agents"]["a0"]["gain"] == approx(0.1, abs=1e-12)
