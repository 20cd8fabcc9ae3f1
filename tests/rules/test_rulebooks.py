"""What each rule does, and that the summary, the ladder and the audit follow it."""

import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.audit.checks import audit
from msrlab.audit.evidence import Evidence
from tests.making import scenario, sender

BULL = {"belief": [0.6, 0.4], "risk_tolerance": math.inf, "times": [1, 2]}
HEDGER = {"belief": [0.5, 0.5], "risk_tolerance": 50, "exposure": [-400, 0], "times": [5]}


def audited(tables):
    run = msrlab.run(tables)
    assert run.audit() == []
    return run


def quote(run, market="main"):
    return run.summary["markets"][market]["quote"][0]


def in_markets(names, tables):
    return tables | {"markets": [{"name": name, "liquidity": 1000} for name in names]}


def test_a_fee_on_profit_stops_a_trader_short_and_is_taken_at_settlement():
    tables = scenario([BULL], liquidity=1000, rules={"profit_fee": 0.1})
    tables["event"]["outcome"] = "0"
    summary = (run := audited(tables)).summary
    assert quote(run) == approx(0.574468, abs=1e-6)
    won, lost = 1000 * np.log(2 * np.array(summary["markets"]["main"]["quote"]))
    assert summary["agents"]["a0"]["payoff"] == approx([0.9 * won, lost])
    assert summary["agents"]["a0"]["gain"] == approx(0.54 * won + 0.4 * lost)
    assert summary["fees"] == approx(0.1 * won)
    assert summary["profit_fees"] == approx([0.1 * won, 0])
    assert run.at(50).summary["fees"] == 0
    assert summary["agents"]["a0"]["orders_cut"] == {"profit_fee": 2}


def test_a_study_counts_the_fee_on_profit_at_its_expected_value():
    tables = scenario([BULL], liquidity=1000, rules={"profit_fee": 0.1})
    tables["event"]["truth"] = [0.7, 0.3]
    tables["study"] = {"replications": 4, "metrics": ["fees", "honest_gain", "maker_loss"]}
    means = {
        k: v["mean"]
        for k, v in msrlab.study(tables, workers=1).summary["cells"][0]["metrics"].items()
    }
    assert means["fees"] == approx(0.7 * 100 * math.log(2 * 0.54 / 0.94))
    assert means["honest_gain"] + means["fees"] == approx(means["maker_loss"])


def test_a_fee_by_price_is_rate_times_liquidity_times_the_move():
    run = audited(scenario([BULL], liquidity=1000, rules={"price_fee": 0.07}))
    assert quote(run) == approx(0.582982, abs=1e-6)
    assert run.summary["fees"] == approx(5.808741, abs=1e-6)
    assert len(run.trades) == 1


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize("push", [0, 1])
def test_past_profits_and_losses_do_not_change_the_invested_limit(outcomes, push):
    first, moved = np.eye(outcomes)[[0, push]]
    shares = 1000 * math.log(1 + outcomes * math.expm1(0.85))
    orders = [(x * first).tolist() for x in (1e5, -shares, 1e5)]
    agents = [sender(*orders, times=[1, 3, 4]), sender((500 * moved).tolist(), times=[2])]
    run = audited(scenario(agents, outcomes, 1000, rules={"invested_limit": 850}))
    costs = run.tape.trades.cost
    assert costs[[0, 3]] == approx([850, 850])
    assert (-costs[2] > 860) if push == 0 else (-costs[2] < 840)
    assert run.trades["cut_by"][3] == "invested_limit"
    at_limit = [run.at(t).summary["agents"]["a0"]["at_limit"]["invested_limit"] for t in (2, 3, 4)]
    assert at_limit == [1, 0, 1]


def test_changing_sides_in_one_order_invests_as_much_as_in_two():
    def held(*orders):
        run = audited(scenario([sender(*orders)], rules={"invested_limit": 40}))
        assert run.at(50).summary["agents"]["a0"]["at_limit"]["invested_limit"] == 1
        return run.summary["agents"]["a0"]["position"]["main"]

    assert held([30, 0], [0, 999]) == approx(held([30, 0], [0, 30], [0, 999]))


def test_a_place_in_a_full_market_comes_free_when_a_holder_sells_out():
    agents = [
        sender([10, 0], [5, 0], [-15, 0], times=[1, 3, 5]),
        sender([0, 10], [0, 10], [0, 10], times=[2, 4, 6]),
    ]
    run = audited(scenario(agents, rules={"max_traders": 1}))
    assert run.tape.trades.time.tolist() == [1, 3, 5, 6]
    assert run.summary["agents"]["a1"]["orders_cut"] == {"max_traders": 2}


def test_a_market_has_its_own_terms_and_an_agents_come_first():
    rules = {
        "position_limit": 50,
        "markets": {"b": {"position_limit": 20, "fee": 0.5}},
        "groups": {"a1": {"position_limit": 30}},
        "changes": [{"at": 10, "position_limit": 60}],
    }
    bull = BULL | {"times": [1, 11]}
    run = audited(in_markets("ab", scenario([bull, bull], rules=rules)))
    early = run.at(5).summary
    assert early["agents"]["a0"]["position"] == approx({"a": 50, "b": 20})
    assert early["agents"]["a1"]["position"] == approx({"a": 30, "b": 30})
    assert early["fees"] == 1
    assert run.summary["agents"]["a0"]["position"] == approx({"a": 60, "b": 60})


def test_a_combined_limit_spans_the_markets_that_it_applies_in():
    rules = {"combined_limit": 500, "markets": {"c": {"combined_limit": math.inf}}}
    run = audited(in_markets("abc", scenario([BULL], rules=rules)))
    free = 1000 * math.log(1.5)
    assert run.summary["agents"]["a0"]["position"] == approx(
        {"a": free, "b": 500 - free, "c": free}
    )
    assert run.summary["agents"]["a0"]["at_limit"]["combined_limit"] == 1
    assert run.summary["agents"]["a0"]["at_limit"]["position_limit"] == 0
    assert "does not reach the market c" in run.summary["rule_notes"][0]


def test_a_trader_counts_the_fee_on_one_markets_profit_in_the_next():
    trader = {"belief": [0.9, 0.1], "risk_tolerance": 200, "times": [1]}
    run = audited(in_markets("ab", scenario([trader], rules={"profit_fee": 0.3})))
    won, lost = run.summary["agents"]["a0"]["payoff"]
    odds = 9 * 0.7 * math.exp((lost - won) / 200)
    assert quote(run, "b") == approx(odds / (1 + odds))


@pytest.mark.parametrize(
    "limit", [{"invested_limit": 0}, {"combined_limit": 0}, {"max_traders": 0}]
)
@pytest.mark.parametrize("outcomes", [2, 3])
def test_a_hedge_exemption_lifts_each_limit_for_insurance_alone(limit, outcomes):
    even = {"belief": [1 / outcomes] * outcomes, "exposure": [-400] + [0] * (outcomes - 1)}
    gambler = HEDGER | even | {"belief": [0.001] * (outcomes - 1) + [1 - 0.001 * (outcomes - 1)]}
    gambler |= {"risk_tolerance": math.inf, "times": [6]}
    rules = limit | {"hedge_exemption": 0.25}
    summary = audited(scenario([HEDGER | even, gambler], outcomes, 1000, rules=rules)).summary
    assert summary["agents"]["a0"]["position"]["main"] == approx(100)
    assert summary["agents"]["a1"]["position"]["main"] == approx(0, abs=1e-9)
    assert any("The hedge exemption lets" in note for note in summary["rule_notes"])


def test_only_the_shares_beyond_the_hedge_count_as_invested():
    rules = {"invested_limit": 30, "hedge_exemption": 0.25}
    trades = audited(scenario([HEDGER], liquidity=1000, rules=rules)).tape.trades
    assert trades.cost[0] * (1 - 100 / trades.shares[0, 0]) == approx(30)


@pytest.mark.parametrize(
    "rules",
    [
        {"profit_fee": 0.2},
        {"price_fee": 0.2},
        {"invested_limit": 5},
        {"combined_limit": 9},
        {"max_traders": 0},
    ],
)
def test_the_ladder_puts_it_down_to_the_rules_and_the_audit_checks_it(rules):
    crowd = {"belief": [0.8, 0.2], "risk_tolerance": 100}
    run = audited(scenario([crowd], rules=rules))
    market = run.summary["markets"]["main"]
    terms = {name: value[0] - value[1] for name, value in market["explanation"].items()}
    assert sum(terms.values()) == approx(math.log(quote(run) / (1 - quote(run))), abs=1e-9)
    assert terms["rules"] == approx(sum(terms.values()) - math.log(2)) and terms["rules"] < -0.03
    assert [terms["hedging"], terms["lag"]] == approx([0, 0], abs=1e-7)
    free = msrlab.run(scenario([crowd]))
    evidence = Evidence(run.plan, free.world.population.accounts, free.tape, free.summary)
    assert any(audit(evidence).values())


@pytest.mark.parametrize("rules", [{"profit_fee": 0.2}, {"price_fee": 0.2}])
def test_a_manipulator_allows_for_the_fee(rules):
    attacker = {"strategy": "manipulator", "belief": [0.5, 0.5], "target": "0", "stake": 100}
    run = audited(scenario([attacker | {"times": [100], "risk_tolerance": math.inf}], rules=rules))
    q = np.linspace(0.5, 0.99, 490_001)
    kept = 1 - rules.get("profit_fee", 0)
    worth = q + (kept * np.log(2 * q) + np.log(2 - 2 * q)) / 2 - rules.get("price_fee", 0) * q
    assert quote(run) == approx(q[worth.argmax()], abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules.markets.mian.fee": 1}, "rules.markets.*main"),
        ({"rules.max_traders": 2.5}, "whole number"),
        ({"rules.profit_fee": 1}, "profit_fee"),
        ({"rules.markets.main.price_band": 0.1}, "needs `halt`"),
        ({"rules.price_fee": 0.1, "markets.main.kind": "quadratic"}, 'needs kind = "lmsr"'),
        ({"rules.profit_fee": 0.1, "markets.main.kind": "book"}, "needs a maker"),
    ],
)
def test_what_cannot_be_applied_is_refused(changes, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.run(scenario([BULL]), overrides=changes)


@pytest.mark.parametrize("kind", ["quadratic", "constant_product"])
@pytest.mark.parametrize("outcomes", [2, 3])
def test_other_makers_stop_a_trader_at_its_odds_net_of_the_fee_on_profit(kind, outcomes):
    belief = np.array([0.6] + [0.4 / (outcomes - 1)] * (outcomes - 1))
    tables = scenario([BULL | {"belief": belief.tolist()}], outcomes, rules={"profit_fee": 0.1})
    tables["markets"][0]["kind"] = kind
    assert quote(audited(tables)) == approx(0.54 / 0.94)
