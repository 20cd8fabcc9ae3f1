"""Forecasts that change from one renewal to the next, and what an endless record would settle.

Kakutani (1948): with Hellinger affinities ρ_k = Σ √(p_k q_k), the complete history tells the two
forecasts apart without error exactly when Σ (1 - ρ_k) is infinite. No finite sum can show that,
so each family states the power of k at which its terms decay.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector


class Decay(NamedTuple):
    """The s for which each series' terms behave as 1/k^s. A series is finite when s > 1."""

    distance: float
    """1 - ρ_k."""
    buyer: float
    """D(p_k‖q_k)."""
    seller: float
    """D(q_k‖p_k)."""


class Family(Protocol):
    def at(self, k: Vector) -> tuple[Matrix, Matrix]:
        """p_k and ln(p_k/q_k), a row for each k. The ratio survives where q_k would underflow."""

    def decay(self) -> Decay: ...

    def settled(self) -> float:
        """A k beyond which the terms follow their powers to about seven digits."""


class Fading(NamedTuple):
    """p_k = p and q_k = p + (q - p)/k^power. With power 0 the forecasts never change."""

    buyer: Vector
    seller: Vector
    power: float

    def at(self, k: Vector) -> tuple[Matrix, Matrix]:
        gaps = np.outer(k**-self.power, self.seller / self.buyer - 1)
        return np.broadcast_to(self.buyer, gaps.shape), -np.log1p(gaps)

    def decay(self) -> Decay:
        return Decay(2 * self.power, 2 * self.power, 2 * self.power)

    def settled(self) -> float:
        return float((1e7 * np.abs(self.seller / self.buyer - 1).max()) ** (1 / self.power))


class RareEvent(NamedTuple):
    """The buyer gives an event a_k = 1/(k + 1)^rarity, and the seller a_k e^-k."""

    rarity: float

    def at(self, k: Vector) -> tuple[Matrix, Matrix]:
        rare = (k + 1) ** -self.rarity
        common_step = np.log1p(-rare) - np.log1p(-rare * np.exp(-k))
        return np.column_stack([rare, 1 - rare]), np.column_stack([k, common_step])

    def decay(self) -> Decay:
        return Decay(self.rarity, self.rarity - 1, self.rarity)

    def settled(self) -> float:
        return 1e8


def terms(family: Family, k: Vector) -> Matrix:
    """Rows of -ln ρ_k, D(p_k‖q_k) and D(q_k‖p_k), in forms that keep their digits near 0."""
    p, steps = family.at(k)
    distance = (p * np.expm1(-steps / 2) ** 2).sum(axis=1) / 2
    gaps = np.expm1(-steps)
    buyer = (p * (gaps + steps)).sum(axis=1)
    seller = -(p * (gaps + steps * np.exp(-steps))).sum(axis=1)
    return np.array([-np.log1p(-distance), buyer, seller])


def tails(family: Family, after: int) -> Vector:
    """The sum of each row of `terms` over every k > `after`, for `after` in the thousands.

    The sum is taken as an integral from `after` + ½: numerically in ln k until the terms follow
    their power, and in closed form from there.
    """
    powers = np.array(family.decay())
    finite = powers > 1
    sums = np.full(3, np.inf)
    if finite.any():
        start = after + 0.5
        log_k = np.linspace(math.log(start), math.log(max(family.settled(), start)), 20_001)
        heights = (terms(family, np.exp(log_k)) * np.exp(log_k))[finite]
        sums[finite] = np.trapezoid(heights, log_k) + heights[:, -1] / (powers[finite] - 1)
    return sums
