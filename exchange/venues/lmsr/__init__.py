"""The logarithmic market scoring rule (Hanson 2003)."""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.venues.lmsr import response as response  # Registers its `best_order`.
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from msrlab.exchange.venues.seam import Listing


def state(listings: Sequence[Listing]) -> Lmsr:
    return Lmsr(target=np.empty(max((len(listing.bands) for listing in listings), default=0)))


def log_quotes(listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
    """π ∝ π_open exp(shares outstanding / b)."""
    # Column-major, so that NumPy's loops run along the many trades and not the few bands.
    outstanding = np.zeros((len(shares) + 1, len(listing.bands)), order="F")
    np.cumsum(shares, axis=0, out=outstanding[1:])
    outstanding /= listing.liquidity
    outstanding += np.log(listing.opening)
    return normalised(outstanding)


def loss_bound(listing: Listing) -> float:
    return -listing.liquidity * math.log(listing.opening.min())


def shares_to_reach(listing: Listing, log_quote: Vector, band: int, price: float) -> float:
    """b times the change in the band's log odds."""
    others = log_quote.tolist()
    own, top = others.pop(band), max(others)
    log_odds = own - top - math.log(sum(math.exp(other - top) for other in others))
    return float(listing.liquidity * (math.log(price / (1 - price)) - log_odds))
