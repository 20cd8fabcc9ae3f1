"""The hedge exemption and an agent's own limit, at every venue and for deals."""

import math
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.exchange.rules.registry import RULE_BITS
from msrlab.exchange.tape.columns import empty_trades
from msrlab.runs import Run
from msrlab.scenario.plan import build_plan
from tests.making import scenario, sender
from tests.venues.making import KINDS, at_venue

DEALER = {"belief": [0.5, 0.5], "risk_tolerance": 1e5, "times": [0.5, 1.5, 2.5]}
HEDGER = {"belief": [0.5, 0.5], "risk_tolerance": 10, "exposure": [0, -100], "times": [1, 2]}
# It is so sure of the good outcome that it would add to its risk.
GAMBLER = HEDGER | {"belief": [0.99, 0.01], "risk_tolerance": 1000}
FREE = {"a1": {"position_limit": math.inf, "loss_limit": math.inf}}
PAIR = {"name": "d", "between": ["a0", "a1"]}
CONTRACT = {"name": "d", "buyer": "a0", "seller": "a1", "unit": 10, "bargain_size": True}

every_venue = pytest.mark.parametrize("kind", KINDS)
both_limits = pytest.mark.parametrize("limit", ["position_limit", "loss_limit"])


def payoff(tables):
    run = msrlab.run(tables)
    assert run.audit() == []
    return np.array(run.summary["agents"]["a0"]["payoff"])


def trading(kind, agent, **rules):
    return at_venue(kind, [agent, DEALER], liquidity=1000, rules=rules | {"groups": FREE})


def dealing(way, agent, **rules):
    forecasts = {"buyer_forecast": [0.4, 0.6], "seller_forecast": [0.5, 0.5]}
    if agent is GAMBLER:
        forecasts["buyer_forecast"] = [0.6, 0.4]
    deal = CONTRACT | forecasts if way == "contracts" else PAIR
    deal = deal | {"reports": "honest"} if way == "sharing" else deal
    rules |= {"groups": FREE, "count_deals": True}
    return scenario([agent, DEALER], rules=rules) | {"markets": [], way: [deal]}


def judged(run, change):
    plan = build_plan(run.plan.source.changed(change))
    return " ".join(Run(plan, run.seed, run.population, run.tape, run.time).audit())


@every_venue
@both_limits
def test_an_exempt_hedger_insures_as_if_there_were_no_limit(kind, limit):
    exempt = trading(kind, HEDGER, **{limit: 5}, hedge_exemption=1)
    free = payoff(trading(kind, HEDGER))
    assert payoff(exempt) == approx(free) and np.ptp(free) > 90
    assert np.ptp(payoff(trading(kind, HEDGER, **{limit: 5}))) < 10.1
    assert limit.replace("_", " ") in judged(msrlab.run(exempt), {"rules.hedge_exemption": 0.1})


@every_venue
@pytest.mark.parametrize("agent", [HEDGER, sender([0, 500], exposure=[0, -100])])
def test_a_part_of_the_exposure_lifts_the_loss_limit_by_that_part(kind, agent):
    tables = trading(kind, agent, loss_limit=5, hedge_exemption=0.2)
    assert payoff(tables)[0] == approx(-25, abs=1e-3)
    agent = msrlab.run(tables).summary["agents"]["a0"]
    assert list(agent["orders_cut"]) == ["loss_limit"]


@every_venue
@pytest.mark.parametrize("agent", [GAMBLER, sender([500, 0], exposure=[0, -100])])
def test_the_exemption_frees_no_bet_that_adds_to_the_risk(kind, agent):
    assert payoff(trading(kind, agent, loss_limit=5, hedge_exemption=1))[1] == approx(-5, abs=1e-3)
    unlimited = msrlab.run(trading(kind, agent, loss_limit=50, hedge_exemption=1))
    assert "loss limit" in judged(unlimited, {"rules.loss_limit": 5})


@both_limits
@pytest.mark.parametrize("way", ["meetings", "sharing", "contracts"])
def test_the_exemption_covers_counted_deals(way, limit):
    exempt, free = dealing(way, HEDGER, **{limit: 5}, hedge_exemption=1), dealing(way, HEDGER)
    assert payoff(exempt) == approx(payoff(free)) and np.ptp(payoff(free)) > 90
    assert limit.replace("_", " ") in judged(msrlab.run(exempt), {"rules.hedge_exemption": 0.1})
    bets = [payoff(dealing(way, GAMBLER, **{limit: 5}, hedge_exemption=h)) for h in (0, 1)]
    assert bets[1] == approx(bets[0]) and bets[1].min() >= -5 - 1e-9


@pytest.mark.parametrize(("limit", "held"), [("position_limit", np.ptp), ("loss_limit", np.min)])
def test_deals_and_shares_use_one_exemption(limit, held):
    tables = dealing("meetings", HEDGER, **{limit: 5}, hedge_exemption=0.2)
    tables["markets"] = [{"name": "main", "liquidity": 10}]
    tables["meetings"] = [PAIR | {"opens": 3}]
    tables["rules"]["max_order"] = 4
    run = msrlab.run(tables)
    assert len(run.deals) and len(run.trades.query("agent == 'a0'"))
    assert abs(held(payoff(tables))) == approx(25)


@pytest.mark.parametrize("seed", range(30))
def test_the_trade_under_all_limits_at_once_is_the_solvers(seed):
    random = np.random.default_rng(seed)
    size, share = random.choice([2, 3, 5]), random.choice([0.05, 0.3, 1])
    belief, exposure = random.dirichlet([2] * size), random.normal(0, 1, size)
    position, loss, order, own, cash = random.uniform(0.02, [1, 0.2, 2, 2, 1])
    trader = {"belief": belief, "risk_tolerance": 1, "exposure": exposure, "times": [1]}
    rules = {"position_limit": position, "loss_limit": loss, "max_order": order}
    rules |= {"hedge_exemption": share, "size_fee": (size_fee := 0.01 * (seed % 2)), "fee": 1e-3}
    got = payoff(scenario([trader | {"own_limit": own, "cash": cash}], size, 2, rules=rules))

    def utility(net):
        return -cp.log_sum_exp(np.log(belief) - exposure - net)

    net = cp.Variable(size)
    span = cp.max(net) - cp.min(net)
    limits = [
        2 * cp.log_sum_exp(net / 2 - math.log(size)) + 1e-3 + size_fee * span <= 0,
        net - cp.min(net) <= position + share * (exposure.max() - exposure),
        -net <= np.minimum(cash, loss + share * (exposure - exposure.min())),
        span <= min(order, own),
    ]
    best = cp.Problem(cp.Maximize(utility(net)), limits).solve(cp.CLARABEL)
    assert utility(got).value == approx(max(best, utility(0).value), abs=1e-6)


@every_venue
@pytest.mark.parametrize("agent", [HEDGER, sender([0, 500], exposure=[0, -100])])
@pytest.mark.parametrize(
    ("rules", "held", "rule"),
    [
        ({}, 20, "own_limit"),
        ({"position_limit": 10}, 10, "position_limit"),
        ({"position_limit": 10, "hedge_exemption": 1}, 20, "own_limit"),
        ({"position_limit": 10, "hedge_exemption": 0.05}, 15, "position_limit"),
    ],
)
def test_the_tighter_of_two_limits_applies_and_is_named(kind, agent, rules, held, rule):
    tables = trading(kind, agent | {"own_limit": 20}, **rules)
    assert np.ptp(payoff(tables)) == approx(held)
    run = msrlab.run(tables)
    assert list(run.summary["agents"]["a0"]["orders_cut"]) == [rule]
    assert run.agents["at_limit"][0] == run.trades.query("agent == 'a0'").cut_by.iloc[-1] == rule


def test_each_member_draws_its_own_limit_and_the_audit_holds_it_to_that(tmp_path):
    crowd = {"belief": [0.9, 0.1], "risk_tolerance": 1e4, "count": 6}
    tables = scenario([crowd | {"own_limit": {"low": 1, "high": 9}}])
    msrlab.run(tables).save(tmp_path / "run")
    run = msrlab.load(tmp_path / "run")
    limits = run.agents["own_limit"]
    assert limits.nunique() == 6 and run.agents["position_main"].tolist() == approx(limits.tolist())
    assert set(run.trades.cut_by) == {"own_limit"} and run.audit() == []
    terms = run.summary["markets"]["main"]["explanation"]
    assert terms["lag"] == approx([0, 0]) and terms["rules"][0] < -0.5
    run.population.accounts["own_limit"][3] *= 0.99
    assert "own limit" in run.audit()[0]


@pytest.mark.parametrize("way", ["meetings", "contracts"])
def test_counted_deals_keep_to_an_own_limit(way):
    assert np.ptp(payoff(dealing(way, HEDGER | {"own_limit": 20}))) == approx(20)


def test_the_tape_has_room_for_every_rule_and_many_more():
    assert max(RULE_BITS.values()) * 2**16 < np.iinfo(empty_trades(0, 0).cut.dtype).max


def test_a_book_blames_an_empty_purse_on_cash():
    noise = {"strategy": "noise", "size": 5, "cash": 0}
    run = msrlab.run(at_venue("book", [noise, DEALER]))
    assert list(run.summary["agents"]["a0"]["orders_cut"]) == ["cash"]


def in_units(unit, seed):
    """Two noise traders run out of cash at a maker, and of both cash and loss limit at a book."""
    traders = [
        {"belief": [p, 1 - p], "risk_tolerance": 300 * unit, "cash": 60 * unit} for p in (0.3, 0.6)
    ]
    noise = {"strategy": "noise", "size": 9.88 * unit, "cash": 17.1 * unit, "count": 2, "rate": 3}
    markets = [
        {"name": "maker", "liquidity": 132 * unit},
        {"name": "book", "kind": "book", "lot": 0.001 * unit},
    ]
    tables = scenario([*traders, noise], duration=10, rules={"loss_limit": 12 * unit}, seed=seed)
    return msrlab.run(tables | {"markets": markets}).tape.trades


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("unit", [1e-3, 7, 1e6])
def test_a_run_at_a_book_is_the_same_in_any_unit_of_money(unit, seed):
    one, scaled = in_units(1, seed), in_units(unit, seed)
    assert scaled.account.tolist() == one.account.tolist()
    assert scaled.shares / unit == approx(one.shares, abs=1e-8)


def test_cash_that_is_spent_but_for_rounding_does_not_change_a_run():
    cases = Path(__file__).parent / "cases"
    one, million = (msrlab.run(cases / f"book_scale_{unit}.toml") for unit in ("1", "1e6"))
    for name, agent in one.summary["agents"].items():
        assert np.divide(million.summary["agents"][name]["payoff"], 1e6) == approx(agent["payoff"])
