"""The quadratic maker's arithmetic.

A trade from quote π to π' pays b (|π - e|² - |π' - e|²), where e marks the outcome. As a cost
function that is C(q) = max over the simplex of π·q - b |π|², so the quote is the projection of
q/2b on the simplex. At even odds on two outcomes a share moves the price by 1/4b, as it does at
a logarithmic maker of the same liquidity b.
"""

from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import implements, kernel
from msrlab.exchange.search.curves import Sale, ask, outlay, sell, worthless_below
from msrlab.exchange.search.prices import Price


class QuadraticMaker(NamedTuple):
    # The quote, except that a band sold past a price of zero stands below zero. Its shares are
    # free until it is back, so the cost of a series of orders does not depend on their sequence.
    levels: Vector
    liquidity: float


@kernel
def _lead(maker: QuadraticMaker, order: Vector, fraction: float, band: int, other: int) -> float:
    """How far `band` stands above `other` after the order."""
    bought = (order[band] - order[other]) * (0.5 * fraction / maker.liquidity)
    lead: float = maker.levels[band] - maker.levels[other] + bought
    return lead


@kernel
def _favourite(maker: QuadraticMaker, order: Vector, fraction: float) -> tuple[int, float]:
    """The dearest band after the order and its price, by Michelot's (1986) projection."""
    top = 0
    for j in range(1, len(order)):
        if _lead(maker, order, fraction, j, top) > 0:
            top = j
    price = 1.0
    while True:
        priced, behind = 0, 0.0
        for j in range(len(order)):
            lag = _lead(maker, order, fraction, top, j)
            if lag < price:
                priced, behind = priced + 1, behind + lag
        if not (1 + behind) / priced < price:
            return top, price
        price = (1 + behind) / priced


@kernel
def move(maker: QuadraticMaker, order: Vector, fraction: float, after: Vector) -> float:
    """Fill `after` with the levels that `fraction` of the order leaves, and return its cost.

    The cost comes from changes alone, so that a small order keeps its digits at any liquidity.
    """
    top, price = _favourite(maker, order, fraction)
    priced, shares, released = 0, 0.0, 0.0
    for j in range(len(order)):
        after[j] = price - _lead(maker, order, fraction, top, j)
        if after[j] > 0:
            priced, shares = priced + 1, shares + fraction * order[j]
            released += max(0.0, -maker.levels[j])
        else:
            released += max(0.0, maker.levels[j])
    cost = sets = (shares - 2 * maker.liquidity * released) / priced
    for j in range(len(order)):
        cost += _area(maker, j, min(after[j], 1.0), fraction * order[j] - sets)
    return cost


@kernel
def _area(maker: QuadraticMaker, band: int, after: float, shares: float) -> float:
    before: float = maker.levels[band]
    if before > 0 and after > 0:
        return 0.5 * (before + after) * shares
    return maker.liquidity * (max(after, 0.0) ** 2 - max(before, 0.0) ** 2)


@implements(sell, QuadraticMaker)
def _sell(maker: QuadraticMaker, band: int, shares: float) -> Sale:
    """With two bands the price runs in a straight line, and is cut off at 0 and 1."""
    own, other, slope = maker.levels[band], maker.levels[1 - band], 0.25 / maker.liquidity
    if min(own, other) < 0:
        own, other = (0.5 * own, 1 - 0.5 * own) if own < 0 else (1 - 0.5 * other, 0.5 * other)
    price, rest = own + slope * shares, other - slope * shares
    if price <= 0:
        return Sale(0.0, Price(0.0, 0.0, 0.0), Price(0.0, 1.0, 0.0))
    if rest <= 0:
        saved = 2 * maker.liquidity * (max(other, 0.0) ** 2 - min(own, 0.0) ** 2)
        return Sale(shares - saved, Price(0.0, 1.0, 0.0), Price(0.0, 0.0, 0.0))
    cost = 0.5 * (own + price) * shares if own > 0 else 2 * maker.liquidity * price**2
    return Sale(cost, Price(0.0, price, slope), Price(0.0, rest, slope))


@implements(outlay, QuadraticMaker)
def _outlay(maker: QuadraticMaker, band: int, shares: float) -> float:
    return _area(maker, band, _ask(maker, band, shares).value, shares)


@implements(ask, QuadraticMaker)
def _ask(maker: QuadraticMaker, band: int, shares: float) -> Price:
    slope = 0.5 / maker.liquidity
    level = maker.levels[band] + slope * shares
    return Price(0.0, level, slope) if level > 0 else Price(0.0, 0.0, 0.0)


@implements(worthless_below, QuadraticMaker)
def _worthless_below(maker: QuadraticMaker, band: int) -> float:
    shares: float = -2 * maker.liquidity * maker.levels[band]
    return shares
