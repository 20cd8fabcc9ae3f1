"""A run in which the caller takes one trader's place, and what that trader gains."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msrlab.agents.view import Seat, View
from msrlab.analysis.accounts import standing
from msrlab.analysis.attack import accounting, after_tampering, attackers
from msrlab.analysis.costs import outside_costs
from msrlab.exchange.arrays import Vector
from msrlab.runs import Run, plan_run
from msrlab.runs.simulate import set_up, simulate
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.source import Source
from msrlab.simulation.honesty import as_played
from msrlab.simulation.world import World


def seated(source: Source, agent: str, member: int = 0) -> Plan:
    """The plan of one run, in which that member sends no orders of its own."""
    seat = {"seat": {"agent": agent, "member": member}, "study": None, "series": None}
    plan = build_plan(source.changed(seat))
    group = next(group for group in plan.groups if group.name == agent)
    if group.members == 1 < group.accounts_each:  # The caller has one account, with all the cash.
        return build_plan(plan.source.changed({f"agents.{agent}.accounts": 1}))
    return plan


class Sitting:
    def __init__(self, plan: Plan, seed: int) -> None:
        self._simulation = set_up(plan, seed)
        self.world = world = self._simulation.world
        assert self._simulation.player is not None
        self.player = self._simulation.player
        self.group = world.plan.groups[self.player.group]
        place = world.operator, world.traders, self.player.account, self.player.group
        random = np.random.default_rng(0)  # The caller has no use for one, and no seed shows in it.
        self.seats = {m: Seat(*place, m, random, {}, self.group.target) for m in self.group.markets}
        self._closes = world.exchange.markets.rows["closes"]
        self._sent: list[tuple[int, int, list[float]]] = []

    def visits(self) -> Iterator[list[int]]:
        """Pauses at each arrival with the markets that are still open, and then ends the run."""
        world, closes = self.world, self._closes.item
        for time in self._simulation.turns(self.player):
            if markets := [market for market in self.seats if time <= closes(market)]:
                world.time = time
                yield markets
        self._simulation.run()

    def view(self, market: int) -> View:
        return View(self.seats[market], self.world.time)

    def send(self, market: int, shares: list[float]) -> float:
        """Returns the fraction that was filled."""
        self._sent.append((self.player.visits, market, shares))
        return self.world.operator.submit(self.world.time, self.player.account, market, shares)

    def as_run(self) -> Run:
        """Its scenario holds the orders and the seed, so that it can be run again."""
        world, listings = self.world, self.world.plan.listings
        orders = [{"visit": v, "market": listings[m].name, "shares": s} for v, m, s in self._sent]
        plan = plan_run(world.plan.source, world.seed, {"seat.orders": orders})
        return Run.of(replace(world, plan=as_played(plan, world.seed)))


class Takings(NamedTuple):
    """What one member made of a whole run. A figure that is undefined is NaN."""

    gain: float  # As the report has it: by its own belief, and for an attacker the attack's.
    expected: float  # Money, stake and costs included, under the true law given every signal.
    payoff: Vector  # Of its trades and deals, by outcome.
    stake: float  # What the change in the fixing, or in the result, earns an attacker.


def takings(world: World, index: int, member: int) -> Takings:
    plan, group = world.plan, world.plan.groups[index]
    alone = replace(group, first=group.first + member * group.accounts_each, members=1)
    payoff = world.operator.payoffs(alone.account_numbers()).sum(axis=0)
    if not group.spec.attacks:
        expected = math.nan
        if world.posterior is not None:
            costs = outside_costs(world)[alone.accounts].sum()
            expected = float(after_tampering(world, world.posterior) @ payoff - costs)
        return Takings(float(standing(world).gain[alone.first]), expected, payoff, 0.0)
    baseline = simulate(plan, world.seed, without=attackers(plan), population=world.population)
    narrowed = replace(plan, groups=[alone if each is group else each for each in plan.groups])
    pair = [replace(each, plan=narrowed) for each in (world, baseline)]
    own, expected = accounting(pair[0], pair[1], index, by_own_belief=True), math.nan
    if world.posterior is not None:
        expected = accounting(pair[0], pair[1], index).gain
    return Takings(own.gain, expected, payoff, own.outside_payment)
