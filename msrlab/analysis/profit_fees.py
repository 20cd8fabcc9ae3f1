"""What the exchange takes of profits, which depends on the outcome."""

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.settlement import profit_fees_due
from msrlab.simulation.world import World


def profit_fees(world: World) -> Vector:
    """By outcome."""
    total = np.zeros(len(world.plan.outcomes))
    if world.exchange.rulebook.terms["profit_fee"].any():
        for market, listing in enumerate(world.plan.listings):
            bands = range(len(listing.bands))
            due = [profit_fees_due(world.operator, market, band).sum() for band in bands]
            total += np.array([*due, 0.0])[listing.band_of]  # Nothing where it is called off.
    return total


def profit_fees_taken(world: World) -> float:
    """Nothing until the result."""
    result = world.operator.journal.latest("result")
    return float(profit_fees(world)[result["outcome"]]) if result else 0.0


def profit_fees_summary(world: World) -> dict[str, Vector]:
    return (
        {"profit_fees": profit_fees(world)}
        if "profit_fee" in world.plan.scenario.rules.ever_on()
        else {}
    )
