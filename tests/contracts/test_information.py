import math

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx
from scipy import integrate, stats

from msrlab.exchange.forecasts import divergences, information
from tests.contracts.lenders import RESILIENCE, STRESS, forecast_pairs, forecasts

PAYMENTS = np.array([[-10_000.0, 0, 10_000]])


def test_the_lenders_differ_by_a_fifth_of_a_bit_each_way():
    assert divergences.relative_entropy(STRESS, RESILIENCE) == approx(0.2)
    assert divergences.jeffreys_divergence(STRESS, RESILIENCE) == approx(0.4)
    assert divergences.hellinger_affinity(STRESS, RESILIENCE) == approx(0.965685, abs=5e-7)


def test_zeros():
    sure = np.array([0.0, 0.0, 1.0])
    assert divergences.relative_entropy(sure, STRESS) == approx(math.log2(2.5))
    assert divergences.relative_entropy(STRESS, sure) == math.inf
    assert divergences.observations_to_tell_apart(sure, sure) == math.inf
    assert information.entropy(sure) == 0


@given(forecast_pairs())
def test_relative_entropy_matches_scipy(pair):
    assert divergences.relative_entropy(*pair) == approx(stats.entropy(*pair, base=2), abs=1e-12)


def test_fisher_distance_is_the_length_of_the_path():
    length, _ = integrate.quad(lambda x: (x * (1 - x)) ** -0.5, 0.1, 0.7)
    assert divergences.fisher_distance(np.array([0.1, 0.9]), np.array([0.7, 0.3])) == approx(length)


@pytest.mark.parametrize(
    ("chance", "other", "needed"), [(0.5, 0.51, 10_000), (0.01, 0.02, 396), (0.02, 0.01, 784)]
)
def test_the_sample_for_two_standard_errors(chance, other, needed):
    pair = np.array([chance, 1 - chance]), np.array([other, 1 - other])
    assert divergences.observations_to_tell_apart(*pair) == approx(needed)


def test_no_signal_is_worth_more_than_the_entropy():
    assert 10_000 * information.entropy(STRESS) == approx(15_219, abs=0.5)
    assert information.mutual_information(STRESS, np.eye(3)) == approx(1.52, abs=0.005)


@given(forecasts(3), forecasts(2), forecasts(2), forecasts(2))
def test_a_signal_adds_its_mutual_information_to_the_log_payment(belief, low, middle, high):
    likelihood = np.array([low, middle, high])
    joint = belief[:, None] * likelihood
    informed = (joint * np.log2(joint / joint.sum(axis=0) / RESILIENCE[:, None])).sum()
    added = informed - belief @ np.log2(belief / RESILIENCE)
    assert information.mutual_information(belief, likelihood) == approx(added, abs=1e-12)


@settings(max_examples=10)
@given(forecasts(3), forecasts(3))
def test_a_garbling_is_found(first, second):
    source = np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]])
    garbled = source @ np.array([first, second])
    assert source @ information.find_garbling(source, garbled) == approx(garbled, abs=1e-6)


def test_more_information_does_not_make_the_other_signal_a_garbling():
    finds_high = np.array([[1.0, 0], [1, 0], [0, 1]])
    finds_low = np.array([[0.0, 1], [1, 0], [1, 0]])
    value = information.mutual_information
    assert value(STRESS, finds_high) > value(STRESS, finds_low)
    assert information.find_garbling(finds_high, finds_low) is None


def test_one_quote_does_not_identify_a_forecast_but_two_can():
    fee = np.array([2_000.0])
    ranges = information.probability_ranges(PAYMENTS, fee, fee)
    assert ranges == approx(np.array([[0, 0.4], [0, 0.8], [0.2, 0.6]]))
    fees = np.array([2_000, 0.4])
    ranges = information.probability_ranges(np.vstack([PAYMENTS, [0, 0, 1]]), fees, fees)
    assert ranges == approx(np.column_stack([STRESS, STRESS]))


def test_a_spread_widens_the_range_and_an_arbitrage_leaves_none():
    ranges = information.probability_ranges(PAYMENTS, np.array([1_000]), np.array([3_000]))
    assert ranges[2] == approx([0.1, 0.65])
    assert information.probability_ranges(PAYMENTS, np.array([10_001]), np.array([10_002])) is None
