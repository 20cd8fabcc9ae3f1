"""For an event that is a count: the mean and the tail probabilities that each forecast implies."""

from typing import Any

import numpy as np

from msrlab.analysis.accounts import valuations
from msrlab.analysis.explanation import Pools
from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.plan import Plan
from msrlab.simulation.world import World

# Without cuts to go by, tails start where about this much of the mean belief lies beyond.
DEFAULT_TAILS = (0.5, 0.1, 0.01)


def counts_summary(world: World, pools: Pools) -> dict[str, Any]:
    plan, values = world.plan, world.plan.outcomes.values
    if values is None:
        return {}
    cuts, each = _cuts(plan, values, pools.linear_pool), np.arange(len(values))

    def implied(chances: Vector | None, band_of: Indices = each) -> dict[str, Any] | None:
        return None if chances is None else _implied(chances, band_of, values, cuts)

    alone = [group for group in plan.groups if group.members == 1 and group.beliefs is not None]
    beliefs = valuations(world, np.array([group.first for group in alone])).beliefs
    counts: dict[str, Any] = {
        "at_least": cuts,
        "truth": implied(plan.truth),
        "agents": {g.name: implied(belief) for g, belief in zip(alone, beliefs, strict=True)},
        "economy": {name: implied(pool) for name, pool in pools._asdict().items()},
        "markets": {
            listing.name: implied(world.operator.quote(market), listing.band_of)
            for market, listing in enumerate(plan.listings)
        },
    }
    for listing in plan.listings:
        if not VENUES[listing.kind].quotes_every_band:
            counts["markets"][listing.name]["tails"] = [None] * len(cuts)
    return {"counts": counts}


def _implied(
    chances: Vector, band_of: Indices, values: Vector, cuts: list[float]
) -> dict[str, Any]:
    """Prices of bands say nothing of the mean, nor of a tail that starts inside a band."""
    tails = []
    for cut in cuts:
        beyond, short = np.unique(band_of[values >= cut]), band_of[values < cut]
        tails.append(None if np.isin(beyond, short).any() else chances[beyond].sum())
    mean = chances[band_of] @ values if len(chances) == len(values) else None
    return {"mean": mean, "tails": tails}


def _cuts(plan: Plan, values: Vector, belief: Vector | None) -> list[float]:
    scenario = plan.scenario
    tables: list[Any] = [*scenario.markets, *scenario.contracts, *scenario.meetings]
    in_use = next((table.bands for table in tables if isinstance(table.bands, list)), None)
    if given := scenario.event.tails or in_use:
        return sorted(set(given))
    order = np.argsort(values)
    chances = np.full(len(values), 1 / len(values)) if belief is None else belief[order]
    tails = np.cumsum(chances[::-1])[::-1][1:]
    return sorted({float(values[order][1:][np.abs(tails - t).argmin()]) for t in DEFAULT_TAILS})
