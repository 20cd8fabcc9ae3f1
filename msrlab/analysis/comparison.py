"""A run beside the same run with something changed."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from msrlab.analysis.attack import gap_between
from msrlab.analysis.history import POOL, POOLS, QUOTE, STATE_PRICE, History
from msrlab.analysis.thinning import thin

PROBABILITY, MONEY, SHARES, COUNT = "probability", "money", "shares", "count"
POINTS, MEAN = "change of probability", "mean of the outcome"
Figures = dict[str, tuple[str, Any]]  # By name: the unit and the value.


def quote_difference(before: History, after: History, band: int) -> pd.DataFrame:
    """The changed run's quote less the original's, thinned."""
    time, size = gap_between(after.path, before.path, band)
    kept = thin(time, size)
    return after.held(time[kept], size[kept], band, "Difference")


def market_figures(summary: dict[str, Any], name: str, band: int) -> Figures:
    market = summary["markets"][name]
    keys = {QUOTE: "quote", "Fixing": "fixing", POOL: POOLS[POOL], STATE_PRICE: POOLS[STATE_PRICE]}
    prices = {name: (PROBABILITY, market[key] and market[key][band]) for name, key in keys.items()}
    if "mean" in market:
        prices = {QUOTE: (MEAN, market["mean"]), "Fixing": (MEAN, market["fixed_mean"])}
    return prices | {
        "Trades": (COUNT, market["trades"]),
        "Halts": (COUNT, market["halts"]),
        "Maker's worst loss": (MONEY, max(0.0, -min(market["maker_payoff"]))),
        "Fees and fines": (MONEY, summary["fees"]),
    }


def agent_figures(summary: dict[str, Any], market: str | None) -> Figures:
    def rows() -> Iterator[tuple[str, tuple[str, Any]]]:
        for name, agent in summary["agents"].items():
            yield f"{name}: gain", (MONEY, agent["gain"])
            if market is not None:
                yield f"{name}: largest position", (SHARES, agent["position"][market])

    return dict(rows())


def attack_figures(attack: dict[str, Any] | None) -> Figures:
    """A distortion is the work of all attackers together, so it is named by what it distorts."""
    figures: Figures = {}
    attackers = attack["attackers"] if attack else {}
    for attacker in attackers.values():
        what = f"{attacker['target']} in {attacker['market']}"
        figures[f"Peak distortion of {what}"] = POINTS, attacker["peak_distortion"]
        figures[f"Fixing distortion of {what}"] = POINTS, attacker["distortion"]
    for name, attacker in attackers.items():
        figures[f"{name}: net from the attack"] = MONEY, attacker["gain"]
    return figures


def differences(before: Figures, after: Figures) -> pd.DataFrame:
    """One row for each figure that either run has."""
    rows = [
        (name, unit, _number(before, name), _number(after, name))
        for name, (unit, _) in (before | after).items()
    ]
    frame = pd.DataFrame(rows, columns=["figure", "unit", "original", "changed"])
    frame = frame.dropna(subset=["original", "changed"], how="all", ignore_index=True)
    return frame.assign(difference=frame["changed"] - frame["original"])


def _number(figures: Figures, name: str) -> float:
    _, value = figures.get(name, ("", None))
    return math.nan if value is None else float(value)
