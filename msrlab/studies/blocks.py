"""How many replications share their people, so that welfare can be averaged for each person."""

import math
from enum import IntEnum

from msrlab.scenario.draws import Around, Drawn
from msrlab.scenario.plan import Plan

LARGEST_BLOCK = 100
ENOUGH_BLOCKS = 20


class Risk(IntEnum):
    """What, besides the outcome, can differ between two runs with the same people."""

    NONE = 0
    FLOW = 1  # Who comes when, and what they do by chance.
    NEWS = 2  # Signals that can still be traded on, and shocks.


def block_size(replications: int, risk: Risk, people_differ: bool) -> int:
    """Larger blocks leave less bias, but where people are drawn they leave fewer draws."""
    if risk is Risk.NONE:
        return 1
    if risk is Risk.NEWS:
        size = min(replications, max(2, round(math.sqrt(replications))))
    else:
        size = 1 if replications < 8 else 2 if replications < 2000 else 4
    if not people_differ:
        size = max(size, replications // ENOUGH_BLOCKS)
    return min(size, LARGEST_BLOCK)


def last_trade(plan: Plan) -> float:
    """No holding can change after this time, so later news decides nobody's payoff."""
    specs = [group.spec for group in plan.groups]
    if plan.bilateral.sources or any(spec.traits.tampers for spec in specs):
        return plan.duration
    comes = (
        spec.leaves if spec.times is None or spec.unwinds else max(spec.times, default=0.0)
        for spec in specs
    )
    return min(max(comes, default=0.0), max((m.closes for m in plan.listings), default=0.0))


def risk_in(plan: Plan, until: float) -> Risk:
    """Signals after `until` do not count."""
    scenario = plan.scenario
    if any(shock.rate for shock in scenario.shocks) or any(
        signal.rate or (signal.value is None and min(signal.times or [math.inf]) <= until)
        for signal in scenario.signals
    ):
        return Risk.NEWS
    by_chance = (
        plan.bilateral.meetings,
        scenario.rules.fixing == "random",
        scenario.rules.surveillance is not None,
        any(
            group.spec.traits.random
            or (group.spec.times is None and group.log is None and group.markets)
            for group in plan.groups
        ),
    )
    return Risk.FLOW if any(by_chance) else Risk.NONE


def draws_people(plan: Plan) -> bool:
    rules = plan.scenario.rules
    return (rules.aggregate_accounts and 0 < rules.link_chance < 1) or any(
        isinstance(value, Around | Drawn) for group in plan.groups for _, value in group.spec
    )
