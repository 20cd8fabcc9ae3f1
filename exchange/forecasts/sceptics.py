"""Sceptics who grow rich if a series of forecasts is biased.

The protocols are those of Vovk, "Laws of probabilities in efficient markets" (2014). In each
round the market forecasts m, the sceptic moves, and the result x is seen. Here m and x lie in
[0, 1]. Every move depends only on earlier rounds and the current forecast.
"""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.evidence import log_account

FRACTIONS = tuple(sign / 2**k for k in range(1, 6) for sign in (1, -1))
SHIFTS = tuple(fraction / 4 for fraction in FRACTIONS)
# The largest learning rate at which square loss on [0, 1] can be mixed.
SQUARE_LOSS_RATE = 2.0
# The weight of the sceptic who only repeats the forecast. It bounds the mixture's debt.
FOLLOWER_WEIGHT = 2 / 3


def ticket_log_capital(fractions: Vector | float, forecasts: Vector, results: Vector) -> Vector:
    """ln K, where K starts at 1 and each round buys f·K tickets that pay x - m.

    With |f| ≤ ½ no round takes more than half, so K stays positive.
    """
    return np.cumsum(np.log1p(fractions * (results - forecasts)))


def kumon_takemura(forecasts: Vector, results: Vector) -> Vector:
    """The fraction for each round: half the mean of x - m so far (Kumon and Takemura 2008)."""
    means = np.cumsum(results - forecasts) / np.arange(1, len(results) + 1)
    return np.concatenate([[0.0], means[:-1] / 2])


def ticket_mixture(log_capitals: Sequence[Vector]) -> Vector:
    """ln K of a sceptic who shares the first unit equally among the strategies.

    This is the Aggregating Algorithm for log loss: it trails none by more than ln(their number).
    """
    return np.asarray(np.logaddexp.reduce(log_capitals) - math.log(len(log_capitals)))


def log_loss_capital(fractions: Vector | float, forecasts: Vector, results: Vector) -> Vector:
    """K from moving each quote m of a log-loss market to m (1 + f (1 - m)). K starts at 0.

    It is the logarithm of the tickets' capital. It is nan once a result is neither 0 nor 1, or
    is one that the quote ruled out.
    """
    moves = forecasts * (1 + fractions * (1 - forecasts))
    market, sceptic = (
        np.select([results == 1, results == 0], [quote, 1 - quote], np.nan)
        for quote in (forecasts, moves)
    )
    return log_account(sceptic, market)


def shifted(shift: float, forecasts: Vector) -> Vector:
    return np.clip(forecasts + shift, 0, 1)


def square_loss_capital(moves: Matrix, forecasts: Vector, results: Vector) -> Matrix:
    """K = Σ (x - m)² - (x - M)² from moving each quote from m to M. K starts at 0."""
    return np.cumsum((results - forecasts) ** 2 - (results - moves) ** 2, axis=-1)


def aggregate(moves: Matrix, weights: Vector, results: Vector) -> Vector:
    """The Aggregating Algorithm's moves, given a row of moves for each strategy.

    With w ∝ weight · exp(-η loss so far) and g(x) = -ln Σ w exp(-η (x - M)²) / η, the move is
    ½ + (g(0) - g(1)) / 2. Its loss exceeds no strategy's by more than ln(1 / weight) / η.
    """
    losses = (results - moves) ** 2
    past = np.cumsum(losses, axis=1) - losses
    log_trust = np.log(weights)[:, None] - SQUARE_LOSS_RATE * past
    trust = np.exp(log_trust - log_trust.max(axis=0))
    at_0, at_1 = (
        (trust * np.exp(-SQUARE_LOSS_RATE * (x - moves) ** 2)).sum(axis=0) for x in (0, 1)
    )
    return np.asarray(0.5 + np.log(at_1 / at_0) / (2 * SQUARE_LOSS_RATE))


def envelope(rounds: int) -> Vector:
    """√(n ln ln n / 2), which |Σ (x - m)| outgrows only if some sceptic grows infinitely rich.

    It scales with the width of the results' range, and is nan for n < 3.
    """
    n = np.arange(1, rounds + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(n * np.log(np.log(n)) / 2)
