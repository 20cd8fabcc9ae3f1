"""Whole values for `--set` keys, made from the one number that a person wants to change."""

from itertools import count
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Flags
from msrlab.scenario.draws import Around
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan


def belief_with(group: Group, outcomes: int | Flags, probability: float) -> Any:
    """The group's belief with this probability of `outcomes`. All else keeps its proportions."""
    assert group.beliefs is not None
    belief = group.beliefs[0] + 1e-300
    scaled = belief * ((1 - probability) / np.delete(belief, outcomes).sum())
    scaled[outcomes] = probability * (belief[outcomes] / belief[outcomes].sum())
    chances = [float(f"{chance:.12g}") for chance in scaled]
    if isinstance(drawn := group.spec.belief, Around):
        return {"around": chances, "concentration": drawn.concentration}
    return chances


def exposure_with(group: Group, outcomes: int | Flags, amount: float) -> list[float]:
    """Its exposure, with this mean over `outcomes`."""
    exposure = group.exposure.copy()
    exposure[outcomes] = exposure[outcomes] - exposure[outcomes].mean() + amount
    return list(exposure.tolist())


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
