"""Traders who push a quote because they are paid for it elsewhere."""

import math
from dataclasses import dataclass

import numpy as np

from msrlab.exchange.operator import Operator

# What is left to buy or to spend is rounding below this share of the liquidity or the budget.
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
    _spent: float = 0.0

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
            if wanted <= least or self._spent >= self.budget * (1 - CLOSE_ENOUGH):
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
        spent, left = self.operator.exchange.ledger.spent, max(0.0, self.budget - self._spent)
        before = spent.item(account, self.market)
        filled = self.operator.submit(time, account, self.market, order, left)
        self._spent += spent.item(account, self.market) - before
        return shares * filled
