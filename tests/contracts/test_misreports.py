import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from msrlab.exchange.contracts.misreports import best_misreport
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.rules import BRIER, HELLINGER, LOG, RATIO, Ranked, RatioRule
from msrlab.exchange.contracts.terms import SIDES, ContractTerms
from msrlab.exchange.contracts.transport import Transport
from msrlab.scenario.counts import Law
from tests.contracts.lenders import (
    FINE_RESILIENCE,
    FINE_STRESS,
    RESILIENCE,
    STRESS,
    banded,
    forecasts,
    terms,
)

GRID = np.array([(a, b, 200 - a - b) for a in range(201) for b in range(201 - a)]) / 200
TAIL = Ranked(np.array([1.0, 5.0]))
WEIGHTED_LOG = RatioRule.log(np.array([1.0, 1.0, 3.0]))
LIMITS = [
    {},
    {"cap": 0.05},
    {"cap": 0.6},
    {"form": "option"},
    {"form": "option", "strike": 0.1, "cap": 0.4},
    {"form": "note", "principal": 0.2},
]


def best_on_the_grid(written, side, belief, other):
    reports = GRID[GRID.min(axis=1) >= written.floor]
    if side == "buyer":
        return (written.limited(written.rule.payments(reports, other)) @ belief).max()
    return (-written.limited(written.rule.payments(other, reports)) @ belief).max()


def test_a_cap_rewards_lying():
    lie = best_misreport(terms(4, cap=20_000), "buyer", FINE_STRESS, FINE_RESILIENCE)
    assert lie.honest_expects == approx(2_304.006, abs=5e-4)
    assert lie.best_expects == approx(4_004.034, abs=5e-4)
    assert lie.report == approx([0, 0.613333, 0.306667, 0.08], abs=5e-7)
    assert lie.exact


@pytest.mark.parametrize("written", [terms(rule=rule) for rule in (LOG, BRIER, TAIL)])
@pytest.mark.parametrize("side", SIDES)
def test_proper_rules_reward_honesty(written, side):
    lie = best_misreport(written, side, STRESS, RESILIENCE)
    assert (lie.gain, lie.report.tolist()) == (0, STRESS.tolist())
    assert lie.best_expects == approx(best_on_the_grid(written, side, STRESS, RESILIENCE))


def test_the_ratio_rule_rewards_staking_all_on_one_band():
    lie = best_misreport(terms(unit=1, rule=RATIO), "buyer", STRESS, RESILIENCE)
    assert lie.report == approx([0, 0, 1])
    assert (1 + lie.honest_expects, 1 + lie.best_expects) == approx((1.3, 2))


def test_weighting_the_log_score_rewards_exaggeration():
    lie = best_misreport(terms(rule=WEIGHTED_LOG), "buyer", STRESS, RESILIENCE)
    assert lie.report == approx(np.array([0.2, 0.4, 1.2]) / 1.8)


@pytest.mark.parametrize("rule", [LOG, WEIGHTED_LOG, RATIO, HELLINGER])
@settings(max_examples=6)
@given(forecasts(3), forecasts(3), st.sampled_from([0, 0.1]))
def test_no_report_on_a_grid_beats_the_exact_misreport(rule, belief, other, floor):
    for side, limits in itertools.product(SIDES, LIMITS):
        written = terms(unit=1, rule=rule, floor=floor, **limits)
        declared = written.declare(other)
        lie = best_misreport(written, side, belief, declared)
        assert lie.report.sum() == approx(1)
        assert lie.report.min() >= floor
        assert lie.best_expects >= best_on_the_grid(written, side, belief, declared) - 2e-9


@pytest.mark.parametrize("rule", [BRIER, TAIL])
@settings(max_examples=6)
@given(forecasts(3), forecasts(3))
def test_the_search_under_a_limited_quadratic_rule_matches_a_grid(rule, belief, other):
    for side, limits in itertools.product(SIDES, LIMITS):
        written = terms(unit=1, rule=rule, **limits)
        lie = best_misreport(written, side, belief, other)
        assert lie.best_expects >= best_on_the_grid(written, side, belief, other) - 1e-4


def test_the_search_under_the_transport_rule_matches_a_grid():
    written = terms(unit=1, rule=Transport(np.arange(3.0)))
    belief, other = np.array([0.05, 0.15, 0.8]), np.array([0.2, 0.5, 0.3])
    lie = best_misreport(written, "buyer", belief, other)
    assert lie.gain > 0
    assert not lie.exact
    assert lie.best_expects == approx(max(belief @ written.payments(r, other) for r in GRID[::23]))


def test_many_bands_are_searched_and_the_answer_says_so():
    counts = np.arange(101.0)
    belief = Law(law="beta-binomial", probability=0.09, correlation=0.02).probabilities(counts)
    other = Law(law="binomial", probability=0.06).probabilities(counts)
    lie = best_misreport(terms(101, cap=20_000), "buyer", belief, other)
    assert lie.gain > 0
    assert not lie.exact


def test_a_cap_on_each_stage_is_gamed_stage_by_stage():
    stages = Observation.in_stages(banded(*"eett"), banded(*"lhlh"))
    written = ContractTerms(stages, 1, cap=1.0)
    lie = best_misreport(written, "buyer", FINE_STRESS, FINE_RESILIENCE)
    tried = np.random.default_rng(0).dirichlet(np.full(4, 0.5), 1000)
    best_tried = max(FINE_STRESS @ written.payments(r, FINE_RESILIENCE) for r in tried)
    assert lie.honest_expects < best_tried <= lie.best_expects
