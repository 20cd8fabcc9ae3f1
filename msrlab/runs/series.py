"""A series of markets: each round's winnings are the next one's cash."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from msrlab.agents.streams import key
from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Vector
from msrlab.runs.simulate import simulate
from msrlab.scenario.plan import runnable
from msrlab.simulation.world import World

PENNILESS = 1e-100  # Less cash is none, so that its square cannot underflow.


def cash_after(world: World) -> Vector:
    """Each account's cash once it is paid and has borne its exposure. Debts are written off."""
    result, everybody = world.operator.journal.rows("result")[0], np.arange(world.plan.accounts)
    cash = (
        world.population.accounts["cash"] + world.operator.payoffs(everybody)[:, result["outcome"]]
    )
    cash += world.operator.exposures(everybody)[:, result["happened"]]
    return np.where(cash < PENNILESS, 0.0, cash)


def rounds(first: World, count: int) -> Iterator[World]:
    """The same people meet in each round. Arrivals, news and the outcome are drawn afresh."""
    world, plan = first, runnable(first.plan)
    yield first
    for number in range(2, count + 1):
        accounts = world.population.accounts.copy()
        accounts["cash"] = cash_after(world)
        population = world.population._replace(accounts=accounts)
        world = simulate(plan, key(first.seed, "series", str(number)), population=population)
        yield world


def series_summary(first: World, count: int) -> dict[str, Any]:
    plan, group_of = first.plan, first.population.accounts["group"]
    cash = [np.bincount(group_of, first.population.accounts["cash"])]
    outcomes, fixings = [], []
    for world in rounds(first, count):
        cash.append(np.bincount(group_of, cash_after(world)))
        outcomes.append(plan.outcomes.names[world.operator.journal.rows("result")[0]["outcome"]])
        fixings.append(world.operator.fixings)
    return strict(
        {
            "rounds": count,
            "outcome": outcomes,
            "fixing": {m.name: [each[i] for each in fixings] for i, m in enumerate(plan.listings)},
            "cash": {
                group.name: own
                for group, own in zip(plan.groups, np.transpose(cash), strict=True)
                if np.isfinite(own[0])
            },
        }
    )
