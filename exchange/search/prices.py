"""Marginal prices that neither overflow nor underflow, each with its slope."""

import math
from typing import NamedTuple

from msrlab.exchange.compiled.kernel import kernel


class Price(NamedTuple):
    """value x exp(exponent). One more share moves it by slope x exp(exponent).

    A maker's price rises and a trader's falls, so the slope is kept without its sign.
    """

    exponent: float
    value: float
    slope: float


@kernel
def constant(value: float) -> Price:
    return Price(0.0, value, 0.0)


@kernel
def amount(price: Price) -> float:
    return price.value if price.exponent == 0 else price.value * math.exp(price.exponent)


@kernel
def plus(one: Price, other: Price) -> Price:
    if one.value == 0 or (other.value != 0 and other.exponent > one.exponent):
        one, other = other, one
    if other.value == 0 or one.value == math.inf:
        return one
    if other.value == math.inf:
        return other
    weight = 1.0 if other.exponent == one.exponent else math.exp(other.exponent - one.exponent)
    return Price(one.exponent, one.value + weight * other.value, one.slope + weight * other.slope)


@kernel
def log_ratio(above: Price, below: Price) -> float:
    """ln(above/below), where a price of zero or less is infinitely below a positive one."""
    if above.value == below.value:
        return above.exponent - below.exponent if above.value != 0 else 0.0
    if below.value <= 0:
        return math.inf
    ratio = above.value / below.value
    return above.exponent - below.exponent + math.log(ratio) if ratio > 0 else -math.inf


@kernel
def log_slope(price: Price) -> float:
    """How far one more share moves the price's logarithm."""
    return price.slope / price.value if 0 < price.value < math.inf else 0.0
