import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import sender
from tests.venues.making import at_venue, main, poster


def run_of(agents, outcomes=2, **tables):
    return msrlab.run(at_venue("constant_product", agents, outcomes, **tables))


@pytest.mark.parametrize(
    ("outcomes", "shares", "price"), [(2, 190.909091, 0.547511), (3, 273.553719, 0.399580)]
)
def test_what_a_hundred_buys_at_a_funding_of_a_thousand(outcomes, shares, price):
    run = run_of([sender({"0": 1000}) | {"cash": 100}], outcomes, liquidity=1000)
    assert run.trades["size"][0] == approx(shares, abs=1e-6)
    assert main(run)["quote"][0] == approx(price, abs=1e-6) and run.audit() == []


@pytest.mark.parametrize("opening", [[0.02, 0.98], [0.1, 0.2, 0.3, 0.4]])
def test_from_any_opening_the_reserves_keep_their_product_and_set_the_quote(opening):
    size = len(opening)
    orders = np.random.default_rng(size).normal(0, 300, (20, size)).tolist()
    market = main(run_of([sender(*orders)], size, liquidity=100, opening=opening))
    before = 100 * min(opening) / np.array(opening)
    after = before + market["maker_payoff"]
    assert after.prod() == approx(before.prod(), rel=1e-7)
    assert market["quote"] == approx(1 / after / (1 / after).sum(), rel=1e-7)


def test_a_reserve_may_fall_below_the_smallest_float_and_come_back():
    run = run_of([sender({"0": 1e4}, {"0": -1e4})], 200, liquidity=10)
    assert run.trades["size"].tolist() == [1e4, 1e4] and run.audit() == []
    assert main(run)["quote"] == approx([0.005] * 200)
    assert main(run)["maker_payoff"] == approx([0] * 200, abs=1e-10 * 1e4)


@pytest.mark.parametrize("outcomes", [2, 3])
def test_a_small_order_keeps_its_digits_at_a_deep_maker(outcomes):
    run = run_of([sender({"0": 1e-6})], outcomes, liquidity=1e12)
    assert run.trades["cost"][0] == approx(1e-6 / outcomes, rel=1e-12) and run.audit() == []


@pytest.mark.parametrize("outcomes", [2, 4])
@pytest.mark.parametrize("price", [1e-4, 0.3, 0.999])
def test_a_limit_order_stops_at_its_price(outcomes, price):
    opening = np.arange(1, outcomes + 1) / sum(range(outcomes + 1))
    shares = 1e7 if price > opening[0] else -1e7
    run = run_of([poster(("0", shares, price))], outcomes, opening=opening.tolist())
    assert main(run)["quote"][0] == approx(price, rel=1e-9)


def test_traders_come_to_rest_at_the_frictionless_quote():
    times = {"times": list(range(40))}
    agents = [
        {"belief": [0.7, 0.2, 0.1], "risk_tolerance": 50, "exposure": [0, -40, 10]} | times,
        {"belief": [0.2, 0.3, 0.5], "risk_tolerance": 120} | times,
    ]
    market = main(run_of(agents, 3, opening=[0.1, 0.3, 0.6]))
    assert market["quote"] == approx(market["frictionless_quote"], abs=1e-7)


@pytest.mark.parametrize("outcomes", [2, 3])
def test_one_who_is_risk_neutral_and_all_but_certain_wins_the_funding_and_no_more(outcomes):
    belief = [1.0] + [1e-200] * (outcomes - 1)
    run = run_of([{"belief": belief, "risk_tolerance": np.inf, "times": [1, 2]}], outcomes)
    assert main(run)["maker_payoff"][0] == approx(-main(run)["loss_bound"], rel=1e-5)
    assert run.agents["position_main"][0] == approx(1e8) and run.audit() == []


def test_a_manipulators_best_push_beats_every_other():
    def gain(**aim):
        whale = {"strategy": "manipulator", "target": "0", "stake": 150, "times": [1]}
        run = run_of([whale | {"belief": [0.5, 0.5]} | aim])
        return run.summary["agents"]["a0"]["gain"] + 150 * main(run)["fixing"][0]

    assert 0 <= gain() - max(gain(push_to=price) for price in np.arange(0.6, 0.9, 0.02)) < 0.1
