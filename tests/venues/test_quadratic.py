import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import sender
from tests.venues.making import at_venue, main, poster


def test_a_trade_pays_the_change_in_the_brier_score():
    run = msrlab.run(at_venue("quadratic", [sender([30, -10, 5])], 3, opening=[0.2, 0.3, 0.5]))
    errors = [
        ((quote - np.eye(3)) ** 2).sum(axis=1) for quote in ([0.2, 0.3, 0.5], main(run)["quote"])
    ]
    assert run.summary["agents"]["a0"]["payoff"] == approx(100 * (errors[0] - errors[1]))


def test_a_risk_neutral_trader_reports_its_belief():
    trader = {"belief": [0.001, 0.299, 0.7], "risk_tolerance": math.inf}
    run = msrlab.run(at_venue("quadratic", [trader], 3))
    assert main(run)["quote"] == approx(trader["belief"], abs=1e-12) and len(run.trades) == 1


def test_a_price_stops_at_zero_and_its_shares_are_then_free():
    run = msrlab.run(at_venue("quadratic", [sender([0, 0, -200], [0, 0, 90], [0, 0, 40])], 3))
    assert run.quotes["quote_2"].tolist() == approx([1 / 3, 0, 0, 0.1])
    assert run.trades["cost"][1] == approx(-90) and run.audit() == []


@pytest.mark.parametrize("liquidity", [1e-3, 1, 100, 1e4])
def test_the_quote_rests_where_the_analysis_says(liquidity):
    agents = [
        {"belief": [0.7, 0.299, 0.001], "risk_tolerance": 30},
        {"belief": [0.2, 0.7, 0.1], "risk_tolerance": 10, "exposure": [0, -20, 5]},
    ]
    tables = at_venue("quadratic", agents, 3, liquidity=liquidity, opening=[0.1, 0.2, 0.7])
    market = main(msrlab.run(tables))
    quote = np.array(market["frictionless_quote"])
    pull = 2 * liquidity * (quote - [0.1, 0.2, 0.7]) + 40 * np.log(quote / market["state_prices"])
    assert np.ptp(pull) < 1e-9 and market["explanation"] is None
    assert liquidity < 100 or market["quote"] == approx(quote, abs=1e-7)


def test_the_square_loss_market_pays_the_fall_in_squared_error():
    """Vovk's market on [-1, 1], here from a mean of 0 to one of 0.4."""
    tables = at_venue("square_loss", [poster(("1", 1e3, 0.7))], liquidity=2)
    run = msrlab.run(tables | {"event": {"outcomes": {"from": -1, "to": 1}}})
    assert main(run)["mean"] == approx(0.4)
    assert run.summary["agents"]["a0"]["payoff"] == approx([-0.96, -0.16, 0.64])
    assert main(run)["linear_pool"] is None
    assert set(run.summary["counts"]["markets"]["main"]["tails"]) == {None}


def test_a_risk_neutral_trader_reports_its_mean():
    trader = {"belief": [0.1, 0.2, 0.3, 0.4], "risk_tolerance": math.inf}
    assert main(msrlab.run(at_venue("square_loss", [trader], 4)))["mean"] == approx(2, abs=1e-12)


def test_the_shipped_square_loss_market_finds_the_mean_view():
    assert msrlab.run("square_loss").summary["markets"]["ships"]["mean"] == approx(5.7, abs=0.1)
