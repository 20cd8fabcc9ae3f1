"""How far apart two forecasts are. Information is in bits."""

import math

import numpy as np

from msrlab.exchange.arrays import Vector


def relative_entropy(forecast: Vector, other: Vector) -> float:
    """D(p‖q) = Σ p log2(p/q) (Kullback and Leibler 1951); infinite if q rules out what p allows."""
    possible = forecast > 0
    with np.errstate(divide="ignore"):
        surprise = np.log2(forecast[possible]) - np.log2(other[possible])
    return max(float(forecast[possible] @ surprise), 0.0)


def jeffreys_divergence(forecast: Vector, other: Vector) -> float:
    """D(p‖q) + D(q‖p): the width of a log contract's risk-neutral fee interval, in units."""
    return relative_entropy(forecast, other) + relative_entropy(other, forecast)


def hellinger_affinity(forecast: Vector, other: Vector) -> float:
    """Σ √(pq): one for equal forecasts, zero for forecasts with no outcome in common."""
    return float(np.sqrt(forecast) @ np.sqrt(other))


def fisher_distance(forecast: Vector, other: Vector) -> float:
    """2 arccos Σ √(pq), the shortest path under Fisher's metric (Rao 1945).

    It is computed from the chord between √p and √q, which keeps its digits for close forecasts.
    """
    chord = float(np.linalg.norm(np.sqrt(forecast) - np.sqrt(other)))
    return 4 * math.asin(chord / 2)


def observations_to_tell_apart(forecast: Vector, other: Vector) -> float:
    """4/d² with d² = Σ (q-p)²/p: the sample in which the gap is two standard errors under p."""
    differ = forecast != other
    with np.errstate(divide="ignore", over="ignore"):
        gaps = (other - forecast)[differ]
        return float(4 / np.sum(gaps * (gaps / forecast[differ])))
