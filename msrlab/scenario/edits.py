"""Whole values for `--set` keys, made from the one number that a person wants to change."""

from itertools import count
from typing import Any

import numpy as np

from msrlab.scenario.draws import Around
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan


def belief_with(group: Group, outcome: int, probability: float) -> Any:
    """The group's belief with this probability. The other outcomes keep their proportions."""
    assert group.beliefs is not None
    others = np.delete(group.beliefs[0], outcome)
    scaled = np.insert(others * (1 - probability) / others.sum(), outcome, probability)
    chances = [float(f"{chance:.12g}") for chance in scaled]
    if isinstance(drawn := group.spec.belief, Around):
        return {"around": chances, "concentration": drawn.concentration}
    return chances


def exposure_with(group: Group, outcome: int, amount: float) -> list[float]:
    exposure: list[float] = group.exposure.tolist()
    exposure[outcome] = amount
    return exposure


def an_attacker(plan: Plan, market: int, band: int) -> dict[str, Any]:
    """A manipulator who pushes this band up in the last quarter of the time until the fixing."""
    listing, taken = plan.listings[market], {group.name for group in plan.groups}
    names = ("attacker" if n == 1 else f"attacker {n}" for n in count(1))
    return {
        "name": next(name for name in names if name not in taken),
        "strategy": "manipulator",
        "markets": [listing.name],
        "target": listing.bands[band],
        "push_to": 0.99,
        "stake": 4 * (listing.liquidity or 100),
        "start": 0.75 * listing.fixes,
        "rate": 100 / (listing.fixes or plan.duration),
    }


def some_surveillance(plan: Plan) -> dict[str, float]:
    return {"window": plan.duration / 4, "move": 0.1, "fine": 100}
