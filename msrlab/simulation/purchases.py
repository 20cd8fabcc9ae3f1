"""Signals that cost money. Each draw stays on offer to its recipients until they buy it."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from msrlab.agents.crowd.arrivals import Queue
from msrlab.agents.crowd.server import Crowd
from msrlab.agents.inference.reader import TapeReader
from msrlab.agents.inference.secrets import Joint
from msrlab.agents.information import Rehearsal
from msrlab.agents.signals import log_chance, tell_members
from msrlab.agents.strategies.bayesian import Inbox
from msrlab.exchange.arrays import Indices, Matrix
from msrlab.scenario.news import SignalPlan
from msrlab.simulation.visits import PayingCrowd
from msrlab.simulation.world import World

LOOK_AHEAD = 256  # Arrivals searched at once for the next one that may buy.
ROUNDING = 1e-12  # A worth that passes the cost by a smaller share of it is a tie.


class Offer(NamedTuple):
    plan: SignalPlan
    draw: Joint | None  # Where several accounts can buy the same one.
    values: Indices  # By member.


class Vendor:
    def __init__(self, world: World, reader: TapeReader | None, inboxes: dict[int, Inbox]) -> None:
        self._world, self._reader, self._inboxes = world, reader, inboxes
        self._offers: dict[int, list[Offer]] = defaultdict(list)  # By group.
        self._bought: dict[int, set[int]] = defaultdict(set)  # By account: places in that list.
        self.on_offer = np.zeros(world.plan.accounts, np.int64)  # By account: how many.

    def offer(self, index: int, offer: Offer) -> None:
        group = self._world.plan.groups[index]
        if group.spec.traits.optimises:  # Others have no best trade by which to value it.
            self._offers[index].append(offer)
            self.on_offer[group.accounts] += 1

    def sell(self, crowd: Crowd, time: float, account: int, draw: int = 0) -> bool:
        """It buys the signal whose worth most exceeds its cost. Returns whether there was one."""
        if not self.on_offer[account]:
            return False
        index = int(self._world.population.accounts["group"][account])
        rehearsal, worths = Rehearsal(crowd, time, account, draw), dict[bytes, float]()
        best, chosen = 0.0, None
        for place, offer in enumerate(self._offers[index]):
            if place not in self._bought[account]:
                chances = self._chances(account, index, offer)
                if (alike := chances.tobytes()) not in worths:
                    worths[alike] = rehearsal.worth(chances)
                surplus = worths[alike] - offer.plan.signal.cost * (1 + ROUNDING)
                if surplus > best:
                    best, chosen = surplus, (place, worths[alike])
        if chosen is not None:
            self._deliver(time, account, index, *chosen)
        return chosen is not None

    def _chances(self, account: int, index: int, offer: Offer) -> Matrix:
        """A Bayesian may have read a shared draw already, off another buyer's trade."""
        if self._reader is None or offer.draw is None or index not in self._inboxes:
            return offer.plan.law
        return self._reader.chances(account, index, self._inboxes[index].heard(account), offer.draw)

    def _deliver(self, time: float, account: int, index: int, place: int, worth: float) -> None:
        world, (plan, shared, values) = self._world, self._offers[index][place]
        signal, journal = plan.signal, world.operator.journal
        value = int(values[account - world.plan.groups[index].first])
        self._bought[account].add(place)
        self.on_offer[account] -= 1
        if self._reader is not None:
            self._reader.catch_up()
            draw = shared or Joint(plan.law)
            self._reader.expect_bought(account, index, draw, alone=shared is None)
            if index in self._inboxes:
                self._inboxes[index].bought.setdefault(account, {})[draw] = {0: value}
        journal.append(
            "purchases",
            time=time,
            account=account,
            signal=signal.name,
            value=signal.values[value],
            worth=worth,
            cost=signal.cost,
        )
        change = log_chance(plan.law.T[[value]])
        tell_members(
            world.traders, journal, time, index, np.array([account]), change, about=signal.name
        )


class BuyingCrowd(PayingCrowd):
    """Cuts each burst before a member that may buy, so that arrivals are as they would be free."""

    def __init__(self, world: World, vendor: Vendor, *parts: Any) -> None:
        super().__init__(world, *parts)
        compiled = np.array([group.spec.traits.compiled for group in world.plan.groups])
        self._vendor, self._compiled = vendor, compiled[world.population.accounts["group"]]

    def _burst(self, queue: Queue, until: float) -> float:
        start, end = queue.span.tolist()
        if start == end or queue.time[start] >= until:
            return super()._burst(queue, until)
        accounts = queue.account[start : min(end, start + LOOK_AHEAD)]
        members = np.maximum(accounts, 0)  # A meeting has a negative number.
        offered = (accounts >= 0) & self._compiled[members] & (self._vendor.on_offer[members] > 0)
        visit = float(queue.time[start]), int(accounts[0]), int(queue.draw[start])
        while offered[0] and self._vendor.sell(self, *visit):
            pass
        queue.span[1] = stop = start + 1 + int(np.append(offered[1:], True).argmax())
        following = super()._burst(queue, until)
        queue.span[1] = end
        return float(queue.time[stop]) if math.isnan(following) and stop < end else following
