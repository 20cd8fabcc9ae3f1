"""Intervals cover what is known, as often as they say."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import msrlab
from msrlab.scenario.draws import Uniform
from msrlab.studies.flips import Response
from msrlab.studies.intervals import Moments, chance_interval
from tests.studies.making import study_of


def covers(found, value):
    return found["low"] <= value <= found["high"]


def test_intervals_cover_a_known_value_in_95_of_100_studies():
    # A risk-neutral trader takes the quote to its belief, which is Beta(6, 4).
    belief = {"around": [0.6, 0.4], "concentration": 10}
    trader = {"belief": belief, "risk_tolerance": math.inf, "times": [1]}
    tables, trials = study_of([trader], replications=8), 200
    covered = sum(
        covers(
            msrlab.study(tables | {"seed": seed}, 1).summary["cells"][0]["metrics"]["fixing"], 0.6
        )
        for seed in range(trials)
    )
    assert stats.binomtest(covered, trials, 0.95).pvalue > 0.01


@given(st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=40), st.integers(1, 9), st.booleans())
def test_blocks_give_the_moments_of_the_whole(values, size, far):
    values, moments = np.array(values) + 1e9 * far, Moments(1)
    for start in range(0, len(values), size):
        part = np.append(values[start : start + size], np.nan)
        moments.add(part[:, None], np.arange(len(part)))
    margin = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / math.sqrt(len(values))
    assert moments.count == len(values) and moments.mean == approx(
        values.mean(), rel=1e-14, abs=1e-9
    )
    assert moments.margin == approx(margin, rel=1e-4, abs=1e-5)


def test_clustered_intervals_cover_where_independent_ones_do_not():
    random, trials = np.random.default_rng(0), 1000
    clusters = random.permutation(np.repeat(range(20), random.integers(3, 9, 20)))
    values = random.normal(size=(20, trials))[clusters] + random.normal(
        size=(len(clusters), trials)
    )
    covered = []
    for independent in (False, True):
        (moments := Moments(trials, independent)).add(values, clusters)
        covered.append((np.abs(moments.mean) < moments.margin).mean())
    assert covered[0] == approx(0.95, abs=0.02) and covered[1] < 0.8


def test_an_infinite_value_makes_an_infinite_mean():
    moments = Moments(3)
    moments.add(
        np.array([[1.0, 0.1, np.nan], [np.inf, 0.1, np.nan], [2.0, 0.1, np.nan]]), np.arange(3)
    )
    assert moments.mean[:2].tolist() == [math.inf, 0.1] and moments.margin[1] == 0
    assert np.isnan([moments.mean[2], *moments.margin[[0, 2]]]).all()


@given(st.integers(0, 50), st.integers(0, 50))
def test_chances_have_wilsons_interval(hits, misses):
    count = hits + misses or 1
    found = chance_interval(hits / count, count)
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == approx(expected)


def flips_in(seed, slope):
    random, response = np.random.default_rng(seed), Response(Uniform(low=0, high=10), 2, 300)
    shares = random.random(300)
    response.add(shares, np.outer(shares - 0.3, [0, slope]) + random.normal(0, 1, (300, 2)))
    return response.summary()["flips"]


def test_a_flips_interval_covers_the_true_value():
    found = [flips_in(seed, 12) for seed in range(100)]
    assert {(flip["from"], flip["to"]) for (flip,) in found} == {(0, 1)}
    assert sum(covers(flip, 3) for (flip,) in found) >= 90
    assert np.median([flip["high"] - flip["low"] for (flip,) in found]) < 1.2


def test_noise_alone_seldom_shows_a_flip():
    assert sum(bool(flips_in(seed, 0)) for seed in range(100)) <= 8
