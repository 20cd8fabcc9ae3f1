import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import wasserstein_distance

from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.rules import BRIER, HELLINGER, LOG, RATIO, Ranked
from msrlab.exchange.contracts.terms import ContractTerms
from msrlab.exchange.contracts.transport import Transport
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts.scores import brier_score
from tests.contracts.lenders import (
    FINE_RESILIENCE,
    FINE_STRESS,
    RESILIENCE,
    STRESS,
    banded,
    forecast_pairs,
    forecasts,
    terms,
)

EARLY = banded(*["easy"] * 3, *["tight"] * 3)
RESULT = banded(*["low", "middle", "high"] * 2)
IN_STAGES = Observation.in_stages(EARLY, RESULT)


def test_the_log_rule_pays_a_unit_for_each_doubling():
    assert terms().payments(STRESS, RESILIENCE).tolist() == [-10_000, 0, 10_000]


def test_detail_that_both_agree_on_changes_no_payment():
    split = terms(4).payments(FINE_STRESS, np.array([0.4, 0.4, 0.1, 0.1]))
    assert split == approx([-10_000, 0, 10_000, 10_000])


def test_bands_pay_on_summed_forecasts():
    coarse = banded("low", "middle", "high", "high")
    paid = ContractTerms(coarse, 10_000).payments(
        coarse.total(FINE_STRESS), coarse.total(FINE_RESILIENCE)
    )
    assert paid[coarse.band_of] == approx([-10_000, 0, 10_000, 10_000])


def test_a_finer_record_raises_the_top_payment_unless_capped():
    assert terms(4).payments(FINE_STRESS, FINE_RESILIENCE).max() == approx(33_219, abs=0.5)
    assert terms(4, cap=20_000).payments(FINE_STRESS, FINE_RESILIENCE).max() == 20_000


def test_a_floor_bounds_the_payment():
    long_shot = terms(2).payments(np.array([0.1, 0.9]), np.array([1e-6, 1 - 1e-6]))
    assert long_shot[0] == approx(166_096, abs=0.5)
    floored = terms(2, floor=0.001)
    extreme = floored.payments(*floored.declare(np.eye(2)))
    assert extreme == approx([99_600, -99_600], abs=50)


def test_the_ratio_rule():
    paid = RATIO.payments(STRESS, RESILIENCE)
    assert paid == approx([-0.5, 0, 1])
    assert (STRESS @ paid, RESILIENCE @ paid) == approx((0.3, 0))


def test_the_hellinger_rule_is_the_slope_of_its_generator():
    ratio, step = STRESS / RESILIENCE, 1e-6
    slope = ((np.sqrt(ratio + step) - 1) ** 2 - (np.sqrt(ratio - step) - 1) ** 2) / (2 * step)
    assert HELLINGER.payments(STRESS, RESILIENCE) == approx(slope, abs=1e-8)


@given(forecast_pairs())
def test_quadratic_rules_pay_the_difference_in_scores(pair):
    p, q = pair
    results = np.arange(len(p))
    assert BRIER.payments(p, q) == approx(brier_score(q, results) - brier_score(p, results))

    weights = np.arange(1.0, len(p))

    def loss(r, y):
        return weights @ (np.cumsum(r)[:-1] - (y <= results[:-1])) ** 2

    expected = [loss(q, y) - loss(p, y) for y in results]
    assert Ranked(weights).payments(p, q) == approx(expected, abs=1e-12)


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize(
    ("p", "q", "places", "schedule", "distance"),
    [
        (STRESS, RESILIENCE, [0, 1, 2], [-1, 0, 1], 0.4),
        (FINE_STRESS, FINE_RESILIENCE, [0, 1, 2, 3], [-1, 0, 1, 2], 0.58),
        (FINE_STRESS, FINE_RESILIENCE, [0, 1, 2, 2], [-1, 0, 1, 1], 0.4),
        (STRESS, STRESS, [0, 1, 2], [0, 0, 0], 0),
    ],
)
def test_the_transport_rule(p, q, places, schedule, distance, as_table):
    places = np.array(places, dtype=float)
    paid = Transport(abs(places - places[:, None]) if as_table else places).payments(p, q)
    assert paid == approx(schedule)
    assert (p - q) @ paid == approx(distance)


@given(forecasts(5), forecasts(5), st.lists(st.floats(-9, 9), min_size=5, max_size=5))
def test_transport_on_a_line_matches_scipy(p, q, places):
    paid = Transport(np.array(places)).payments(p, q)
    assert (p - q) @ paid == approx(wasserstein_distance(places, places, p, q), abs=1e-9)


def test_transport_in_a_plane_matches_the_cheapest_plan():
    rng = np.random.default_rng(1)
    points, (p, q) = rng.random((6, 2)), rng.dirichlet(np.ones(6), 2)
    distances = np.linalg.norm(points - points[:, None], axis=2)
    plan = cp.Variable((6, 6), nonneg=True)
    cost = cp.Minimize(cp.sum(cp.multiply(plan, distances)))
    cheapest = cp.Problem(cost, [plan.sum(axis=1) == p, plan.sum(axis=0) == q]).solve()
    assert (p - q) @ Transport(distances).payments(p, q) == approx(cheapest, abs=1e-7)


@given(forecast_pairs())
def test_every_rule_leaves_room_to_trade(pair):
    p, q = pair
    line = Transport(np.arange(len(p), dtype=float))
    for rule in (LOG, BRIER, RATIO, HELLINGER, Ranked(np.ones(len(p) - 1)), line):
        assert (p - q) @ rule.payments(p, q) >= -1e-15


@pytest.mark.parametrize(
    ("form", "paid", "collateral"),
    [
        ({}, [-10_000, 0, 10_000], [10_500, 9_500]),
        ({"form": "option"}, [0, 0, 10_000], [500, 9_500]),
        ({"form": "option", "strike": 4_000}, [0, 0, 6_000], [500, 5_500]),
        ({"form": "note"}, [-10_000, 0, 10_000], [10_500, 9_500]),
        ({"form": "note", "principal": 3_000}, [-3_000, 0, 10_000], [3_500, 9_500]),
        ({"form": "note", "principal": 50_000}, [-10_000, 0, 10_000], [50_500, 9_500]),
    ],
)
def test_forms_and_their_collateral(form, paid, collateral):
    written = terms(**form)
    assert written.payments(STRESS, RESILIENCE) == approx(paid)
    assert written.collateral(written.stage_payments(STRESS, RESILIENCE), 500) == approx(collateral)


def test_an_unbounded_payment_is_refused_with_the_fix():
    sure = np.array([0.5, 0.5, 0.0])
    with pytest.raises(InputError, match=r"'band 2' is unbounded.*`cap`.*`floor`"):
        terms().refuse_unbounded(STRESS, sure)
    assert terms(cap=7).payments(STRESS, sure)[2] == 7
    assert terms().payments(sure, sure).tolist() == [0, 0, 0]


@given(forecasts(6), forecasts(6))
def test_log_payments_in_stages_add_up_to_one_on_the_whole_record(p, q):
    early, late = ContractTerms(IN_STAGES, 1).stage_payments(p, q)
    assert early[:3] == approx(np.log2(p[:3].sum() / q[:3].sum()), abs=1e-12)
    assert early + late == approx(np.log2(p / q), abs=1e-12)


def test_brier_payments_in_stages_do_not_add_up():
    p = np.array([0.2, 0.2, 0.1, 0.05, 0.15, 0.3])
    q = np.array([0.4, 0.3, 0.1, 0.05, 0.05, 0.1])
    # In the last band: -0.5² + 0.8² early, then -(0.1² + 0.3² + 0.4²)/2 + (2 · 0.25² + 0.5²)/2.
    assert ContractTerms(IN_STAGES, 1, BRIER).stage_payments(p, q)[:, -1] == approx([0.39, 0.0575])
    assert BRIER.payments(p, q)[-1] == approx(0.235)
    assert IN_STAGES.names[-1] == "tight, high"


def test_collateral_covers_an_early_payment_that_is_later_won_back():
    stages = np.array([[-5.0, 5.0], [4.0, -1.0]])
    assert terms(2).collateral(stages, fee=0.0).tolist() == [5, 5]
