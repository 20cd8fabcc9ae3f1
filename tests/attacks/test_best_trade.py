"""A manipulator with no set price to push to, against closed forms and a numerical optimiser."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import msrlab
from msrlab.analysis.attack import accounting, attackers
from tests.attacks.stage import (
    case,
    expit,
    fixing,
    honest,
    logit,
    play,
    quote,
    scenario,
    signal,
    trader,
)

BEST = 0.909902  # 500 q (1 - q) = 100 (q - 0.5).


def whale(**keys):
    entry = {"name": "whale", "strategy": "manipulator", "belief": [0.5, 0.5], "target": "yes"}
    entry |= {"stake": 500} | ({} if "rate" in keys else {"times": [100]}) | keys
    return {key: value for key, value in entry.items() if value is not None}


def gain(run):
    return run.attack["attackers"]["whale"]["gain"]


def true_gain(run):
    baseline = run.without_attackers.world
    return sum(accounting(run.world, baseline, each).gain for each in attackers(run.plan).values())


def mean_gain(data, seeds, **settings):
    overrides = {f"agents.whale.{key}": value for key, value in settings.items()}
    return np.mean([true_gain(msrlab.run(data, seed=s, overrides=overrides)) for s in range(seeds)])


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"belief": None},
        {"times": [20, 50, 100]},
        {"rate": 1},
        {"rate": 1, "belief": None},
        {"times": [97, 98, 99, 100], "slice": 70},
        {"times": [97, 98, 99, 100], "slice": 70, "belief": None},
    ],
)
def test_the_best_push_at_the_close_is_made_once(keys):
    assert fixing(play(whale(**keys))) == approx(BEST, abs=1e-6)


def worth(order, opening, belief, stake, tolerance, size_fee=0.0):
    logs = np.log(opening) + order / 100
    value = (
        belief @ order
        if math.isinf(tolerance)
        else -tolerance * logsumexp(-order / tolerance, b=belief)
    )
    paid = 100 * logsumexp(logs) + size_fee * np.ptp(order)
    return stake * (softmax(logs)[0] - opening[0]) + value - paid


def one_trade(outcomes, opening, belief, rules, **keys):
    names = ["yes", *(f"other{k}" for k in range(1, outcomes))]
    run = play(
        whale(belief=belief.tolist(), **keys),
        event={"outcomes": names},
        market={"opening": opening.tolist()},
        rules=rules,
    )
    return run.world.operator.shares(0, 0)


@pytest.mark.parametrize("seed", range(24))
def test_no_order_beats_its_own(seed):
    random, outcomes = np.random.default_rng(seed), 2 + seed % 4
    opening, belief = random.dirichlet([3] * outcomes, 2)
    stake, tolerance = 10 ** random.uniform(0, 3.5), [math.inf, 40, 900][seed % 3]
    order = one_trade(outcomes, opening, belief, {}, stake=stake, risk_tolerance=tolerance)
    best = minimize(lambda x: -worth(x, opening, belief, stake, tolerance), np.zeros(outcomes))
    assert worth(order, opening, belief, stake, tolerance) >= -best.fun - 1e-7


@pytest.mark.parametrize("seed", range(40))
def test_no_order_within_limits_and_fees_beats_its_own(seed):
    random = np.random.default_rng(seed)
    opening, belief = random.dirichlet([3, 3], 2)
    stake, tolerance = 10 ** random.uniform(0.5, 3), [math.inf, 150][seed % 2]
    drawn = {"position_limit": 150, "loss_limit": 80, "max_order": 200, "fee": 25, "size_fee": 0.2}
    rules = {key: random.uniform(0, top) for key, top in drawn.items() if random.random() < 0.6}
    fee, size_fee = rules.get("fee", 0), rules.get("size_fee", 0)

    def net(shares):
        order = np.array([shares, 0])
        return worth(order, opening, belief, stake, tolerance, size_fee) - fee * (shares != 0)

    sizes = np.linspace(-500, 700, 1201)
    cost = 100 * np.log(opening[0] * np.exp(sizes / 100) + opening[1]) - np.minimum(sizes, 0)
    allowed = cost + fee + size_fee * abs(sizes) <= rules.get("loss_limit", math.inf)
    allowed &= abs(sizes) <= min(rules.get("position_limit", 1e9), rules.get("max_order", 1e9))
    held = one_trade(2, opening, belief, rules, stake=stake, risk_tolerance=tolerance)
    assert net(held[0] - held[1]) >= max([0, *map(net, sizes[allowed])]) - 1e-7


def test_it_follows_the_news_that_it_has_heard():
    price = fixing(play(whale(), signals=[signal("poll", 1, value="down")]))
    assert 500 * price * (1 - price) == approx(100 * (price - 0.3))


def test_it_pushes_just_to_a_threshold():
    data, thresholds = case("uncertain_threshold"), np.arange(0.555, 0.95, 0.01)
    runs = [
        msrlab.run(data, overrides={"agents.whale.push_to": None, "agents.whale.threshold": each})
        for each in thresholds
    ]
    assert [fixing(run) for run in runs] == approx(thresholds)
    assert np.mean([gain(run) for run in runs]) == approx(178.13, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "rules", "reached"),
    [
        ({"stake": 52}, {}, True),  # The push to 0.9 is expected to lose 51.08.
        ({"stake": 51}, {}, False),
        ({"stake": 52}, {"fee": 1}, False),
        ({}, {"position_limit": 219}, False),  # It takes 219.72 shares, which cost 160.94.
        ({"accounts": 2}, {"position_limit": 110}, True),
        ({"accounts": 2}, {"loss_limit": 80}, False),
        ({"accounts": 2}, {"loss_limit": 81}, True),
        ({"budget": 160, "accounts": 2}, {}, False),
        ({"slice": 200}, {}, False),
        ({"slice": 110, "times": [98, 99, 100]}, {}, True),
        ({}, {"price_band": 0.3, "halt": 1}, False),
    ],
)
def test_a_threshold_is_all_or_nothing(keys, rules, reached):
    run = play(whale(threshold=0.9, **keys), rules=rules)
    assert fixing(run) == approx(0.9 if reached else 0.5)


@pytest.mark.parametrize(
    ("keys", "fine", "price", "fines"),
    [
        ({}, 59, 0.7, 0),  # The whole push earns 149.20, and one to 0.7 earns 91.28.
        ({}, 57, BEST, 57),
        ({"accounts": 2}, 200, 0.9, 0),
        ({"accounts": 3}, 200, BEST, 0),
        ({"times": None, "rate": 1, "start": 96}, 200, 0.7, 0),
        ({"times": [90, 100]}, 200, BEST, 0),
        ({"threshold": 0.8, "stake": 100}, 200, 0.5, 0),
    ],
)
def test_it_weighs_a_fine(keys, fine, price, fines):
    run = play(whale(**keys), rules={"surveillance": {"window": 5, "move": 0.2, "fine": fine}})
    assert [fixing(run), run.summary["surveillance"]["fines"]] == approx([price, fines], abs=1e-6)


def test_at_a_book_one_lot_sets_the_price():
    class TwoOffers:
        def decide(self, view):
            return msrlab.LimitOrder("yes", -10, 0.6 if view.time == 1 else 0.9)

    msrlab.register(TwoOffers)
    seller = {"name": "seller", "strategy": "TwoOffers", "times": [1, 2]}
    runs = [play(seller, whale(stake=s), market={"kind": "book", "lot": 1}) for s in (500, 2)]
    assert [fixing(run) for run in runs] == approx([0.9, 0.6])
    assert [gain(run) for run in runs] == approx([200 - 1 - 0.4, 0.2 - 0.1])


@pytest.mark.parametrize(("target", "price"), [("10", 0.6 + 0.25), ("0", 0.4 + 0.25)])
def test_at_a_square_loss_market_it_pushes_from_the_mean_that_it_expects(target, price):
    entry = whale(stake=100, target=target, belief=[0.2, 0.4, 0.4])
    run = play(entry, event={"outcomes": [0, 5, 10]}, market={"kind": "square_loss"})
    assert run.attack["attackers"]["whale"]["fixing"] == approx(price, abs=1e-6)


def test_under_an_average_only_the_rest_of_the_window_counts():
    rules = {"fixing": "average", "fixing_window": 10}
    price = quote(play(whale(times=[96]), rules=rules))
    assert 0.4 * 500 * price * (1 - price) == approx(100 * (price - 0.5))
    assert quote(play(whale(), rules=rules)) == approx(0.5)
    assert fixing(play(whale(times=[96], threshold=0.6), rules=rules)) == approx(0.6)


def test_it_does_not_know_when_a_random_fixing_comes():
    rules = {"fixing": "random", "fixing_window": 50}
    found = {round(fixing(play(whale(times=[75]), rules=rules, seed=s)), 6) for s in range(12)}
    assert found == {0.5, BEST}


def test_it_waits_for_its_last_visit_and_keeps_out_of_a_push_that_will_be_undone():
    assert gain(play(honest(), whale(times=[10, 50, 100]))) == approx(gain(play(whale())))
    answer = trader("fund", risk_tolerance=math.inf, times=[100])
    assert gain(play(whale(), answer)) == approx(0, abs=1e-6)
    assert fixing(play(answer, whale())) == approx(BEST)


@pytest.mark.parametrize("belief", [[0.5, 0.5], None])
@pytest.mark.parametrize("rule", ["last", "average", "random"])
def test_it_gains_against_a_crowd_that_answers(rule, belief):
    data = scenario(honest(), whale(rate=1, belief=belief), rules={"fixing": rule})
    swept = max(mean_gain(data, 8, push_by=push) for push in (0.6, 0.8, 1.0))
    assert mean_gain(data, 8) > 0.85 * swept


def test_at_a_quadratic_maker_the_best_push_is_a_quarter_of_stake_over_liquidity():
    run = play(whale(stake=100), market={"kind": "quadratic"})
    assert fixing(run) == approx(0.75, abs=1e-6)


def test_it_pushes_as_far_as_it_may_if_it_can_sell_back_at_once():
    entry = whale(times=[90], unwind=True)
    run = play(entry, market={"fixes": 90}, rules={"position_limit": 400})
    assert gain(run) == approx(500 * (expit(4) - 0.5))


@pytest.mark.parametrize(("value", "believes"), [("up", 0.7), ("down", 0.3)])
def test_push_by_is_measured_from_its_belief(value, believes):
    run = play(whale(push_by=1.5), signals=[signal("poll", 1, value=value)])
    assert logit(fixing(run)) == approx(logit(believes) + 1.5)


def test_without_a_belief_push_by_does_not_build_on_its_own_push():
    run = play(trader("fund", 0.7, times=[0]), whale(push_by=1, belief=None, rate=1))
    assert logit(fixing(run)) == approx(logit(0.7) / 2 + 1)


def test_two_aims_are_refused():
    with pytest.raises(msrlab.InputError, match="`push_to` or `push_by`, not both"):
        play(whale(push_by=1, push_to=0.9))


def test_an_aim_that_follows_the_poll_pays():
    data = case("poll_then_push")
    assert mean_gain(data, 30, push_to=None, push_by=0.3, slice=600) > 300
    assert mean_gain(data, 30, push_to=None) > 300


def test_a_gain_is_taken_under_the_true_law():
    run = play(whale(belief=[0.9, 0.1], push_to=0.8, stake=0))
    assert true_gain(run) == approx(50 * math.log(4 * 0.8 * 0.2))
    assert gain(run) == approx(90 * math.log(1.6) + 10 * math.log(0.4))
