"""Proper scores. Both are losses: lower is better, and a sure, right forecast scores 0.

Outcomes run along the last axis of `forecasts`. `results` holds the index of the outcome that
occurred, and broadcasts against the other axes.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from msrlab.exchange.arrays import Matrix, Vector


def chance_given(forecasts: ArrayLike, results: ArrayLike) -> Vector:
    """p(y): the probability that each forecast gave to what happened."""
    chances, happened = np.asarray(forecasts, dtype=float), np.asarray(results)
    shape = np.broadcast_shapes(chances.shape[:-1], happened.shape)
    by_outcome = np.moveaxis(np.broadcast_to(chances, (*shape, chances.shape[-1])), -1, 0)
    size = math.prod(shape)  # One flat index is several times faster than an index for each axis.
    return np.asarray(
        by_outcome.ravel().take(
            happened.astype(np.int64, copy=False) * size + np.arange(size).reshape(shape)
        )
    )


def log_score(forecasts: ArrayLike, results: ArrayLike) -> Vector:
    """-ln p(y) in nats (Good 1952): infinite where the forecast ruled the result out."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(chance_given(forecasts, results))  # Plain negation would give -0.0.


def brier_score(forecasts: ArrayLike, results: ArrayLike) -> Vector:
    """½ Σ_k (p_k - [k = y])² (Brier 1950), which is (p - y)² for two outcomes."""
    chances, happened = np.asarray(forecasts, dtype=float), np.asarray(results)
    # Outcomes are few and forecasts many, so the loop runs over outcomes.
    errors = ((chances[..., k] - (happened == k)) ** 2 for k in range(chances.shape[-1]))
    return np.asarray(sum(errors) / 2)


def expected_log_score(forecasts: Matrix, laws: Matrix) -> Vector:
    """The mean log score when the outcome follows the law. What cannot happen costs nothing."""
    with np.errstate(divide="ignore"):
        return np.asarray(0.0 - (laws * np.log(np.where(laws == 0, 1.0, forecasts))).sum(axis=-1))


def expected_brier_score(forecasts: Matrix, laws: Matrix) -> Vector:
    """The mean Brier score when the outcome follows the law."""
    return np.asarray(((forecasts - laws) ** 2 + laws * (1 - laws)).sum(axis=-1) / 2)
