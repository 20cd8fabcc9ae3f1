"""exp, expm1, log and log1p for kernels, good to two units in the last place.

The C library's versions are calls, so a loop over outcomes would take them one at a time.
These have no call and no branch, and run four or eight abreast.
"""

import math

import numpy as np

from msrlab.exchange.compiled.intrinsics import greater, lesser, multiply_add, shift_into_exponent
from msrlab.exchange.compiled.kernel import kernel

# ln 2 in two parts. The first ends in zeros, so its product with a whole number is exact.
LN2_HEAD, LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to a whole number n, and leaves n + 1023 in the lowest bits.
ROUNDER = 1.5 * 2.0**52 + 1023
# Outside these, 2^n does not fit a float's exponent. Below, exp gives 0; above, exp(709).
LEAST, MOST = -709.0, 709.0
# Within this of zero a series suffices for expm1, and for log1p on what that returns.
NEAR_ZERO = LN2_HEAD / 2
TAYLOR = tuple(1 / math.factorial(power) for power in range(14))
ATANH = tuple(2 / power for power in range(3, 23, 2))
BITS_OF_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def _split(x: float) -> tuple[float, float]:
    """exp(x) as 2^n (1 + rest)."""
    x = lesser(greater(x, LEAST), MOST)
    rounded = multiply_add(x, 1 / (LN2_HEAD + LN2_TAIL), ROUNDER)
    n = rounded - ROUNDER
    r = multiply_add(n, -LN2_TAIL, multiply_add(n, -LN2_HEAD, x))
    return shift_into_exponent(rounded), expm1_near_zero(r)


@kernel
def expm1_near_zero(r: float) -> float:
    square = r * r
    fourth = square * square
    # In Estrin's grouping the parts do not wait for one another.
    low = _cubic(r, square, TAYLOR[2], TAYLOR[3], TAYLOR[4], TAYLOR[5])
    middle = _cubic(r, square, TAYLOR[6], TAYLOR[7], TAYLOR[8], TAYLOR[9])
    high = _cubic(r, square, TAYLOR[10], TAYLOR[11], TAYLOR[12], TAYLOR[13])
    series = multiply_add(multiply_add(high, fourth, middle), fourth, low)
    return multiply_add(series, square, r)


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


@kernel
def log1p_near_zero(x: float) -> float:
    """2 atanh(s) with s = x/(2 + x), arranged so that x itself carries the leading digits."""
    s = x / (2 + x)
    z = s * s
    square = z * z
    fourth = square * square
    low = _cubic(z, square, ATANH[0], ATANH[1], ATANH[2], ATANH[3])
    middle = _cubic(z, square, ATANH[4], ATANH[5], ATANH[6], ATANH[7])
    high = multiply_add(ATANH[9], z, ATANH[8])
    series = multiply_add(multiply_add(high, fourth, middle), fourth, low)
    return multiply_add(s, multiply_add(series, z, -x), x)


@kernel
def log(x: float) -> float:
    """For finite x above 1e-307, as n ln 2 + ln m with m between √½ and √2."""
    bits = np.float64(x).view(np.int64)
    n = (bits - BITS_OF_ROOT_HALF) >> 52
    rest = log1p_near_zero(float(np.int64(bits - (n << 52)).view(np.float64)) - 1)
    whole = float(np.int32(n))
    return multiply_add(whole, LN2_HEAD, multiply_add(whole, LN2_TAIL, rest))
