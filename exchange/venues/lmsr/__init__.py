"""The logarithmic market scoring rule (Hanson 2003)."""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised, probabilities
from msrlab.exchange.state import Exchange
from msrlab.exchange.venues.lmsr.investing import respond
from msrlab.exchange.venues.lmsr.pricing import Lmsr, cost, lmsr_state
from msrlab.exchange.venues.seam import Kernels, Listing, Venue


class LogarithmicRule(Venue):
    kernels = Kernels(cost, respond)

    def state(self, listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> Lmsr:
        return lmsr_state(listings)

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        """π ∝ π_open exp(shares outstanding / b)."""
        # Column-major, so that NumPy's loops run along the many trades and not the few bands.
        outstanding = np.zeros((len(shares) + 1, len(listing.bands)), order="F")
        np.cumsum(shares, axis=0, out=outstanding[1:])
        outstanding /= listing.liquidity
        outstanding += np.log(listing.opening)
        return normalised(outstanding)

    def loss_bound(self, listing: Listing) -> float:
        return -listing.liquidity * math.log(listing.opening.min())

    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        """b times the change in the band's log odds."""
        first, last, liquidity = exchange.markets.rows.item(market)[:3]
        others = exchange.markets.log_quote[first:last].tolist()
        own, top = others.pop(band), max(others)
        log_odds = own - top - math.log(sum(math.exp(other - top) for other in others))
        return float(liquidity * (math.log(price / (1 - price)) - log_odds))

    def resting_quote(self, listing: Listing, log_prices: Vector, tolerance: float) -> Vector:
        """The maker is one more trader, of tolerance b and belief π_open."""
        weight = listing.liquidity / (listing.liquidity + tolerance)
        return probabilities(log_prices + weight * (np.log(listing.opening) - log_prices))
