"""What everybody can see of a market's tape: when it traded, what, for how much, and to where."""

from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.tape.columns import Trades
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing


class History(NamedTuple):
    """Read-only arrays. Row 0 is the opening, and each later row a trade."""

    time: Vector
    quote: Matrix  # After the trade.
    shares: Matrix  # As a purchase, the least being 0: a sale would show what the seller held.
    cost: Vector  # Of those shares, without fees, which can differ from trader to trader.


class PublicTape:
    """Follows one market, at a cost in proportion to the tape's new rows alone."""

    def __init__(self, market: int, listing: Listing) -> None:
        self._market, self._listing, self._venue = market, listing, VENUES[listing.kind]
        self._width, self._read, self._used = len(listing.bands), 0, 1
        self._rows = np.zeros((64, 2 + 2 * self._width))
        self._rows[0, 2 : 2 + self._width] = listing.opening
        # A maker's quote follows from the sum of its trades, so those already read count as one.
        self._shares, self._cost = np.zeros((1, self._width)), np.zeros(1)

    def history(self, trades: Trades) -> History:
        start, self._read = self._read, int(trades.size[0])
        if len(new := start + np.flatnonzero(trades.market[start : self._read] == self._market)):
            self._append(trades.time[new], trades.shares[new, : self._width], trades.cost[new])
        rows, split = self._rows[: self._used], 2 + self._width
        rows.flags.writeable = False
        return History(rows[:, 0], rows[:, 2:split], rows[:, split:], rows[:, 1])

    def _append(self, time: Vector, shares: Matrix, cost: Vector) -> None:
        if self._venue.has_maker:
            whole = np.concatenate((self._shares, shares)), np.concatenate((self._cost, cost))
            self._shares, self._cost = (part.sum(axis=0, keepdims=True) for part in whole)
            log_quote = self._venue.log_quotes(self._listing, *whole)[2:]
        else:  # A fill has two rows, of which the second is the taker's.
            log_quote = self._venue.log_quotes(self._listing, shares, cost)[2::2]
            time, shares, cost = time[1::2], shares[1::2], cost[1::2]
        sets, used = shares.min(axis=1), self._used + len(time)
        if used > len(self._rows):
            self._rows = np.pad(self._rows[: self._used], ((0, 2 * used - self._used), (0, 0)))
        columns = time, cost - sets, np.exp(log_quote), shares - sets[:, None]
        self._rows[self._used : used], self._used = np.column_stack(columns), used
