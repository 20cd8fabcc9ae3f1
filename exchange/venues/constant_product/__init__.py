"""The constant-product maker. It holds a reserve of each band's shares, and keeps their product.

Prices are in inverse proportion to the reserves. The funding buys complete sets, and shares of
the likelier bands are set aside until the reserves give the opening quote.
"""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised, probabilities
from msrlab.exchange.state import Exchange
from msrlab.exchange.venues.constant_product.trading import ConstantProduct, cost, respond
from msrlab.exchange.venues.seam import Kernels, Listing, Venue


class ConstantProductRule(Venue):
    why_unexplained = (
        "A constant-product maker's log quote is not a sum of terms, so it has no steps."
    )
    kernels = Kernels(cost, respond)

    def state(
        self, listings: Sequence[Listing], here: Sequence[bool], accounts: int
    ) -> ConstantProduct:
        pairs = zip(listings, here, strict=True)
        levels = [_opening_logs(listing).mean() if own else 0.0 for listing, own in pairs]
        widest = max(len(listing.bands) for listing in listings)
        return ConstantProduct(np.array(levels), np.exp(levels), *np.empty((3, widest)))

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        """Shares outstanding set the gaps between the reserves, and the product sets the least."""
        logs = _opening_logs(listing)
        sold = np.zeros((len(shares) + 1, len(logs)), order="F")
        np.cumsum(shares, axis=0, out=sold[1:])
        gaps = np.exp(logs) - (sold - sold.max(axis=1, keepdims=True))
        with np.errstate(divide="ignore"):
            log_gaps = np.log(gaps - gaps.min(axis=1, keepdims=True))
        least = np.full((len(gaps), 1), logs.mean())
        for _ in range(100):  # The log product is convex in `least`, so Newton's steps only fall.
            after = np.logaddexp(least, log_gaps)
            excess = (after - logs).sum(axis=1, keepdims=True)
            step = excess / np.exp(least - after).sum(axis=1, keepdims=True)
            least -= step
            if step.max() < 1e-9:
                break
        return normalised(-np.logaddexp(least, log_gaps))

    def loss_bound(self, listing: Listing) -> float:
        """The reserve of the band that opens cheapest."""
        return listing.liquidity

    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        first, last = exchange.markets.rows.item(market)[:2]
        log_quote = exchange.markets.log_quote[first:last]
        logs = exchange.venue.constant_product.levels[market] + log_quote.mean() - log_quote
        return _shares_between(logs, band, math.log(price / (1 - price)))

    def resting_quote(self, listing: Listing, log_prices: Vector, tolerance: float) -> Vector:
        """Solves ln R + (R - R_open)/T = a constant - ln(state prices), by damped Newton steps."""
        logs = _opening_logs(listing)
        opening = np.exp(logs)
        for _ in range(1000):
            reserves = np.exp(logs)
            give = 1 / (1 + reserves / tolerance)
            gap = (opening - reserves) / tolerance - log_prices - logs
            step = give * (gap - np.average(gap, weights=give))
            if (longest := np.abs(step).max()) < 1e-13:
                break
            logs += step * (math.log1p(longest) / longest)
        return probabilities(-logs)


def _opening_logs(listing: Listing) -> Vector:
    """Of the reserves. The largest is the whole funding."""
    logs: Vector = math.log(listing.liquidity) + np.log(listing.opening.min() / listing.opening)
    return logs


def _shares_between(logs: Vector, band: int, log_odds: float) -> float:
    """A payment raises the other reserves alike, so the search is for the least of them."""
    if len(logs) == 2:
        own, other = logs[band], logs[1 - band]
        move = 0.5 * (log_odds - other + own)
        return math.exp(other) * math.expm1(move) - math.exp(own) * math.expm1(-move)
    from scipy.optimize import brentq

    others = np.delete(logs, band)
    now = others.min()
    with np.errstate(divide="ignore"):
        log_gaps = others + np.log(-np.expm1(now - others))

    def own_log(least: float) -> float:
        return float(logs[band] + (others - np.logaddexp(least, log_gaps)).sum())

    def shortfall(least: float) -> float:
        rest = float(np.logaddexp.reduce(-np.logaddexp(least, log_gaps)))
        return log_odds + own_log(least) + rest

    reach = abs(shortfall(now)) + 1e-6  # The log odds rise at least as fast as `least`.
    least = brentq(shortfall, now - reach, now + reach, xtol=1e-15)
    return (math.exp(least) - math.exp(now)) + (math.exp(logs[band]) - math.exp(own_log(least)))
