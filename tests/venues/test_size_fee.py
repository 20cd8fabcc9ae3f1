import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from tests.making import scenario
from tests.venues.convex import best_gain
from tests.venues.exact import paid_and_gain
from tests.venues.making import main
from tests.venues.situations import Situation

FEE = {"size_fee": 0.04}


@pytest.mark.parametrize("outcomes", [2, 3, 5])
@pytest.mark.parametrize("limits", [{}, {"position_limit": 0.8, "loss_limit": 0.25, "fee": 0.002}])
@pytest.mark.parametrize(
    ("rules", "charged"),
    [
        (FEE, lambda time, agent: True),
        ({"changes": [{"at": 3.5, **FEE}]}, lambda time, agent: time > 3.5),
        ({"groups": {"a1": FEE}}, lambda time, agent: agent == 1),
    ],
    ids=["throughout", "brought in", "for one agent"],
)
def test_each_arrival_makes_the_best_trade(outcomes, limits, rules, charged):
    beliefs = np.random.default_rng(outcomes).dirichlet([2] * outcomes, 3)
    agents = [
        {"belief": belief.tolist(), "risk_tolerance": 2, "times": [index + 1, index + 4]}
        for index, belief in enumerate(beliefs)
    ]
    run = msrlab.run(scenario(agents, outcomes, liquidity=1, rules=limits | rules))
    trades = run.tape.trades
    for time in range(1, 7):
        agent = (time - 1) % 3
        earlier = (trades.account == agent) & (trades.time < time)
        held, spent = trades.shares[earlier].sum(axis=0), (trades.cost + trades.fee)[earlier].sum()
        marginal = beliefs[agent] * np.exp(-held / 2)
        situation = Situation(
            "lmsr",
            "exponential",
            liquidity=1,
            quote=main(run.at(time - 0.5))["quote"],
            belief=marginal / marginal.sum(),
            tolerance=2,
            held=held,
            caps=[limits.get("position_limit", math.inf)] * outcomes,
            budget=limits.get("loss_limit", math.inf) - spent,
            fee=limits.get("fee", 0),
            size_fee=FEE["size_fee"] * charged(time, agent),
        )
        _, gain = paid_and_gain(situation, trades.shares[trades.time == time].sum(axis=0))
        assert gain == approx(best_gain(situation), abs=1e-6)
    assert trades.fee.sum() > 0 and run.audit() == []


def test_a_risk_neutral_trader_stops_a_fee_short_of_its_belief():
    trader = {"belief": [0.8, 0.2], "risk_tolerance": math.inf}
    run = msrlab.run(scenario([trader], rules=FEE))
    assert main(run)["quote"][0] == approx(0.76, abs=1e-12) and len(run.trades) == 1


def test_the_explanation_puts_the_fee_down_to_the_rules():
    run = msrlab.run(scenario([{"belief": [0.8, 0.2], "risk_tolerance": 100}], rules=FEE))
    terms = main(run)["explanation"]
    assert terms["lag"] == approx([0, 0], abs=1e-9) and terms["rules"][0] < -0.03


def test_without_such_a_fee_a_run_needs_only_the_closed_form():
    assert isinstance(msrlab.run("hedger").world.exchange.venue, Lmsr)
