"""Traders who push a quote because they are paid for it elsewhere."""

import math
from dataclasses import dataclass

import numpy as np

from msrlab.exchange.operator import Operator

# Closer to its price than this many shares for each unit of liquidity, it has arrived.
CLOSE_ENOUGH = 1e-9


@dataclass
class Manipulator:
    """Buys one band up to a price, filling its accounts one after another."""

    operator: Operator
    accounts: list[int]  # Linked accounts count as one, so they appear once.
    market: int
    band: int
    push_to: float
    start: float = 0.0
    slice: float = math.inf
    budget: float = math.inf
    unwinds: bool = False

    def arrive(self, time: float) -> None:
        if self.market not in self.operator.fixings:
            if time >= self.start:
                self._push(time)
        elif self.unwinds:
            self._unwind(time)

    def _push(self, time: float) -> None:
        wanted = min(
            self.slice, self.operator.shares_to_reach(self.market, self.band, self.push_to)
        )
        least = CLOSE_ENOUGH * min(self.slice, self.operator.listings[self.market].liquidity)
        for account in self.accounts:
            if wanted <= least:
                return
            wanted -= self._buy(time, account, wanted)

    def _unwind(self, time: float) -> None:
        allowed = self.slice
        for account in self.accounts:
            selling = min(allowed, self.operator.shares(account, self.market)[self.band])
            if selling > 0:
                allowed += self._buy(time, account, -selling)

    def _buy(self, time: float, account: int, shares: float) -> float:
        order = np.zeros(len(self.operator.listings[self.market].bands))
        order[self.band] = shares
        left = self.budget
        if left < math.inf:
            left = max(0.0, left - self.operator.exchange.ledger.spent[self.accounts].sum())
        return shares * self.operator.submit(time, account, self.market, order, float(left))
