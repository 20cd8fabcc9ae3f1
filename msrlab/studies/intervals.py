"""Means with 95% intervals, taken a block of replications at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEVEL = 0.95
NORMAL_QUANTILE = 1.959963984540054


class Moments:
    """The count, mean and spread of each entry of an array (Chan, Golub and LeVeque 1983)."""

    def __init__(self, *shape: int) -> None:
        self.count = np.zeros(shape, np.int64)
        self._mean, self._squares, self._infinite = np.zeros((3, *shape))

    def add(self, values: NDArray[Any]) -> None:
        """Replications run along the first axis. NaN stands for no value."""
        finite, added = np.isfinite(values), (~np.isnan(values)).sum(axis=0)
        with np.errstate(invalid="ignore"):
            self._infinite += np.where(np.isinf(values), values, 0.0).sum(axis=0)
        # Measured from one of the values, so that a constant's mean is that constant exactly.
        origin = np.where(finite.any(axis=0), np.where(finite, values, -np.inf).max(axis=0), 0.0)
        mean = origin + np.where(finite, values - origin, 0.0).sum(axis=0) / np.maximum(added, 1)
        squares = (np.where(finite, values - mean, 0.0) ** 2).sum(axis=0)
        weight, shift = added / np.maximum(self.count + added, 1), mean - self._mean
        self._squares += squares + shift**2 * self.count * weight
        self._mean += shift * weight
        self.count += added

    @property
    def mean(self) -> NDArray[Any]:
        return np.where(self.count > 0, self._mean + self._infinite, np.nan)

    @property
    def margin(self) -> NDArray[Any]:
        """Half the width of Student's interval; NaN with one value, or with an infinite one."""
        usable = (self.count > 1) & (self._infinite == 0)
        count = np.where(usable, self.count, 2)
        error = np.sqrt(self._squares / (count - 1) / count)
        return np.where(usable, student_quantile(count - 1) * error, np.nan)


def student_quantile(freedom: Any) -> Any:
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + LEVEL) / 2)


def interval(mean: float, margin: float) -> dict[str, float]:
    return {"mean": mean, "low": mean - margin, "high": mean + margin}


def chance_interval(share: float, count: int) -> dict[str, float]:
    """Wilson's (1927) interval, which unlike Student's has a width when nothing was seen."""
    if not count:
        return interval(math.nan, math.nan)
    share, pull = min(max(share, 0.0), 1.0), NORMAL_QUANTILE**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return {
        "mean": share,
        "low": centre - margin if share > 0 else 0.0,
        "high": centre + margin if share < 1 else 1.0,
    }
