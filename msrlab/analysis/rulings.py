"""What rules of the user's own did, as the tape has it."""

from typing import Any

from msrlab.scenario.own_rules import HALT
from msrlab.simulation.world import World


def own_halts(world: World, market: int) -> list[dict[str, Any]]:
    rows = world.operator.journal.rows("rulings")
    return [row for row in rows if row["term"] == HALT and row["market"] == market]


def own_changes(world: World) -> list[tuple[float, str, str, float]]:
    """The time, rule, term and value of each, once however many agents it reached."""
    rows = (row for row in world.operator.journal.rows("rulings") if row["term"] != HALT)
    return list(dict.fromkeys((r["time"], r["rule"], r["term"], r["value"]) for r in rows))


def rulings_summary(world: World) -> dict[str, dict[str, int]]:
    counts = {own.rule: {"changes": 0, "halts": 0} for own in world.plan.scenario.rules.own}
    for _, rule, _, _ in own_changes(world):
        counts[rule]["changes"] += 1
    for row in world.operator.journal.rows("rulings"):
        counts[row["rule"]]["halts"] += row["term"] == HALT
    return counts
