"""The trades of many two-outcome markets, real or simulated."""

from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector


class Paths(NamedTuple):
    """One row for each trade, market after market. Markets count from 0, and none is empty."""

    market: Indices
    trader: Indices
    time: Vector
    log_odds: Vector
    """Of the first outcome's quote after the trade."""
    belief: Vector
    """The trader's own, in log odds; nan where it is not known."""

    @property
    def markets(self) -> int:
        return int(self.market[-1]) + 1 if len(self.market) else 0

    @property
    def edges(self) -> Indices:
        """The row at which each market starts, and then the number of rows."""
        return np.searchsorted(self.market, np.arange(self.markets + 1))

    def of(self, chosen: Flags) -> "Paths":
        """The markets that are `chosen`, numbered anew."""
        rows, numbers = chosen[self.market], np.cumsum(chosen) - 1
        others: list[Any] = [column[rows] for column in self[1:]]
        return Paths(numbers[self.market[rows]], *others)

    def seats(self) -> Indices:
        """For each trade, a number that its trader has in that market alone."""
        return self.market * (int(self.trader.max()) + 1) + self.trader

    def share_of_life(self) -> Vector:
        """When each trade came, from 0 at its market's first trade to 1 at its last."""
        edges = self.edges
        first, last = self.time[edges[:-1]][self.market], self.time[edges[1:] - 1][self.market]
        return np.asarray((self.time - first) / np.where(last > first, last - first, 1.0))
