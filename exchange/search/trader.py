"""A utility trader as one market sees it: exponential utility, or log utility (Kelly 1956)."""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.search.prices import Price


class Trader(NamedTuple):
    is_kelly: bool
    tolerance: float  # For log utility 1 / Σ p/w, which only sets the scale of a search.
    log_marginal: Vector  # Exponential utility: ln of its marginal prices, plus any constant.
    # Log utility: by outcome, sorted so that band j runs from `edges[j]` up to `edges[j + 1]`.
    belief: Vector
    wealth: Vector
    edges: Indices


@kernel
def bid(trader: Trader, band: int, shares: float, paid: float) -> Price:
    """Its marginal utility in `band` after a trade, up to a factor shared by all bands."""
    if not trader.is_kelly:  # r exp(-Δ/τ): what it paid is part of the shared factor.
        aversion = 1 / trader.tolerance
        return Price(trader.log_marginal[band] - aversion * shares, 1.0, aversion)
    value = slope = 0.0
    for k in range(trader.edges[band], trader.edges[band + 1]):
        wealth = trader.wealth[k] + (shares - paid)
        if wealth <= 0:
            return Price(0.0, math.inf, 0.0)
        inverse = 1 / wealth
        term = trader.belief[k] * inverse
        value, slope = value + term, slope + term * inverse
    return Price(0.0, value, slope)


@kernel
def most_loss(trader: Trader, band: int) -> float:
    """The loss in `band` at which the bid becomes infinite."""
    least = math.inf
    if trader.is_kelly:
        for k in range(trader.edges[band], trader.edges[band + 1]):
            least = min(least, trader.wealth[k])
    return least


@kernel
def depth(liquidity: float, tolerance: float) -> float:
    """s = bτ/(b+τ): the shares that close a gap of one nat between a trader and the quote."""
    return liquidity / (1 + liquidity * (1 / tolerance))
