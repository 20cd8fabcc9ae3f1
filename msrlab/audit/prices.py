"""What each trade should have cost, and the quotes that follow: one check for each venue."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msrlab.audit.books import Books
from msrlab.audit.evidence import TOLERANCE, Evidence
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.compiled.kernel import entry, kernel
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


def _quadratic(listing: Listing, fills: Fills) -> Prices:
    """A trade costs the rise in the most that π·q - b |π|² can be, with q the shares sold."""
    b, opening, shares = listing.liquidity, listing.opening, fills.shares
    sold = np.vstack([np.zeros(len(opening)), shares - shares[:, :1]]).cumsum(axis=0) / (2 * b)
    doubts = 1e-15 * (1 + np.abs(sold).max(axis=1)) + 1e-13 * np.r_[0, fills.position] / b
    heights = opening + (sold - sold.max(axis=1, keepdims=True))
    cut = np.full((len(heights), 1), -1.0)
    for halving in range(56):  # The price of each band is how far it stands above one line.
        above = np.maximum(heights - cut - 0.5**halving, 0).sum(axis=1, keepdims=True)
        cut += 0.5**halving * (above >= 1)
    quotes, doubt = np.maximum(heights - cut, 0), doubts.cumsum()
    before, after = (np.einsum("tj,tj->t", each, shares) for each in (quotes[:-1], quotes[1:]))
    # While the same bands have a price, prices move in straight lines. Otherwise they bend.
    bends = ((quotes[:-1] > 0) != (quotes[1:] > 0)).any(axis=1)
    moved = np.diff(quotes, axis=0)
    bent = after + b * (moved * (2 * (heights - cut)[:-1] - quotes[:-1] - quotes[1:])).sum(axis=1)
    size = np.abs(shares).max(axis=1)
    slack = TOLERANCE * size + 8 * np.where(bends, b + size, size) * doubt[1:]
    due = np.where(bends, bent, (before + after) / 2)
    wrong = ~(np.abs(fills.cost - due) <= slack + 1e-12 * fills.position)
    worst = b * ((opening - (np.arange(len(opening)) == opening.argmin())) ** 2).sum()
    return Prices(fills, quotes, doubt[-1], _first(wrong), worst)


def _constant_product(listing: Listing, fills: Fills) -> Prices:
    """A little more than the cost would raise the product of the reserves, and less lower it."""
    opening = listing.liquidity * (listing.opening.min() / listing.opening)
    taken = fills.cost[:, None] - fills.shares
    reserves = np.vstack([opening, taken]).cumsum(axis=0)
    logs = np.log(np.maximum(reserves, 1e-320))
    digits = 1e-15 * (1 + np.abs(logs).max(axis=1, keepdims=True))
    errors = (digits * np.abs(reserves) + 1e-13 * np.r_[0, fills.position][:, None]).cumsum(axis=0)
    # The least reserve is a difference of large sums, so it is taken from the product instead.
    least = np.arange(len(opening)) == reserves.argmin(axis=1, keepdims=True)
    logs[least] += (np.log(opening) - logs).sum(axis=1)
    reserves = np.maximum(np.exp(logs), 1e-320)
    size = np.abs(fills.shares).max(axis=1)
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        doubts = np.minimum(np.where(least, 0, errors / reserves).sum(axis=1), 1)
        slack = (TOLERANCE * size + 4 * size * doubts[:-1] + 1e-12 * fills.position)[:, None]
        dearer, cheaper = (
            np.where(
                np.abs(change) < reserves[:-1],
                np.log1p(change / reserves[:-1]),
                np.log(np.maximum(reserves[:-1] + change, 0)) - logs[:-1],
            ).sum(axis=1)
            for change in (taken + slack, taken - slack)
        )
    wrong = (dearer < 0) | (cheaper > 0) | ~np.isfinite(fills.cost)
    quotes = np.exp(logs.min(axis=1, keepdims=True) - logs)
    quotes /= quotes.sum(axis=1, keepdims=True)
    return Prices(fills, quotes, 2 * doubts.max(), _first(wrong), opening.max())


def _square_loss(listing: Listing, fills: Fills) -> Prices:
    """A quadratic maker on the two ends, whose trades pay along the line between them."""
    assert listing.values is not None
    ends = [listing.values.argmin(), listing.values.argmax()]
    low, high = fills.shares[:, ends].T
    along = (listing.values - listing.values.min()) / np.ptp(listing.values)
    off_line = np.abs(fills.shares - low[:, None] - np.outer(high - low, along)).max(axis=1)
    pair = replace(listing, opening=listing.opening[ends])
    priced = _quadratic(pair, fills._replace(shares=fills.shares[:, ends]))
    quotes = np.zeros((len(priced.quotes), len(along)))
    quotes[:, ends] = priced.quotes
    wrong = off_line > TOLERANCE * fills.position + 1e-12 * np.maximum.accumulate(fills.position)
    wrong[priced.mispriced :] |= priced.mispriced >= 0
    return priced._replace(fills=fills, quotes=quotes, mispriced=_first(wrong))


def _book(listing: Listing, fills: Fills) -> Prices:
    """Rows come in pairs that cancel out, in whole lots, at a whole tick that is then the quote."""
    payoff, count = fills.shares - fills.cost[:, None], len(fills.cost)
    size = payoff[:, 0] - payoff[:, 1]  # Shares of the first band. Each costs what the second pays.
    with np.errstate(all="ignore"):
        price = np.round(-payoff[:, 1] / size / listing.tick) * listing.tick
    slack = TOLERANCE * np.abs(size) + 1e-14 * fills.position
    partner = np.minimum(np.arange(count) ^ 1, count - 1)
    right = (np.abs(price * size + payoff[:, 1]) <= slack) & (np.abs(price - 0.5) < 0.5 - 1e-9)
    right &= np.abs(size - np.round(size / listing.lot) * listing.lot) <= slack
    right &= np.abs(payoff + payoff[partner]).max(axis=1) <= slack + slack[partner]
    right &= fills.time == fills.time[partner]
    last = np.r_[listing.opening[0], price][np.arange(count + 1) // 2 * 2]
    return Prices(fills, np.column_stack([last, 1 - last]), 0.0, _first(~right), 0.0)


def _first(wrong: Flags) -> int:
    return int(wrong.argmax()) if wrong.any() else -1


PRICE_CHECKS: dict[str, Callable[[Listing, Fills], Prices]] = {
    "lmsr": _logarithmic,
    "quadratic": _quadratic,
    "constant_product": _constant_product,
    "square_loss": _square_loss,
    "book": _book,
}
