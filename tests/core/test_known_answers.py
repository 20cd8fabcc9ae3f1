import json
import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import EXAMPLES, scenario, sender

STRESS = {"belief": [0.2, 0.4, 0.4], "risk_tolerance": 20000, "exposure": [0, -10000, -50000]}
RESILIENCE = {"belief": [0.4, 0.4, 0.2], "risk_tolerance": 30000}
PAIR = [{"belief": [p, 1 - p], "risk_tolerance": 100} for p in (0.8, 0.99)]


def ten_places(value):
    return approx(value, abs=1e-9)


def market_of(run):
    return next(iter(run.summary["markets"].values()))


def test_the_pool_of_80_and_99_percent():
    market = market_of(msrlab.run(scenario(PAIR)))
    assert market["linear_pool"][0] == ten_places(0.895)
    assert market["geometric_pool"][0] == ten_places(0.9521525348)
    assert market["frictionless_quote"][0] == ten_places(0.8801450790)
    assert market["quote"][0] == ten_places(0.8801450790)


def test_the_first_two_quotes_of_that_pair():
    run = msrlab.run(scenario([agent | {"times": [1]} for agent in PAIR]))
    assert run.quotes["quote_0"].tolist() == ten_places([0.5, 0.6666666667, 0.9336484910])


def test_two_lenders():
    market = market_of(msrlab.run(scenario([STRESS, RESILIENCE], 3, liquidity=10000)))
    assert market["geometric_pool"] == ten_places([0.3134738777, 0.4136312615, 0.2728948608])
    assert market["state_prices"] == ten_places([0.2008817754, 0.3237512342, 0.4753669903])
    assert market["quote"] == ten_places([0.2203440427, 0.3279646677, 0.4516912895])


@pytest.mark.parametrize(
    ("rules", "payoff"),
    [
        ({}, [-13541.047663, -5586.733126, 7746.600208]),
        ({"position_limit": 5000}, [-1957.644807, -1957.644807, 3042.355193]),
        ({"loss_limit": 2000}, [-2000, -2000, 3093.494995]),
    ],
)
def test_the_hedgers_first_trade(rules, payoff):
    run = msrlab.run(scenario([STRESS | {"times": [0]}], 3, liquidity=10000, rules=rules))
    assert run.summary["agents"]["a0"]["payoff"] == approx(payoff, abs=1e-6)


FLU = {
    "linear_pool": [0.1680428526, 0.1627119944, 0.1614997154, 0.2066099331, 0.3011355045],
    "quote": [0.1139408338, 0.1953436525, 0.1706950515, 0.2356427750, 0.2843776872],
}
SURVEY = {"linear_pool": [0.6958556701], "geometric_pool": [0.7447161662], "quote": [0.7426336683]}


@pytest.mark.parametrize(
    ("name", "members", "expected"),
    [
        ("two_lenders", 1, {"quote": [0.2203440427, 0.3279646677, 0.4516912895]}),
        ("flu_models", 21, FLU),
        ("survey", 97, SURVEY),
    ],
)
def test_the_examples_from_the_command_line(request, command, name, members, expected):
    folder = EXAMPLES if name == "two_lenders" else request.getfixturevalue("shared") / "examples"
    summary = json.loads(command("run", folder / f"{name}.toml", "--json").stdout)
    (market,) = summary["markets"].values()
    assert next(iter(summary["agents"].values()))["members"] == members
    for key, prices in expected.items():
        assert market[key][: len(prices)] == ten_places(prices)


def test_a_huge_order_does_not_overflow():
    run = msrlab.run(scenario([sender([1000, 0])], liquidity=1))
    assert run.trades["cost"].tolist() == approx([999.306853], abs=1e-6)


def test_buying_and_selling_back_restores_the_quote_and_the_cash():
    orders = [500, 0, 0], [-450, 0, 0], [-50, 0, 0]
    run = msrlab.run(scenario([sender(*orders)], 3, liquidity=10))
    assert len(run.trades) == 3
    assert market_of(run)["quote"] == approx([1 / 3] * 3, abs=1e-12)
    assert run.summary["agents"]["a0"]["payoff"] == approx([0, 0, 0], abs=1e-10)


def test_buying_the_favourite_lowers_both_long_shots():
    run = msrlab.run(scenario([sender([0, 0, 10])], 3, opening=[0.001, 0.002, 0.997]))
    first, second, third = market_of(run)["quote"]
    assert first < 0.001 and second < 0.002 and third > 0.997


@pytest.mark.parametrize("seed", range(5))
def test_a_trade_pays_the_change_in_the_log_score(seed):
    random = np.random.default_rng(seed)
    opening, order = random.dirichlet([1] * 4), random.normal(0, 80, 4)
    run = msrlab.run(scenario([sender(order)], 4, liquidity=70, opening=opening))
    expected = 70 * np.log(market_of(run)["quote"] / opening)
    assert run.summary["agents"]["a0"]["payoff"] == approx(expected, abs=1e-10)


def test_many_tiny_buys_and_one_sale_make_no_money():
    run = msrlab.run(scenario([sender(*[[2**-10, 0]] * 10_000, [-10_000 * 2**-10, 0])]))
    assert len(run.trades) == 10_001
    assert run.summary["agents"]["a0"]["payoff"] == approx([0, 0], abs=1e-11)


def test_an_account_without_free_cash_can_sell():
    run = msrlab.run(scenario([sender([1000, 0], [1, 0], [-5, 0], cash=10)]))
    assert run.trades["cost"][0] == approx(10)
    assert run.trades["shares_0"].tolist() == approx([100 * math.log(2 * math.exp(0.1) - 1), -5])


def test_a_belief_need_not_sum_to_exactly_one():
    assert 0.7 + 0.2 + 0.1 != 1
    run = msrlab.run(scenario([{"belief": [0.7, 0.2, 0.1], "risk_tolerance": math.inf}], 3))
    assert market_of(run)["quote"] == approx([0.7, 0.2, 0.1])
    assert len(run.trades) == 1


@pytest.mark.parametrize("liquidity", [0, -1, math.nan, math.inf])
def test_liquidity_must_be_positive_and_finite(liquidity):
    with pytest.raises(msrlab.InputError, match=r"markets\.main\.liquidity: must be"):
        msrlab.run(scenario(PAIR, liquidity=liquidity))
