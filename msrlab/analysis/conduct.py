"""What happened beside the trades: news, orders cut, accounts flagged, results tampered with."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msrlab.analysis.rulings import rulings_summary
from msrlab.exchange.rules.registry import RULE_BITS
from msrlab.exchange.tape.journal import Journal
from msrlab.scenario.groups import Group
from msrlab.scenario.news import Signal
from msrlab.simulation.world import World


def orders_cut(world: World) -> list[dict[str, int] | None]:
    """For each group, how many orders each rule held back, in part or whole, over the run.

    They are counted at the end, and unknown before then.
    """
    if world.time < world.plan.duration:
        return [None] * len(world.plan.groups)
    counts: list[Counter[str]] = [Counter() for _ in world.plan.groups]
    for row in world.operator.journal.rows("orders"):
        counts[row["group"]].update(
            {r: row["count"] for r, bit in RULE_BITS.items() if row["cut"] & bit}
        )
    return [{rule: count[rule] for rule in RULE_BITS if count[rule]} for count in counts]


def is_dishonest(group: Group) -> bool:
    return group.spec.cheats


def conduct(world: World) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if drawn := {
        group.name: {"chance": group.entry.dishonest, "attacked": is_dishonest(group)}
        for group in world.plan.groups
        if group.entry.dishonest < 1
    }:
        found["dishonest"] = drawn
    if world.plan.signals or world.plan.shocks:
        found["news"] = _news(world)
    if world.plan.scenario.rules.surveillance is not None:
        found["surveillance"] = surveillance(world)
    if world.plan.scenario.rules.own:
        found["own_rules"] = rulings_summary(world)
    if "tampering" in world.operator.journal:
        found["tampering"] = _tampering(world)
    return found


def _news(world: World) -> dict[str, Any]:
    """How often each signal and shock came, and how often a shared signal said each value."""
    plan, journal = world.plan, world.operator.journal
    said, shocked = Counter(_pairs(journal, "signals", "value")), Counter[str]()
    first_group = {each.shock.name: each.groups[:1].tolist() for each in plan.shocks}
    for name, group in _pairs(journal, "shocks", "group"):
        shocked[name] += group in first_group[name]
    signals = {
        signal.name: {
            "times": sum(said[signal.name, value] for value in ("", *signal.values)),
            "said": None if signal.private else {v: said[signal.name, v] for v in signal.values},
        }
        | (_sales(journal, signal) if signal.cost else {})
        for signal in plan.scenario.signals
    }
    return {"signals": signals, "shocks": {name: {"times": shocked[name]} for name in first_group}}


def _sales(journal: Journal, signal: Signal) -> dict[str, Any]:
    """Only its buyers hear it, so `said` counts what they heard."""
    heard = Counter[str]()
    if "purchases" in journal:
        table = journal["purchases"]
        heard.update(table["value"][table["signal"] == signal.name])
    return {"cost": signal.cost, "said": {value: heard[value] for value in signal.values}}


def _pairs(journal: Journal, table: str, column: str) -> Iterable[tuple[str, Any]]:
    """Each row's name, and its entry in `column`."""
    if table not in journal:
        return []
    rows = journal[table]
    return zip(rows[table.removesuffix("s")].tolist(), rows[column].tolist(), strict=True)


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
