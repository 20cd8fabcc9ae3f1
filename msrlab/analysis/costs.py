"""What agents have paid outside the exchange. It counts in a gain, and is no part of a payoff."""

from typing import Any

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.simulation.world import World

PAID_FOR = ("visits", "purchases")  # The journal's tables with an `account` and its `cost`.
NOTHING = np.zeros(0)


def outside_costs(world: World) -> Vector:
    """By account, an owner's on its first. Empty if nobody has paid anything."""
    journal, accounts = world.operator.journal, world.plan.accounts
    tables = [journal[name] for name in PAID_FOR if name in journal]
    paid = [np.bincount(table["account"], table["cost"], accounts) for table in tables]
    return np.asarray(np.sum(paid, axis=0)) if paid else NOTHING


def costs_summary(world: World) -> dict[str, Any]:
    """For each agent that has paid: how many visits and purchases, and what they cost."""
    journal, groups = world.operator.journal, world.plan.groups
    found: dict[str, Any] = {}
    for name in PAID_FOR:
        if name in journal:
            payers = world.population.accounts["group"][journal[name]["account"]]
            counts, costs = np.bincount(payers), np.bincount(payers, journal[name]["cost"])
            for index in np.flatnonzero(counts):
                paid = {"count": counts[index], "cost": costs[index]}
                found.setdefault(groups[index].name, {})[name] = paid
    return {"outside_costs": found} if found else {}
