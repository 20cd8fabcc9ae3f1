"""The venues, by the `kind` that names them in a scenario."""

from collections.abc import Sequence
from typing import Any

from msrlab.exchange.venues.book import OrderBook
from msrlab.exchange.venues.lmsr import LogarithmicRule
from msrlab.exchange.venues.lmsr.pricing import lmsr_state
from msrlab.exchange.venues.mixed import mixed_state
from msrlab.exchange.venues.quadratic import QuadraticScoringRule
from msrlab.exchange.venues.seam import Listing, Venue
from msrlab.exchange.venues.square_loss import SquareLossRule

VENUES: dict[str, Venue] = {
    "lmsr": LogarithmicRule(),
    "quadratic": QuadraticScoringRule(),
    "square_loss": SquareLossRule(),
    "book": OrderBook(),
}


def venue_state(listings: Sequence[Listing], accounts: int, needs_search: bool) -> Any:
    """The state that picks and feeds the kernels of these markets.

    Most scenarios need only the logarithmic maker's closed form, and compile nothing else.
    """
    if needs_search or any(listing.kind != "lmsr" for listing in listings):
        return mixed_state(listings, accounts)
    return lmsr_state(listings)
