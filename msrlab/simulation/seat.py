"""A trader whose place is taken. All else in the run, its own arrivals too, stays as it was."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from msrlab.exchange.operator import Operator
from msrlab.scenario.plan import Plan
from msrlab.scenario.seat import Seat


class Player:
    """Sends the orders of `[seat]`. If it is `live`, it also asks the clock to wait for it."""

    def __init__(self, plan: Plan, seat: Seat, operator: Operator) -> None:
        self.group = [group.name for group in plan.groups].index(seat.agent)
        group, markets = plan.groups[self.group], [listing.name for listing in plan.listings]
        self.member, self.account = seat.member, group.first + seat.member * group.accounts_each
        self.visits, self.live, self.waiting = 0, False, False
        self.pay: Callable[[float], None] | None = None  # For a visit that the crowd would charge.
        self.buy: Callable[[float, int], bool] | None = None  # Signals, as its agent would.
        self._operator, self._orders = operator, defaultdict(list)
        for order in seat.orders:
            self._orders[order.visit].append((markets.index(order.market), np.array(order.shares)))

    def arrive(self, time: float) -> None:
        self.visits += 1
        self.waiting = self.live
        if self.pay is not None:
            self.pay(time)
        while self.buy is not None and self.buy(time, self.account):
            pass
        for market, shares in self._orders.get(self.visits, ()):
            self._operator.submit(time, self.account, market, shares)
