"""Traders who push a quote because they are paid for it elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, Protocol

import numpy as np

from msrlab.agents.strategies.traits import Traits
from msrlab.exchange.arrays import Vector
from msrlab.exchange.operator import Operator

# What is left to buy or to spend is rounding below this share of the liquidity or the budget.
CLOSE_ENOUGH = 1e-9


class Wanted(NamedTuple):
    order: Vector  # Shares by band, over all its accounts.
    most: Sequence[float] = ()  # By account: the largest part of it. Any size, if it is not listed.


class Aim(Protocol):
    def wanted(self, manipulator: "Manipulator", time: float) -> Wanted: ...


@dataclass
class Manipulator:
    """Trades towards its aim, filling its accounts one after another."""

    operator: Operator
    accounts: list[int]  # Linked accounts count as one, so they appear once.
    market: int
    band: int
    aim: Aim
    start: float = 0.0
    slice: float = math.inf
    budget: float = math.inf
    unwinds: bool = False
    _spent: float = 0.0

    @property
    def unspent(self) -> float:
        return max(0.0, self.budget - self._spent)

    def of_target(self, shares: float) -> Vector:
        order = np.zeros(len(self.operator.listings[self.market].bands))
        order[self.band] = shares
        return order

    def arrive(self, time: float) -> None:
        if self.market not in self.operator.fixings:
            if time >= self.start:
                self._push(time)
        elif self.unwinds:
            self._unwind(time)

    def _push(self, time: float) -> None:
        order, most = self.aim.wanted(self, time)
        amounts = order.tolist()
        size = max(amounts) - min(amounts)
        wanted = min(self.slice, size)
        least = CLOSE_ENOUGH * min(self.slice, self.operator.listings[self.market].liquidity)
        for account, largest in zip_longest(self.accounts, most):
            if wanted <= least or self._spent >= self.budget * (1 - CLOSE_ENOUGH):
                return
            part = wanted if largest is None else min(wanted, largest)
            wanted -= part * self._submit(time, account, order / size * part)

    def _unwind(self, time: float) -> None:
        allowed = self.slice
        for account in self.accounts:
            selling = min(allowed, self.operator.shares(account, self.market)[self.band])
            if selling > 0:
                allowed -= selling * self._submit(time, account, self.of_target(-selling))

    def _submit(self, time: float, account: int, order: Vector) -> float:
        spent = self.operator.exchange.ledger.spent
        before = spent.item(account, self.market)
        filled = self.operator.submit(time, account, self.market, order, self.unspent)
        self._spent += spent.item(account, self.market) - before
        return filled


TRAITS = Traits(attacks=True, sets_own_aim=True)
