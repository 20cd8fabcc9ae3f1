"""The claim of any shape that two parties would write, honestly or each shading its belief."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.agents.bargaining.reservation import Party, reservation_fees
from msrlab.exchange.arrays import Vector
from msrlab.exchange.contracts.bisection import last_true
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.forecasts.pools import probabilities


class Sharing(NamedTuple):
    """The result of the competitive sharing rule. Vectors run over bands."""

    reports: tuple[Vector, Vector]
    """The beliefs that the two declared."""
    prices: Vector
    transfer: Vector
    """To the first party. It is worth nothing at those prices."""


def joint_tolerance(first: float, second: float) -> float:
    """h = τ₀τ₁/(τ₀+τ₁). At least one of the two must be finite."""
    return 1 / (1 / first + 1 / second)


def efficient_claim(first: Party, second: Party, observation: Observation) -> Vector:
    """h ln(r₀/r₁) to the first party in each band, which leaves their marginal prices equal."""
    gap = observation.log_total(first.log_prices) - observation.log_total(second.log_prices)
    return joint_tolerance(first.tolerance, second.tolerance) * gap


def largest_surplus(first: Party, second: Party, observation: Observation) -> float:
    """What the best claim on these bands is worth to the two together, given enough collateral."""
    if math.isinf(first.tolerance) and math.isinf(second.tolerance):
        agree = np.allclose(observation.total(first.belief - second.belief), 0, atol=1e-15)
        return 0.0 if agree else math.inf
    claim = efficient_claim(first, second, observation)[observation.band_of]
    return max(0.0, reservation_fees(first, second, claim).surplus)


def share_honestly(first: Party, second: Party, observation: Observation) -> Sharing:
    """The efficient claim, paid for at the marginal prices that the two end up with."""
    claim = efficient_claim(first, second, observation)
    prices = observation.total(first.prices_after(claim[observation.band_of]))
    beliefs = observation.total(first.belief), observation.total(second.belief)
    return Sharing(beliefs, prices, claim - prices @ claim)


def share_strategically(first: Party, second: Party, observation: Observation) -> Sharing:
    """The Nash equilibrium when each picks its report (Anthropelos and Kardaras 2017).

    The transfer C solves C + h ln[(1 + C/τ₁)/(1 - C/τ₀)] = h ln(r₀/r₁) + z in each band, with z
    such that C is worth nothing at prices ∝ r₀ exp(-C/τ₀)/(1 + C/τ₁). The reports are
    ∝ p₀/(1 + C/τ₁) and p₁/(1 - C/τ₀). Both tolerances must be finite.
    """
    own, other = first.tolerance, second.tolerance
    joint = joint_tolerance(own, other)
    log_prices = observation.log_total(first.log_prices)
    gap = log_prices - observation.log_total(second.log_prices)

    # The unknown is x = ln[(1 + C/τ₁)/(1 - C/τ₀)], since C can lie within rounding of -τ₁ or τ₀.
    def log_room(x: Vector) -> Vector:
        """ln(1 + C/τ₁); less x, it is ln(1 - C/τ₀)."""
        return math.log(own + other) - np.logaddexp(math.log(other), math.log(own) - x)

    def transfer(x: Vector) -> Vector:
        return other * np.expm1(log_room(x))

    def solve(shift: Vector) -> Vector:
        target = gap + shift
        low, high = np.minimum(target, 0.0), np.maximum(target, 0.0)
        return last_true(lambda x: x + transfer(x) / joint <= target, low, high)

    def prices(x: Vector) -> Vector:
        return probabilities(log_prices - transfer(x) / own - log_room(x))

    def underpaid(shift: Vector) -> bool:
        x = solve(shift)
        return bool(prices(x) @ transfer(x) <= 0)

    x = solve(last_true(underpaid, np.array(-gap.max()), np.array(-gap.min())))
    reports = (
        probabilities(np.log(observation.total(first.belief)) - log_room(x)),
        probabilities(np.log(observation.total(second.belief)) - log_room(x) + x),
    )
    return Sharing(reports, prices(x), transfer(x))
