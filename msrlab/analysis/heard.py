"""The news that has reached one account, and nothing that has not."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from msrlab.agents.signals import WHOLE_GROUP, log_chance
from msrlab.scenario.news import SignalPlan
from msrlab.simulation.world import World


def heard(world: World, group: int, account: int) -> list[tuple[float, str]]:
    """Each time, and what came then."""
    journal, plan = world.operator.journal, world.plan
    found = list(_signals(world, group, account))
    for row in _rows(world, "shocks", group):
        found.append((row["time"], f"{row['shock']}: your exposure changes"))
    for row in _rows(world, "rule_changes", group):
        found.append((row["time"], f"{row['rule']} becomes {row['value']:g}"))
    for row in journal.rows("resolutions"):
        found.append((row["time"], f"{row['question']} resolves: {row['answer']}"))
    for row in journal.rows("fixings"):
        if row["band"] == 0:
            found.append((row["time"], f"{plan.listings[row['market']].name} has fixed"))
    return sorted(found, key=lambda each: each[0])


def _rows(world: World, table: str, group: int) -> list[dict[str, Any]]:
    return [row for row in world.operator.journal.rows(table) if row["group"] == group]


def _signals(world: World, group: int, account: int) -> Iterator[tuple[float, str]]:
    journal = world.operator.journal
    for bought in journal.rows("purchases"):
        if bought["account"] == account:
            yield bought["time"], "{signal}, bought for {cost:g}: {value}".format_map(bought)
    signals = {each.signal.name: each for each in world.plan.signals if not each.signal.cost}
    told: set[tuple[float, str]] = set()
    if "beliefs" in journal:
        table = journal["beliefs"]
        shared = (table["account"] == WHOLE_GROUP) & (table["group"] == group)
        for row in np.flatnonzero(shared | (table["account"] == account)):
            time, name = float(table["time"][row]), table["about"][row]
            if name in signals and signals[name].signal.private:
                yield time, f"{name}, to you alone: {_value(signals[name], table['change'][row])}"
            told.add((time, name))
    for said in journal.rows("signals"):
        time, name = said["time"], said["signal"]
        free = name in signals and not signals[name].signal.private
        # What is open to all reaches a person even in the place of an agent without a belief.
        if free and (signals[name].signal.to is None or (time, name) in told):
            yield time, f"{name}: {said['value']}"


def _value(plan: SignalPlan, change: Any) -> str:
    """The tape keeps what a private signal did to the belief, and the value follows from that."""
    fits = np.isclose(log_chance(plan.law).T, change).all(axis=1)
    return " or ".join(value for value, fit in zip(plan.signal.values, fits, strict=True) if fit)
