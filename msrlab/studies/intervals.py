"""Means with 95% intervals, over clusters of replications that are not independent."""

import math
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector

LEVEL = 0.95
NORMAL_QUANTILE = 1.959963984540054


class Moments:
    """The mean of each column, and its cluster-robust error (Liang and Zeger 1986).

    With clusters of one size, the interval is Student's on the clusters' means.
    """

    def __init__(self, columns: int, independent: Flags | bool = False) -> None:
        """In the `independent` columns, each row is a cluster of its own."""
        self._independent, self._origin = independent, np.full(columns, np.nan)
        self._sums, self._infinite = np.zeros((6, columns)), np.zeros(columns)

    def add(self, values: Matrix, clusters: Indices) -> None:
        """Rows that make up whole clusters, and each row's cluster. NaN stands for no value."""
        finite, seen = np.isfinite(values), 1.0 * ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            self._infinite += np.where(np.isinf(values), values, 0.0).sum(axis=0)
        # Measured from one of the values, so that a constant's mean is that constant exactly.
        first = np.where(finite, values, np.nan)[finite.argmax(axis=0), np.arange(values.shape[1])]
        self._origin = np.where(np.isnan(self._origin), first, self._origin)
        gaps = np.where(finite, values - self._origin, 0.0)
        by_cluster = _sums(cluster_sums(gaps, clusters), cluster_sums(seen, clusters))
        self._sums += np.where(self._independent, _sums(gaps, seen), by_cluster)

    @property
    def count(self) -> Indices:
        return np.asarray(self._sums[1].astype(np.int64))

    @property
    def mean(self) -> Vector:
        _, count, total, *_ = self._sums
        mean = np.nan_to_num(self._origin) + total / np.maximum(count, 1) + self._infinite
        return np.where(count > 0, mean, np.nan)

    @property
    def margin(self) -> Vector:
        """Half the width of the interval; NaN with one cluster, or with an infinite value."""
        clusters, count, total, squares, products, count_squares = self._sums
        usable = (clusters > 1) & (self._infinite == 0)
        freedom, count = np.where(usable, clusters - 1, 1), np.maximum(count, 1)
        spread = squares - 2 * (total / count) * products + (total / count) ** 2 * count_squares
        error = np.sqrt(np.maximum(spread, 0.0) * clusters / freedom) / count
        return np.where(usable, student_quantile(freedom) * error, np.nan)

    @property
    def effective_count(self) -> Vector:
        """For a chance: how many independent rows would say as much (Korn and Graubard 1998)."""
        clusters, count, *_ = self._sums
        mean, margin = self.mean, self.margin
        with np.errstate(all="ignore"):
            worth = mean * (1 - mean) * (NORMAL_QUANTILE / margin) ** 2
        return np.where(margin > 0, worth.clip(clusters, count), clusters)


def cluster_sums(values: Matrix, clusters: Indices) -> Matrix:
    order = np.argsort(clusters, kind="stable")
    starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    return np.add.reduceat(values[order], starts, axis=0)


def _sums(totals: Matrix, counts: Matrix) -> Matrix:
    terms = counts > 0, counts, totals, totals**2, totals * counts, counts**2
    return np.array([term.sum(axis=0) for term in terms])


def student_quantile(freedom: Any) -> Any:
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + LEVEL) / 2)


def interval(mean: float, margin: float) -> dict[str, float]:
    return {"mean": mean, "low": mean - margin, "high": mean + margin}


def chance_interval(share: float, count: float) -> dict[str, float]:
    """Wilson's (1927) interval, which unlike Student's has a width when nothing was seen.

    SciPy's takes only whole counts, and neither an effective count nor a share of ties is one.
    """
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
