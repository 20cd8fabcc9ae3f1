"""Payment rules: what the buyer receives in each band, in units, from the two forecasts."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.transport import Transport

RuleName: TypeAlias = Literal["log", "brier", "ranked", "ratio", "hellinger", "transport"]


@dataclass(frozen=True, eq=False)
class RatioRule:
    """Pays scale · (tᵃ - 1)/a on the ratio t = p/q, or scale · ln t where the power a is zero.

    Each such payment is the derivative of the generator of an f-divergence.
    """

    power: float
    scale: float | Vector

    @classmethod
    def log(cls, weights: float | Vector = 1.0) -> "RatioRule":
        """Relative surprise, log2(p/q). Unequal weights by band make it reward exaggeration."""
        return cls(0.0, weights / math.log(2))

    @property
    def proper(self) -> bool:
        return self.power == 0 and np.ptp(self.scale) == 0

    def payments(self, buyer: Matrix, seller: Vector) -> Matrix:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ratio = np.where(buyer == seller, 1.0, buyer / seller)
            if self.power == 0:
                # By way of log2, so that a doubling pays exactly one unit.
                return np.log2(ratio) * (self.scale * math.log(2))
            return (ratio**self.power - 1) * (self.scale / self.power)

    def for_seller(self) -> "RatioRule":
        """The rule that pays on q/p what this one takes from the seller."""
        return RatioRule(-self.power, self.scale)


class QuadraticRule:
    """Pays the difference between the two forecasts' scores under a bounded proper rule."""

    proper: ClassVar[bool] = True

    def scores(self, forecasts: Matrix) -> Matrix:
        """Each forecast's score in every band, higher being better, up to a term per band."""
        raise NotImplementedError

    def payments(self, buyer: Matrix, seller: Vector) -> Matrix:
        return self.scores(buyer) - self.scores(seller)


class Brier(QuadraticRule):
    def scores(self, forecasts: Matrix) -> Matrix:
        """-½ Σ (r_z - 1[z = y])² = r_y - ½ Σ r² - ½ (Brier 1950)."""
        scores: Matrix = forecasts - (forecasts**2).sum(axis=-1, keepdims=True) / 2
        return scores


@dataclass(frozen=True, eq=False)
class Ranked(QuadraticRule):
    weights: Vector
    """The weight of each threshold between neighbouring bands."""

    def scores(self, forecasts: Matrix) -> Matrix:
        """-Σ w_k (G_k - 1[y > k])², with G_k the chance of passing threshold k.

        This is the threshold-weighted ranked probability score (Gneiting and Ranjan 2011).
        """
        passing = np.cumsum(forecasts[..., :0:-1], axis=-1)[..., ::-1]
        scores = np.zeros_like(forecasts)
        scores[..., 1:] = 2 * np.cumsum(self.weights * passing, axis=-1)
        scores -= (self.weights * passing**2).sum(axis=-1, keepdims=True)
        return scores


Rule: TypeAlias = RatioRule | QuadraticRule | Transport

LOG = RatioRule.log()
BRIER = Brier()
RATIO = RatioRule(1.0, 1.0)  # p/q - 1
HELLINGER = RatioRule(-0.5, 0.5)  # 1 - √(q/p)
