"""The quadratic market scoring rule (Brier 1950; Hanson 2003)."""

from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.state import Exchange
from msrlab.exchange.venues.quadratic.trading import Quadratic, cost, keep_preview, respond
from msrlab.exchange.venues.seam import Kernels, Listing, Venue, logarithms


class QuadraticScoringRule(Venue):
    why_unexplained = "A quadratic maker's log quote is not a sum of terms, so it has no steps."
    kernels = Kernels(cost, respond, keep_preview)

    def state(self, listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> Quadratic:
        levels = np.concatenate([np.zeros(0), *(listing.opening for listing in listings)])
        return Quadratic(levels, np.empty_like(levels))

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        return logarithms(quotes_after(listing.opening, shares, listing.liquidity))

    def loss_bound(self, listing: Listing) -> float:
        """b |π_open - e|² for the outcome e that opens cheapest."""
        opening = listing.opening
        return float(listing.liquidity * (1 - 2 * opening.min() + opening @ opening))

    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        first, last, liquidity = exchange.markets.rows.item(market)[:3]
        return shares_between(exchange.venue.quadratic.levels[first:last], band, price, liquidity)

    def resting_quote(self, listing: Listing, log_prices: Vector, tolerance: float) -> Vector:
        """Solves 2b π + T ln π = 2b π_open + T ln(state prices) + a constant."""
        ratio = 2 * listing.liquidity / tolerance
        wanted = ratio * listing.opening + log_prices
        logs = normalised(wanted)
        for _ in range(1000):  # Newton's method in ln π, with the constant that keeps Σ π at 1.
            quote = np.exp(logs)
            give = 1 / (1 + ratio * quote)
            gap = ratio * (listing.opening - quote) + log_prices - logs
            step = give * (gap - np.average(gap, weights=quote * give))
            logs = normalised(logs + np.minimum(step, np.maximum(1, -logs - np.log1p(ratio))))
            if np.abs(step).max() < 1e-13:
                break
        resting: Vector = np.exp(logs)
        return resting


def _water_line(levels: Matrix, total: float) -> Matrix:
    """The height above which each row's levels sum to `total`."""
    falling = -np.sort(-levels, axis=-1)
    heights = (falling.cumsum(axis=-1) - total) / np.arange(1, levels.shape[-1] + 1)
    line: Matrix = heights.max(axis=-1, keepdims=True)
    return line


def quotes_after(opening: Vector, shares: Matrix, liquidity: float) -> Matrix:
    """The projection of π_open + shares outstanding / 2b on the simplex."""
    levels = np.zeros((len(shares) + 1, len(opening)))
    np.cumsum(shares, axis=0, out=levels[1:])
    levels = opening + (levels - levels.max(axis=1, keepdims=True)) / (2 * liquidity)
    quotes: Matrix = np.maximum(levels - _water_line(levels, 1.0), 0.0)
    return quotes


def shares_between(levels: Vector, band: int, price: float, liquidity: float) -> float:
    line = _water_line(np.delete(levels, band), 1 - price)[0]
    return float(2 * liquidity * (price + line - levels[band]))
