"""exp, expm1 and log1p for kernels, good to two units in the last place.

The C library's versions are calls, so a loop over outcomes would take them one at a time.
These have no call and no branch, and run four or eight abreast.
"""

import math

from msrlab.exchange.intrinsics import greater, lesser, multiply_add, shift_into_exponent
from msrlab.exchange.kernel import kernel

# ln 2 in two parts. The first ends in zeros, so its product with a whole number is exact.
LN2_HEAD, LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to a whole number n, and leaves n + 1023 in the lowest bits.
ROUNDER = 1.5 * 2.0**52 + 1023
# Outside these, 2^n does not fit a float's exponent. Below, exp gives 0; above, exp(709).
LEAST, MOST = -709.0, 709.0
TAYLOR = tuple(1 / math.factorial(power) for power in range(14))


@kernel
def _split(x: float) -> tuple[float, float]:
    """exp(x) as 2^n (1 + rest)."""
    x = lesser(greater(x, LEAST), MOST)
    rounded = multiply_add(x, 1 / (LN2_HEAD + LN2_TAIL), ROUNDER)
    n = rounded - ROUNDER
    r = multiply_add(n, -LN2_TAIL, multiply_add(n, -LN2_HEAD, x))
    square = r * r
    fourth = square * square
    # In Estrin's grouping the parts do not wait for one another.
    low = _cubic(r, square, TAYLOR[2], TAYLOR[3], TAYLOR[4], TAYLOR[5])
    middle = _cubic(r, square, TAYLOR[6], TAYLOR[7], TAYLOR[8], TAYLOR[9])
    high = _cubic(r, square, TAYLOR[10], TAYLOR[11], TAYLOR[12], TAYLOR[13])
    series = multiply_add(multiply_add(high, fourth, middle), fourth, low)
    return shift_into_exponent(rounded), multiply_add(series, square, r)


@kernel
def _cubic(r: float, square: float, a: float, b: float, c: float, d: float) -> float:
    return multiply_add(multiply_add(d, r, c), square, multiply_add(b, r, a))


@kernel
def exp(x: float) -> float:
    power, rest = _split(x)
    return multiply_add(power, rest, power)


@kernel
def expm1(x: float) -> float:
    power, rest = _split(x)
    return multiply_add(power, rest, power - 1)


@kernel
def log1p(x: float) -> float:
    """By the C library's log, which is faster than its log1p, and what 1 + x rounded away."""
    whole = 1 + x
    return math.log(whole) + (x - (whole - 1)) / whole
