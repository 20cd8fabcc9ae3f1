"""The constant-product maker's arithmetic.

An order Δ costs the c at which Σ ln(R + c - Δ) = Σ ln R, over the reserves R. That c is the
greatest, over λ, of what the curves λ/(R - shares) would charge. At that λ they are the new quote.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import implements, kernel, subroutine
from msrlab.exchange.search.curves import Sale, ask, outlay, sell, worthless_below
from msrlab.exchange.search.prices import Price

MOST_STEPS = 100


class ProductMaker(NamedTuple):
    reserves: Vector
    liquidity: float  # λ times the number of bands: the reserves' harmonic mean, when it is right.


@kernel
def swap(own: float, other: float, shares: float) -> tuple[float, float, float, float]:
    """With two reserves: what `shares` of the first cost, both prices after, and their slope."""
    cost, total = 0.0, own + other
    if shares > 0:
        spare = total - shares
        total = math.sqrt(spare * spare + 4 * shares * other)  # Of the reserves that are left.
        cost = 2 * shares * (other / (spare + total)) if spare > 0 else 0.5 * (total - spare)
        own, other = own * (other / (other + cost)), other + cost
    scale = 1 / total
    price, rest = min(other * scale, 1.0), min(own * scale, 1.0)
    return cost, price, rest, 2 * price * rest * scale


@subroutine
def move(reserves: Vector, logs: Vector, order: Vector, fraction: float, after: Vector) -> float:
    """Fill `after` with the log reserves that `fraction` of the order leaves; return its cost.

    The unknown is the growth of the reserve that ends least, since on many bands a large order
    takes that below the smallest float. The log product is convex in it, so Newton's method holds.
    """
    top, mean = 0, 0.0
    for j in range(len(order)):
        mean += logs[j] / len(order)
        if reserves[j] - reserves[top] < fraction * (order[j] - order[top]):
            top = j
    ceiling = mean - logs[top]  # The least reserve is at most their geometric mean.
    growth, step = min(0.0, ceiling), math.inf
    for _ in range(MOST_STEPS):
        least = math.exp(logs[top] + growth)
        change = reserves[top] * math.expm1(growth) if growth < 1 else least - reserves[top]
        excess = slope = size = 0.0
        for j in range(len(order)):
            lag = fraction * (order[top] - order[j])
            gap = (reserves[j] - reserves[top]) + lag
            if j == top:
                own = growth
            elif abs(change + lag) < 0.5 * reserves[j]:
                own = math.log1p((change + lag) / reserves[j])
            else:
                own = (math.log(least + gap) if gap > 0 else logs[top] + growth) - logs[j]
            after[j] = logs[j] + own
            excess, size = excess + own, size + abs(own)
            slope += least / (least + gap) if gap > 0 else 1.0
        if abs(step) <= 1e-9 * min(1.0, abs(growth)) or abs(excess) <= 1e-16 * size:
            break
        step = excess / slope
        growth = min(growth - step, ceiling)
    return float(fraction * order[top] + change)


@implements(sell, ProductMaker)
def _sell(maker: ProductMaker, band: int, shares: float) -> Sale:
    cost, price, rest, slope = swap(maker.reserves[band], maker.reserves[1 - band], shares)
    return Sale(cost, Price(0.0, price, slope), Price(0.0, rest, slope))


@implements(ask, ProductMaker)
def _ask(maker: ProductMaker, band: int, shares: float) -> Price:
    left = maker.reserves[band] - shares
    if left <= 0:
        return Price(0.0, math.inf, 0.0)
    price = maker.liquidity / (len(maker.reserves) * left)
    return Price(0.0, price, price / left)


@implements(outlay, ProductMaker)
def _outlay(maker: ProductMaker, band: int, shares: float) -> float:
    part = shares / maker.reserves[band]
    return -maker.liquidity / len(maker.reserves) * math.log1p(-part) if part < 1 else math.inf


@implements(worthless_below, ProductMaker)
def _never_worthless(maker: ProductMaker, band: int) -> float:
    return -math.inf
