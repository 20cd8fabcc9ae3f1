"""What the rules caught: orders cut, accounts flagged, results tampered with."""

from collections import Counter
from typing import Any

from msrlab.exchange.rules.room import RULE_BITS
from msrlab.scenario.agents import Attacker, Bluffer
from msrlab.scenario.groups import Group
from msrlab.simulation.world import World


def orders_cut(world: World) -> list[dict[str, int]]:
    """For each group, how many orders each rule held back, in part or whole, over the run."""
    counts: list[Counter[str]] = [Counter() for _ in world.plan.groups]
    for row in world.operator.journal.rows("orders"):
        counts[row["group"]].update(
            {r: row["count"] for r, bit in RULE_BITS.items() if row["cut"] & bit}
        )
    return [{rule: count[rule] for rule in RULE_BITS if count[rule]} for count in counts]


def is_dishonest(group: Group) -> bool:
    spec = group.spec
    return isinstance(spec, Attacker) or (isinstance(spec, Bluffer) and spec.tactic != "honest")


def conduct(world: World) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if world.plan.scenario.rules.surveillance is not None:
        found["surveillance"] = surveillance(world)
    if "tampering" in world.operator.journal:
        found["tampering"] = _tampering(world)
    return found


def surveillance(world: World) -> dict[str, Any]:
    """The exchange cannot tell a false alarm from a catch, but the laboratory can."""
    flags = world.operator.journal.rows("flags")
    accounts = sorted({flag["account"] for flag in flags})
    groups = [world.plan.groups[index] for index in world.population.accounts["group"][accounts]]
    caught = sum(is_dishonest(group) for group in groups)
    return {
        "flagged": dict(Counter(group.name for group in groups)),
        "caught": caught,
        "false_alarms": len(groups) - caught,
        "fines": sum(flag["fine"] for flag in flags),
    }


def _tampering(world: World) -> dict[str, Any]:
    journal, plan = world.operator.journal, world.plan
    return {
        "happened": plan.outcomes.names[journal.rows("result")[0]["happened"]],
        "decisions": [
            {"agent": plan.groups[row["group"]].name}
            | {key: row[key] for key in ("worth", "cost", "tried", "worked")}
            for row in journal.rows("tampering")
        ],
    }
