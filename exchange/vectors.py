"""Arithmetic on short vectors, for kernels. Plain loops beat NumPy's reductions at these sizes."""

import math

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.elementary import exp
from msrlab.exchange.compiled.intrinsics import greater, lesser, plus
from msrlab.exchange.compiled.kernel import kernel

# Past this, exp(x) - 1 has no digits to lose, and a sum of such terms could overflow.
LARGE_EXPONENT = 30.0


@kernel
def lowest(values: Vector) -> float:
    least = math.inf
    for j in range(len(values)):
        least = lesser(least, values[j])
    return least


@kernel
def highest(values: Vector) -> float:
    most = -math.inf
    for j in range(len(values)):
        most = greater(most, values[j])
    return most


@kernel
def spread(values: Vector) -> float:
    """max - min: the size of an order, or the position that a payoff amounts to."""
    least, most = math.inf, -math.inf
    for j in range(len(values)):
        least, most = lesser(least, values[j]), greater(most, values[j])
    return most - least


@kernel
def copy_into(source: Vector, out: Vector) -> None:
    for j in range(len(out)):
        out[j] = source[j]


@kernel
def normalise(log_weights: Vector, probabilities: Vector) -> float:
    """Turn `log_weights` into log probabilities, fill `probabilities`, and return ln Σ exp."""
    top, total = highest(log_weights), 0.0
    for j in range(len(log_weights)):
        log_weights[j] -= top
        probabilities[j] = exp(log_weights[j])
        total = plus(total, probabilities[j])
    log_total, share = math.log(total), 1 / total
    for j in range(len(log_weights)):
        log_weights[j] -= log_total
        probabilities[j] *= share
    return top + log_total


@kernel
def sum_into_bands(log_weights: Vector, band_of: Indices, out: Vector, totals: Vector) -> None:
    """out[band] = ln Σ exp(log_weights) over the band's outcomes. `totals` is working memory.

    An outcome whose band is negative is in none.
    """
    if len(out) == len(log_weights):
        for k in range(len(out)):
            out[band_of[k]] = log_weights[k]
        return
    for j in range(len(out)):
        out[j], totals[j] = -math.inf, 0.0
    for k in range(len(log_weights)):
        if band_of[k] >= 0:
            out[band_of[k]] = max(out[band_of[k]], log_weights[k])
    for k in range(len(log_weights)):
        if band_of[k] >= 0:
            totals[band_of[k]] += exp(log_weights[k] - out[band_of[k]])
    for j in range(len(out)):
        out[j] += math.log(totals[j])
