"""The terms sum to the log quote whatever `lag` is, so each needs a test of its own."""

import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.analysis.ladder import ladder
from tests.making import scenario


def mixed_market(seed, **tables):
    random = np.random.default_rng(seed)
    size = int(random.integers(2, 7))
    traders = [
        {
            "belief": random.dirichlet([2] * size),
            "risk_tolerance": random.uniform(20, 200),
            "exposure": random.normal(0, 60, size),
        }
        for _ in range(3)
    ]
    noise = {"strategy": "noise", "size": 15}
    opening = random.dirichlet([3] * size)
    return scenario([*traders, noise], size, opening=opening, duration=6, seed=seed, **tables)


def centred(values):
    return np.asarray(values) - np.mean(values)


@pytest.mark.parametrize("seed", range(8))
def test_each_term_matches_its_formula_without_frictions(seed):
    tables = mixed_market(seed)
    summary, traders = msrlab.run(tables).at(4).summary, tables["agents"][:3]
    market, total = summary["markets"]["main"], sum(t["risk_tolerance"] for t in traders)
    pool = sum(t["risk_tolerance"] * np.log(t["belief"]) for t in traders) / total
    hedging, lag = -sum(t["exposure"] for t in traders) / total, 0
    for trader in traders:
        tolerance = trader["risk_tolerance"]
        wealth = trader["exposure"] + summary["agents"][trader["name"]]["payoff"]
        lag -= tolerance * (np.log(trader["belief"] / market["quote"]) - wealth / tolerance)
    expected = {
        "pool": pool,
        "hedging": hedging,
        "maker": 100 / (100 + total) * (np.log(tables["markets"][0]["opening"]) - pool - hedging),
        "other_flow": np.array(summary["agents"]["a3"]["payoff"]) / (100 + total),
        "lag": lag / (100 + total),
        "rules": 0 * pool,
    }
    for term, value in expected.items():
        assert market["explanation"][term] == approx(centred(value), abs=1e-9), term
    whole = sum(map(np.array, market["explanation"].values()))
    assert whole == approx(centred(np.log(market["quote"])), abs=1e-12)


@pytest.mark.parametrize("rules", [{}, {"position_limit": 20}, {"loss_limit": 5}, {"fee": 0.1}])
@pytest.mark.parametrize("seed", range(4))
def test_a_traders_lag_is_zero_just_after_it_trades(seed, rules):
    tables = mixed_market(seed, rules=rules)
    del tables["agents"][1:3]
    run = msrlab.run(tables)
    times = run.trades.query("agent == 'a0'")["time"]
    assert len(times)
    for time in times:
        explanation = run.at(time).summary["markets"]["main"]["explanation"]
        assert explanation["lag"] == approx([0] * len(explanation["lag"]), abs=1e-9)


def test_a_limit_splits_a_traders_gap_between_lag_and_rules():
    trader = {"belief": [0.9, 0.1], "risk_tolerance": 100, "times": [1]}
    run = msrlab.run(scenario([trader], rules={"position_limit": 10}))
    before, after = (r.summary["markets"]["main"]["explanation"] for r in (run.at(0.5), run))
    held_back = (10 / 100 - math.log(9) / 2) / 2
    assert (before["lag"][0], before["rules"][0]) == approx((-0.05, held_back))
    assert (after["lag"][0], after["rules"][0]) == approx((0, held_back))


def test_markets_on_bands_rest_at_their_conditional_frictionless_quotes():
    for market in msrlab.run("basis_risk").summary["markets"].values():
        assert market["quote"] == approx(market["frictionless_quote"], abs=1e-6)


@pytest.mark.parametrize(
    "agent", [{"belief": [0.7, 0.3], "risk_tolerance": math.inf}, {"strategy": "noise", "size": 1}]
)
def test_pools_are_null_where_they_have_no_meaning(agent):
    market = msrlab.run(scenario([agent])).summary["markets"]["main"]
    assert market["trades"] > 0
    assert {market[key] for key in ("geometric_pool", "state_prices", "explanation")} == {None}


def test_an_economy_without_a_market_has_state_prices():
    hedger = {"belief": [0.5, 0.5], "risk_tolerance": 10, "exposure": [-10 * math.log(3), 0]}
    summary = msrlab.run(scenario([hedger]) | {"markets": []}).summary
    assert summary["economy"]["state_prices"] == approx([0.75, 0.25])


def test_a_halt_counts_under_rules_while_it_lasts():
    trader = {"belief": [0.9, 0.1], "risk_tolerance": 10_000, "times": [1]}
    run = msrlab.run(scenario([trader], duration=10, rules={"price_band": 0.05, "halt": 5}))
    during, after = (r.summary["markets"]["main"]["explanation"] for r in (run.at(5.9), run.at(6)))
    assert during["lag"] == [0, 0] and during["rules"][0] < -0.9
    assert after["lag"] == approx(during["rules"]) and after["rules"] == approx([0, 0], abs=1e-9)
    halted = msrlab.run(scenario([trader], duration=10, rules={"price_band": 0.05, "halt": 100}))
    steps = {step.name: step.change[0] for step in ladder(halted.summary["markets"]["main"])}
    assert (steps["lag"], steps["rules"]) == approx((0, -0.348), abs=5e-4)


@pytest.mark.parametrize("exposure", [[0, 0, 0], [0, -30, -90]])
def test_hedging_is_only_for_real_exposures(exposure):
    belief, exposure = np.array([0.8, 0.1, 0.1]), np.array(exposure)
    trader = {"belief": belief, "risk_tolerance": 100, "exposure": exposure}
    markets = [
        {"name": "A", "liquidity": 100, "bands": {"yes": ["0"], "no": ["1", "2"]}},
        {"name": "B", "liquidity": 100, "bands": {"yes": ["1"], "no": ["0", "2"]}},
    ]
    market = msrlab.run(scenario([trader], 3) | {"markets": markets}).summary["markets"]["A"]
    terms, weights = market["explanation"], np.exp(-exposure / 100)
    assert terms["hedging"] == approx(centred(np.log([weights[0], weights[1:].mean()])), abs=1e-12)
    assert terms["held_elsewhere"][0] < -0.1
    assert sum(map(np.array, terms.values())) == approx(centred(np.log(market["quote"])), abs=1e-12)
    (step,) = (step for step in ladder(market) if step.reaches == "State price")
    assert step.name == "held elsewhere" and step.price == approx(market["state_prices"])


def test_a_deal_is_held_elsewhere_too():
    traders = [{"belief": [p, 1 - p], "risk_tolerance": 100} for p in (0.8, 0.3)]
    traders[1]["markets"] = []
    run = msrlab.run(scenario(traders, meetings=[{"name": "otc"}]))
    terms = run.summary["markets"]["main"]["explanation"]
    assert terms["hedging"] == approx([0, 0], abs=1e-12)
    assert terms["held_elsewhere"] == approx(centred(-run.world.exchange.ledger.deals[0] / 100))
