"""How far a fit can be believed: its facts on markets that it did not see, and its intervals."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from msrlab.fitting.crowd import Crowd, Venue
from msrlab.fitting.draws import Draw
from msrlab.fitting.moments import FACTS
from msrlab.fitting.paths import Paths
from msrlab.fitting.search import Search

FEWEST_MARKETS, FEWEST_TRADES = 8, 300  # With fewer, a half's standard errors mean little.
WITHIN = 2  # Standard errors.
MOST_MISSES, FAR = 3, 3  # Misses come in pairs where the halves differ, and the facts go together.
SET_ASIDE = 2  # Clues whose errors were multiplied by more than this.
TOO_WIDE = 0.4  # For the interval of `push_left`.
# A parameter is not identified if its interval is wider than this, and than so many times itself.
TOO_WIDE_FOR = {
    "tolerance": (0.0, 2.5),
    "tolerance_sigma": (1.0, 0.0),
    "trust": (0.4, 0.0),
    "bias": (1.0, 1.5),
    "shared_error": (0.5, 1.5),
    "private_view": (0.5, 1.5),
    "whim": (0.15, 1.5),
}
SHOWN, POINTS = 24, 100  # Markets whose paths are drawn, and the most points in each.


def can_be_judged(paths: Paths) -> bool:
    return paths.markets >= FEWEST_MARKETS and len(paths.market) >= FEWEST_TRADES


def fit_halves(paths: Paths, venue: Venue, seed: int, advance: Callable[[], None]) -> list[Search]:
    """Every other market, and the rest. Neither fit knows anything of the other's markets."""
    odd = np.arange(paths.markets) % 2 == 1
    return [Search(paths.of(half), venue, seed).run(advance) for half in (~odd, odd)]


def facts(whole: Search, halves: Sequence[Search]) -> dict[str, dict[str, Any]]:
    """A held-out gap's standard error combines both halves' bootstraps."""

    def compared(at: int, fitted: Search, real: Search, error: float) -> dict[str, float]:
        simulated, value = float(fitted.simulated[at]), float(real.target[at])
        gap = (simulated - value) / error if error > 0 else math.nan
        return {"real": value, "simulated": simulated, "error": error, "gap": gap}

    return {
        name: compared(at, whole, whole, math.sqrt(whole.covariance[at, at]))
        | {
            "held_out": [
                compared(at, fitted, unseen, math.hypot(fitted.errors[at], unseen.errors[at]))
                for fitted, unseen in zip(halves, halves[::-1], strict=True)
            ]
        }
        for at, name in enumerate(FACTS)
    }


def interval(value: float, draws: Sequence[float]) -> dict[str, Any]:
    """At 95%. The typical crowd may lie on a bound, which no draw quite reaches."""
    low, high = np.quantile(draws, [0.025, 0.975], method="weibull").tolist()
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def parameters(best: Draw, draws: Sequence[Draw]) -> dict[str, dict[str, Any]]:
    """By their keys in the scenario."""

    def numbers(draw: Draw) -> dict[str, float]:
        keys = draw.model.keys(draw.crowd)
        flat = {name: keys[name] for name in Crowd._fields[2:]} | {"count": keys["count"]}
        laws = ("risk_tolerance", "rate")
        return flat | {f"{key}.{part}": keys[key][part] for key in laws for part in keys[key]}

    drawn = list(map(numbers, draws))
    found = {key: interval(v, [each[key] for each in drawn]) for key, v in numbers(best).items()}
    keys = ["risk_tolerance.median", "risk_tolerance.sigma", *Crowd._fields[2:]]
    limits = dict(zip(keys, (TOO_WIDE_FOR[name] for name in Crowd._fields), strict=True))
    limits |= {"count": (0.0, 1.0), "rate.median": (0.0, 2.5), "rate.sigma": (1.0, 0.0)}
    for key, (absolute, relative) in limits.items():
        value, low, high = found[key].values()
        found[key]["identified"] = high - low <= max(absolute, relative * abs(value))
    return {key: found[key] for key in limits}


def verdict(whole: Search, found: dict[str, Any], push_left: dict[str, float]) -> dict[str, Any]:
    """`fits` is None where the log is too short to tell."""
    gaps = [each["gap"] for fact in found.values() for each in fact["held_out"]]
    gaps = [gap for gap in gaps if not math.isnan(gap)]
    within = sum(abs(gap) <= WITHIN for gap in gaps)
    far = [name for name, fact in found.items() if abs(fact["gap"]) > FAR]
    fits = False if far or len(gaps) - within > MOST_MISSES else True if gaps else None
    return {
        "fits": fits,
        "held_out": len(gaps),
        "within": within,
        "far": far,
        "set_aside": [group for group in ("returns", "beliefs") if whole.doubt[group] > SET_ASIDE],
        "push_left_identified": push_left["high"] - push_left["low"] <= TOO_WIDE,
    }


def sketch(paths: Paths) -> list[dict[str, list[float]]]:
    """Some markets' quotes, against the share of their lives."""
    life, edges = paths.share_of_life(), paths.edges

    def spread(first: int, end: int, most: int) -> Any:
        return np.unique(np.linspace(first, end - 1, most).round().astype(int))

    picked = (spread(edges[at], edges[at + 1], POINTS) for at in spread(0, paths.markets, SHOWN))
    return [
        {
            "life": life[rows].round(4).tolist(),
            "quote": expit(paths.log_odds[rows]).round(4).tolist(),
        }
        for rows in picked
    ]
