"""The explanation as a ladder of prices, from the mean belief to the quote."""

from typing import Any, NamedTuple

import numpy as np

from msrlab.analysis.explanation import TERMS
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import probabilities

# For each term: the name of its step, why it moves the price, and the price that it leads to.
WORDS = {
    "pool": ("pooling", "surer and bolder traders count more", "Geometric pool"),
    "hedging": ("hedging", "traders pay extra to insure a loss", "State price"),
    "maker": ("maker", "it pulls towards its opening quote", "Frictionless quote"),
    "other_flow": ("other flow", "noise, attackers and other outsiders", None),
    "lag": ("lag", "trades still to come", None),
    "rules": ("rules", "what limits and fees hold back", "Quote"),
}


class Step(NamedTuple):
    name: str
    reason: str
    change: Vector  # In probability, by band.
    price: Vector
    reaches: str | None  # The name of that price, where it has one.


def ladder(market: dict[str, Any]) -> list[Step]:
    """The steps up from a market summary's `linear_pool`; none where it has no explanation.

    The terms add up in logarithms, so in points a step's size depends a little on their order.
    """
    if market["explanation"] is None:
        return []
    prices = probabilities(np.cumsum([market["explanation"][term] for term in TERMS], axis=0))
    prices[-1] = market["quote"]
    changes = np.diff(prices, axis=0, prepend=[market["linear_pool"]])
    return [
        Step(WORDS[term][0], WORDS[term][1], change, price, WORDS[term][2])
        for term, change, price in zip(TERMS, changes, prices, strict=True)
    ]


def why_no_ladder(market: dict[str, Any]) -> str:
    if market.get("unexplained"):
        return str(market["unexplained"])
    if market["linear_pool"] is None:
        return "No utility trader is in this market, so there is no pool to compare the quote with."
    return (
        "A risk-neutral trader outweighs everybody else, so the geometric pool and the state "
        "price are undefined. Give every trader a finite risk_tolerance to see them."
    )
