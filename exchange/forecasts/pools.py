"""Ways to combine forecasts. A matrix of forecasts has one row for each forecaster."""

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector


def normalised(log_weights: Matrix) -> Matrix:
    """Log probabilities in proportion to exp(`log_weights`), along the last axis."""
    shifted = log_weights - log_weights.max(axis=-1, keepdims=True)
    log_probabilities: Matrix = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return log_probabilities


def probabilities(log_weights: Matrix) -> Matrix:
    """Probabilities in proportion to exp(`log_weights`), along the last axis."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    shares: Matrix = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def linear_pool(forecasts: Matrix, weights: Vector | None = None) -> Vector:
    pool: Vector = np.average(forecasts, axis=0, weights=weights)
    return pool


def apply_floor(forecasts: Matrix, floor: float) -> Matrix:
    """Raise entries below `floor` to it and scale the rest down, until none is below."""
    floored = forecasts
    raised = np.zeros(forecasts.shape, dtype=bool)
    while (below := floored < floor).any():
        raised |= below
        rest = np.where(raised, 0.0, forecasts)
        left = 1 - floor * raised.sum(axis=-1, keepdims=True)
        total = rest.sum(axis=-1, keepdims=True)
        scaled = np.where(raised, floor, rest * left / np.where(total > 0, total, 1.0))
        floored = np.where(raised.any(axis=-1, keepdims=True), scaled, forecasts)
    return floored
