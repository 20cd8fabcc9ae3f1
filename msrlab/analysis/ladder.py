"""The explanation as a ladder of prices, from the mean belief to the quote."""

from typing import Any, NamedTuple

import numpy as np

from msrlab.analysis.explanation import TERMS
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import probabilities

# For each term: the name of its step, why it moves the price, and the price that it leads to.
WORDS = {
    "pool": ("pooling", "surer and bolder traders count more", "Geometric pool"),
    "hedging": ("hedging", "traders pay extra to insure a loss", None),
    "held_elsewhere": ("held elsewhere", "positions in other markets or deals", "State price"),
    "maker": ("maker", "it pulls towards its opening quote", "Frictionless quote"),
    "other_flow": ("other flow", "noise, attackers and other outsiders", None),
    "lag": ("lag", "trades still to come", None),
    "rules": ("rules", "what limits, fees and halts stop", "Quote"),
}
ELSEWHERE = TERMS.index("held_elsewhere")
NEGLIGIBLE = 1e-12  # In log odds.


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
    # A saved summary may be older than a term.
    terms = [market["explanation"].get(term, np.zeros(len(market["quote"]))) for term in TERMS]
    prices = probabilities(np.cumsum(terms, axis=0))
    prices[-1] = market["quote"]
    changes = np.diff(prices, axis=0, prepend=[market["linear_pool"]])
    steps = [
        Step(WORDS[term][0], WORDS[term][1], change, price, WORDS[term][2])
        for term, change, price in zip(TERMS, changes, prices, strict=True)
    ]
    if np.ptp(terms[ELSEWHERE]) < NEGLIGIBLE:  # Most runs have one market and no deals.
        reaches = steps.pop(ELSEWHERE).reaches
        steps[ELSEWHERE - 1] = steps[ELSEWHERE - 1]._replace(reaches=reaches)
    return steps


def why_no_ladder(market: dict[str, Any]) -> str:
    if market.get("unexplained"):
        return str(market["unexplained"])
    if market["linear_pool"] is None:
        return "No utility trader is in this market, so there is no pool to compare the quote with."
    return (
        "A risk-neutral trader outweighs everybody else, so the geometric pool and the state "
        "price are undefined. Give every trader a finite risk_tolerance to see them."
    )
