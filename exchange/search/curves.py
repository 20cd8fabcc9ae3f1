"""All that the search asks of a maker, which is a named tuple with a `liquidity`.

A maker has one curve for each band, and an order costs the least, over a number of complete sets
s, of s + Σ outlay(Δ - s). At that s the asks sum to 1, and are the new quote.
"""

from typing import Any, NamedTuple

from msrlab.exchange.compiled.kernel import operation
from msrlab.exchange.search.prices import Price


class Sale(NamedTuple):
    """A maker of two bands, once it has sold some shares of one. Slopes are per share sold."""

    cost: float
    price: Price
    rest: Price  # The price of the other band.


@operation
def sell(maker: Any, band: int, shares: float) -> Sale:
    raise NotImplementedError


@operation
def ask(maker: Any, band: int, shares: float) -> Price:
    """The height of the band's curve after `shares` more."""
    raise NotImplementedError


@operation
def outlay(maker: Any, band: int, shares: float) -> float:
    """The area under the band's curve over those shares."""
    raise NotImplementedError


@operation
def worthless_below(maker: Any, band: int) -> float:
    """The `shares` at which the ask falls to zero."""
    raise NotImplementedError
