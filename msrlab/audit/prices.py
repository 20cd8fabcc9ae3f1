"""What each trade should have cost, and the quotes that follow: one check for each venue."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from msrlab.audit.books import Books
from msrlab.audit.evidence import TOLERANCE, Evidence
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.kernel import entry, kernel
from msrlab.exchange.venues.seam import Listing

# Below this size for each unit of liquidity, a difference of two cost functions loses its digits.
SMALL = 1e-3


class Fills(NamedTuple):
    """One market's trades."""

    rows: Indices
    time: Vector
    shares: Matrix
    cost: Vector
    position: Vector


class Prices(NamedTuple):
    fills: Fills
    quotes: Matrix  # At the opening and after each trade.
    doubt: float  # How far rounding may have carried a quote.
    mispriced: int  # The first trade whose cost is wrong, counted within the market; or -1.
    loss_bound: float


def reprice(evidence: Evidence, books: Books) -> list[Prices]:
    trades, listings = evidence.tape.trades, evidence.plan.listings
    by_market = np.argsort(trades.market, kind="stable")
    ends = np.cumsum(np.bincount(trades.market, minlength=len(listings)))
    prices = []
    for listing, rows in zip(listings, np.split(by_market, ends[:-1]), strict=False):
        own = slice(None) if len(listings) == 1 else rows
        shares = np.ascontiguousarray(trades.shares[own, : len(listing.bands)])
        fills = Fills(rows, trades.time[own], shares, trades.cost[own], books.position[own])
        prices.append(PRICE_CHECKS[listing.kind](listing, fills))
    return prices


def _logarithmic(listing: Listing, fills: Fills) -> Prices:
    quotes = np.empty((len(fills.cost) + 1, len(listing.bands)))
    quotes[0] = listing.opening
    wrong, doubt = _walk(fills, np.log(listing.opening), listing.liquidity, quotes)
    return Prices(fills, quotes, doubt, wrong, -listing.liquidity * math.log(min(listing.opening)))


@entry
def _walk(fills: Fills, logs: Vector, liquidity: float, quotes: Matrix) -> tuple[int, float]:
    """A trade costs the rise in Hanson's cost function, b ln Σ exp(shares outstanding / b)."""
    wrong, doubt, level = -1, 0.0, 0.0
    for row in range(len(fills.cost)):
        top, deepest, size, total = -math.inf, 0.0, 0.0, 0.0
        for band in range(len(logs)):
            logs[band] += fills.shares[row, band] / liquidity
            top, size = max(top, logs[band]), max(size, abs(fills.shares[row, band]))
        for band in range(len(logs)):
            logs[band] -= top
            deepest = max(deepest, -logs[band])
            quotes[row + 1, band] = math.exp(logs[band])
            total += quotes[row + 1, band]
        for band in range(len(logs)):
            quotes[row + 1, band] /= total
        before, level = level, math.log(total)
        due = liquidity * (top + level - before)
        if size < SMALL * liquidity:
            due = _by_cumulants(quotes[row], fills.shares[row], liquidity)
        doubt += 1e-15 * (1 + deepest) + 1e-13 * fills.position[row] / liquidity
        slack = TOLERANCE * size + 2 * min(size, liquidity) * doubt + 1e-12 * fills.position[row]
        if wrong < 0 and not abs(fills.cost[row] - due) <= slack:
            wrong = row
    return wrong, doubt


@kernel
def _by_cumulants(quote: Vector, shares: Vector, liquidity: float) -> float:
    mean = second = third = 0.0
    for band in range(len(quote)):
        mean += quote[band] * shares[band]
    for band in range(len(quote)):
        gap = (shares[band] - mean) / liquidity
        second += quote[band] * gap * gap
        third += quote[band] * gap * gap * gap
    return mean + liquidity * (second / 2 + third / 6)


PRICE_CHECKS: dict[str, Callable[[Listing, Fills], Prices]] = {"lmsr": _logarithmic}
