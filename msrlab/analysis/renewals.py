"""The summary of a `[renewals]` table: the wait for evidence, and the very long run."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts import kakutani
from msrlab.exchange.forecasts.renewals import (
    Renewal,
    Wait,
    mean_wait,
    simulate_waits,
    wait_law,
)
from msrlab.scenario.renewals import Renewals

MOST_RENEWALS = 100_000
MOST_DRAWS = 100_000_000
TOTALS_AFTER = (1, 10, 100, 1_000, 10_000)
QUANTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
# A figure for the endless run is given only if at most this much probability is unaccounted for.
UNACCOUNTED = 1e-9


def summarise_renewals(table: Renewals, seed: int) -> dict[str, Any]:
    family = _family(table)
    # Forecasts that change may never cross, so they are followed only to the horizon.
    unchanging = table.rarity is None and table.fading == 0
    wait = wait_law(
        _renewals(family, MOST_RENEWALS if unchanging else table.horizon), table.threshold
    )
    summary = table.model_dump(include={"names", "threshold", "horizon", "period", "discount"})
    summary["wait"] = _wait(table, wait, next(_renewals(family, 1)) if unchanging else None)
    summary["simulation"] = _simulation(table, family, wait, seed) if table.simulations else None
    return strict(summary | _long_run(table, family))


def _renewals(family: kakutani.Family, count: int) -> Iterator[Renewal]:
    return zip(*family.at(np.arange(1.0, count + 1)), strict=True)


def _family(table: Renewals) -> kakutani.Family:
    if table.rarity is not None:
        return kakutani.RareEvent(table.rarity)
    buyer, seller = np.array(table.buyer), np.array(table.seller)
    return kakutani.Fading(buyer / buyer.sum(), seller / seller.sum(), table.fading)


def _wait(table: Renewals, wait: Wait, unchanging: Renewal | None) -> dict[str, Any]:
    followed, finished = len(wait.survival) - 1, wait.survival[-1] < UNACCOUNTED
    low, high = mean_wait(wait, unchanging, table.threshold) if unchanging else (np.nan, np.nan)
    known = finished or table.horizon <= followed
    horizon = min(table.horizon, followed)
    crossed = 1 - wait.survival
    quantiles = {
        name: int(np.argmax(crossed >= share)) if crossed[-1] >= share else None
        for name, share in QUANTILES.items()
    }
    return {
        "exact": wait.exact,
        "followed": followed,
        "mean": (low + high) / 2,
        "mean_bounds": [low, high],
        "mean_time": table.period * (low + high) / 2,
        **quantiles,
        "beyond_horizon": wait.survival[horizon] if known else None,
        "mean_balance_bits": wait.log_crossing / math.log(2) if finished else None,
        "false_alarm_by_horizon": wait.false_alarm[horizon] if known else None,
        "false_alarm_ever": wait.false_alarm[-1] if finished else None,
        "ville_bound": 1 / table.threshold,
        "survival": wait.survival[: horizon + 1],
    }


def _simulation(table: Renewals, family: kakutani.Family, wait: Wait, seed: int) -> dict[str, Any]:
    """Histories run as far as the law was followed, or as `MOST_DRAWS` allows."""
    runs = table.simulations
    affordable = int(np.searchsorted(wait.survival.cumsum(), MOST_DRAWS / runs))
    if_buyer, if_seller = (
        simulate_waits(
            _renewals(family, length),
            table.threshold,
            runs,
            np.random.default_rng([seed, side]),
            seller_is_right=bool(side),
        )
        for side, length in enumerate([max(affordable - 1, table.horizon), table.horizon])
    )
    complete = np.isfinite(if_buyer).all()
    quantiles = {
        name: np.quantile(if_buyer, share, method="inverted_cdf")
        for name, share in QUANTILES.items()
    }
    return {
        "runs": runs,
        "mean": if_buyer.mean() if complete else None,
        "mean_error": if_buyer.std(ddof=1) / math.sqrt(runs) if complete and runs > 1 else None,
        **{name: int(n) if np.isfinite(n) else None for name, n in quantiles.items()},
        "beyond_horizon": (if_buyer > table.horizon).mean(),
        "false_alarm_by_horizon": (if_seller <= table.horizon).mean(),
    }


def _long_run(table: Renewals, family: kakutani.Family) -> dict[str, Any]:
    k = np.arange(1.0, MOST_RENEWALS + 1)
    terms = kakutani.terms(family, k)
    sums = terms.cumsum(axis=1)
    discounted = (terms * table.discount**k).cumsum(axis=1)
    per_nat = table.unit / math.log(2)

    def totals(plain: Vector, present: Vector) -> dict[str, float]:
        return {
            "affinity_product": math.exp(-plain[0]),
            "buyer_expects": per_nat * plain[1],
            "seller_expects": per_nat * plain[2],
            "buyer_discounted": per_nat * present[1],
            "seller_discounted": per_nat * present[2],
        }

    limits = sums[:, -1] + kakutani.tails(family, MOST_RENEWALS)
    if math.isinf(limits[0]):
        case = "singular"
    else:
        case = "equivalent_finite" if np.isfinite(limits).all() else "equivalent_infinite"
    return {
        "affinity": math.exp(-terms[0, 0]),
        "case": case,
        "totals": [
            {"renewals": n, "affinity": math.exp(-terms[0, n - 1])}
            | totals(sums[:, n - 1], discounted[:, n - 1])
            for n in TOTALS_AFTER
        ],
        "limit": totals(limits, discounted[:, -1]),
    }
