import math

import numba
import numpy as np

from msrlab.exchange.compiled.elementary import (
    NEAR_ZERO,
    exp,
    expm1,
    expm1_near_zero,
    log,
    log1p,
    log1p_near_zero,
)


@numba.njit
def evaluated(values):
    out = np.empty((3, len(values)))
    for index, x in enumerate(values):
        out[0, index], out[1, index], out[2, index] = exp(x), expm1(x), log1p(x)
    return out


def units_off(found, exact):
    return (abs(found - exact) / np.spacing(abs(exact).astype(float))).max()


def test_elementary_functions_are_within_two_units_in_the_last_place():
    random = np.random.default_rng(0)
    tiny = 10 ** random.uniform(-300, 0, 20_000) * random.choice([-1, 1], 20_000)
    values = np.r_[random.uniform(-708, 709, 50_000), random.uniform(-1, 2, 50_000), tiny]
    for found, function in zip(evaluated(values), (np.exp, np.expm1, np.log1p), strict=True):
        defined = values > (-1 if function is np.log1p else -math.inf)
        exact = function(values[defined].astype(np.longdouble))
        assert units_off(found[defined], exact) <= 2


def test_the_logarithm_is_within_two_units_in_the_last_place():
    random = np.random.default_rng(0)
    near_one = 1 + 10 ** random.uniform(-16, 0, 20_000) * random.choice([-1, 1], 20_000)
    values = np.r_[10 ** random.uniform(-307, 308, 20_000), random.random(50_000), near_one, 1.0]
    found = numba.vectorize(lambda x: log(x))(values)
    assert units_off(found, np.log(values.astype(np.longdouble))) <= 2


def test_the_series_hold_as_far_as_they_are_used():
    values = np.r_[np.linspace(-NEAR_ZERO, NEAR_ZERO, 50_000), np.logspace(-300, -1, 1000)]
    rises = numba.vectorize(lambda x: expm1_near_zero(x))(values)
    assert units_off(rises, np.expm1(values.astype(np.longdouble))) <= 2
    growth = numba.vectorize(lambda x: log1p_near_zero(x))(rises)
    assert units_off(growth, np.log1p(rises.astype(np.longdouble))) <= 2


def test_exponentials_at_the_ends_of_their_range():
    assert evaluated(np.array([-math.inf, -1e9, 0.0]))[:2].tolist() == [[0, 0, 1], [-1, -1, 0]]
