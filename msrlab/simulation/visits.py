"""Arrivals that cost money. Each goes on the tape, since it may leave no trade there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from msrlab.agents.crowd.arrivals import Queue
from msrlab.exchange.arrays import Indices, Vector
from msrlab.scenario.groups import Group
from msrlab.simulation.pausing import PausableCrowd
from msrlab.simulation.population import number
from msrlab.simulation.world import World


class Script(Protocol):
    def arrive(self, time: float) -> None: ...


def visit_costs(world: World, group: Group) -> Vector:
    """By member."""
    return np.broadcast_to(number(group, "visit_cost", world.population.seed), group.members)


def charge_visit(world: World, time: float, group: Group, member: int, costs: Vector) -> None:
    if cost := float(costs[member]):
        account = group.first + member * group.accounts_each
        world.operator.journal.append("visits", time=float(time), account=account, cost=cost)


@dataclass
class Paying:
    script: Script
    charge: Callable[[float], None]

    def arrive(self, time: float) -> None:
        self.charge(time)
        self.script.arrive(time)


def paying(world: World, group: Group, scripts: Sequence[Script]) -> list[Script]:
    costs = visit_costs(world, group)
    return [
        Paying(script, partial(charge_visit, world, group=group, member=member, costs=costs))
        for member, script in enumerate(scripts)
    ]


class PayingCrowd(PausableCrowd):
    """Charges the arrivals that each burst has served, so that the kernels need not know."""

    def __init__(self, world: World, *parts: Any) -> None:
        super().__init__(*parts)
        self._costs = np.zeros(world.plan.accounts)
        for group in world.plan.groups:
            if group.spec.traits.compiled:  # The others pay as their processes bring them.
                self._costs[group.accounts] = visit_costs(world, group)

    def _burst(self, queue: Queue, until: float) -> float:
        start = int(queue.span[0])
        following = super()._burst(queue, until)
        served = slice(start, int(queue.span[0]))
        accounts: Indices = queue.account[served]
        paying = (accounts >= 0) & (self._costs[np.maximum(accounts, 0)] > 0)
        if len(accounts := accounts[paying]):
            times, costs = queue.time[served][paying], self._costs[accounts]
            self.operator.journal.append("visits", time=times, account=accounts, cost=costs)
        return following
