"""Quotes, read off the tape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.tape.columns import Trades
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing


class QuotePath(NamedTuple):
    """One market's quote at the opening and after each of its trades."""

    rows: Indices  # Where its trades stand on the tape: one fewer than there are quotes.
    time: Vector
    log_quote: Matrix

    def index_at(self, time: Vector | float) -> Indices:
        """Which quote stands at `time`, after any trade made just then."""
        return np.asarray(np.searchsorted(self.time[1:], time, side="right"))

    def average(self, start: float, end: float) -> Vector:
        """The time-weighted mean quote."""
        first, last = int(self.index_at(start)), int(self.index_at(end))
        if end <= start:
            return np.asarray(np.exp(self.log_quote[last]))
        spans = np.diff(np.concatenate(([start], self.time[first + 1 : last + 1], [end])))
        mean: Vector = np.einsum("t,tj->j", spans, np.exp(self.log_quote[first : last + 1]))
        return mean / (end - start)


def quote_path(trades: Trades, market: int, listing: Listing) -> QuotePath:
    rows = np.flatnonzero(trades.market == market)
    picked = slice(None) if len(rows) == len(trades.market) else rows
    shares = trades.shares[picked, : len(listing.bands)]
    log_quote = VENUES[listing.kind].log_quotes(listing, shares, trades.cost[picked])
    return QuotePath(rows, np.concatenate(([0.0], trades.time[picked])), log_quote)


class Quotes(NamedTuple):
    time: Vector
    market: Indices
    quote: Matrix  # As wide as the widest market; NaN past a narrower one's bands.


def in_tape_order(paths: Sequence[QuotePath], trades: int) -> Quotes:
    """Each market's opening quote, and then the quote after each trade."""
    rows = len(paths) + trades
    if len(paths) == 1:
        return Quotes(paths[0].time, np.zeros(rows, np.int16), np.exp(paths[0].log_quote))
    widest = max((path.log_quote.shape[1] for path in paths), default=0)
    quotes = Quotes(np.zeros(rows), np.zeros(rows, np.int16), np.full((rows, widest), np.nan))
    for market, path in enumerate(paths):
        own = np.concatenate(([market], len(paths) + path.rows))
        quotes.time[own], quotes.market[own] = path.time, market
        quotes.quote[own, : path.log_quote.shape[1]] = np.exp(path.log_quote)
    return quotes
