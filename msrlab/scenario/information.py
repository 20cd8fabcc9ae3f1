"""What suspicion and signals that cost money ask of a scenario."""

import math
from collections.abc import Sequence

from msrlab.agents.inference.suspicion import MOST_SHARED_VALUES
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.groups import Group
from msrlab.scenario.news import SignalPlan
from msrlab.scenario.problems import KeyProblem


def check_information(
    listings: Sequence[Listing], groups: Sequence[Group], signals: Sequence[SignalPlan]
) -> None:
    for plan in signals:
        if plan.signal.cost:
            _check_buyers(plan, listings, [groups[index] for index in plan.groups])
    for group in groups:
        if group.spec.suspects:
            _check_suspicion(f"agents.{group.name}.suspicion", groups, signals)
            break


def has_one_hearer(plan: SignalPlan, groups: Sequence[Group]) -> bool:
    """Whether no two accounts can hear the same draw."""
    accounts = sum(groups[index].members * groups[index].accounts_each for index in plan.groups)
    return plan.signal.private or accounts <= 1


def _check_buyers(plan: SignalPlan, listings: Sequence[Listing], buyers: Sequence[Group]) -> None:
    key = f"signals.{plan.signal.name}"
    if plan.joint:
        raise KeyProblem(f"{key}.cost: a signal in a joint law is free: give it a `likelihood`")
    for listing in listings:
        if not VENUES[listing.kind].has_maker:
            raise KeyProblem(
                f"{key}.cost: nobody can tell what a signal would earn in the order book "
                f"{listing.name!r}: give that market a maker, or remove `cost`"
            )
    for group in buyers if plan.signal.to else ():
        if not group.spec.traits.optimises and group.spec.dishonest == 1:
            raise KeyProblem(
                f"{key}.to: {group.name!r} is no utility trader, so it cannot say what a signal "
                "is worth: leave it out, or send it one with no `cost`"
            )


def _check_suspicion(key: str, groups: Sequence[Group], signals: Sequence[SignalPlan]) -> None:
    if all(group.target is None for group in groups):
        raise KeyProblem(
            f"{key}: no agent has a `target` to suspect a push of: add an attacker, with "
            "`dishonest = 0` if it never attacks"
        )
    bits = 0.0
    for plan in signals:
        if plan.joint or not (plan.public or has_one_hearer(plan, groups)):
            draws = math.inf if plan.signal.rate else len(plan.signal.times or [])
            bits += draws * math.log2(len(plan.signal.values))
        if bits > math.log2(MOST_SHARED_VALUES):
            raise KeyProblem(
                f"{key}: with signals.{plan.signal.name}, the draws that some accounts share can "
                f"come out in over {MOST_SHARED_VALUES:,} ways: give it fewer `times` and no "
                "`rate`, or make it `private`"
            )
