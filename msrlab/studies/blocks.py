"""How many replications share their people, so that welfare can be averaged for each person."""

import math
from enum import IntEnum

from msrlab.scenario.draws import Around, Drawn, mean_of
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import quantile

LARGEST_BLOCK = 100
ENOUGH_BLOCKS = 20
FEW_VISITS = 7  # With so many expected, one in a thousand never comes.


class Risk(IntEnum):
    """What, besides the outcome, can differ between two runs with the same people."""

    NONE = 0
    FLOW = 1  # Who comes when, and what they do by chance.
    LARGE = 2  # Signals that can be traded on, shocks, errors, and a hedger's few chances.


def block_size(replications: int, risk: Risk, people_differ: bool) -> int:
    """Larger blocks leave less bias, but where people are drawn they leave fewer draws."""
    if risk is Risk.NONE:
        return 1
    if risk is Risk.LARGE:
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
        return Risk.LARGE
    if any(group.spec.shared_error or group.spec.whim for group in plan.groups):
        return Risk.LARGE  # They move a trader's payoff by about as much as its risk tolerance.
    if plan.outcome is None and any((q.resolves or 0.0) < until for q in plan.resolution.early):
        return Risk.LARGE
    if any(0 < group.spec.dishonest < 1 for group in plan.groups):
        return Risk.LARGE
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
    if not any(by_chance):
        return Risk.NONE
    large = (_may_go_unhedged(plan, group) or _risks_a_bill(plan, group) for group in plan.groups)
    return Risk.LARGE if any(large) else Risk.FLOW


def _risks_a_bill(plan: Plan, group: Group) -> bool:
    """The cost of its visits varies by a good part of its risk tolerance."""
    spec = group.spec
    if not spec.visit_cost or spec.times is not None:
        return False
    visits = mean_of(spec.rate) * max(min(plan.duration, spec.leaves) - spec.enters, 0.0)
    return mean_of(spec.visit_cost) * math.sqrt(visits) > mean_of(spec.risk_tolerance) / 4


def _may_go_unhedged(plan: Plan, group: Group) -> bool:
    """It may come at a bad moment, or not at all."""
    spec = group.spec
    if spec.attacks or not (group.swing or plan.shocks):
        return False
    if spec.times is not None:
        return len(spec.times) < FEW_VISITS
    closes = max((plan.listings[market].closes for market in group.markets), default=0.0)
    rate = quantile(spec.rate, 0.05) if isinstance(spec.rate, Drawn) else spec.rate
    return rate * (min(closes, spec.leaves) - spec.enters) < FEW_VISITS


def draws_people(plan: Plan) -> bool:
    rules = plan.scenario.rules
    if any(group.spec.private_view for group in plan.groups):
        return True
    return (rules.aggregate_accounts and 0 < rules.link_chance < 1) or any(
        isinstance(value, Around | Drawn) for group in plan.groups for _, value in group.spec
    )
