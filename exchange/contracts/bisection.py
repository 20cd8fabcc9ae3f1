"""Root finding for many equations at once, without the start-up time of scipy."""

from collections.abc import Callable

import numpy as np

from msrlab.exchange.arrays import Vector

HALVINGS = 64


def last_true(holds: Callable[[Vector], object], low: Vector, high: Vector) -> Vector:
    """For each entry, where a condition that holds at `low` stops holding before `high`."""
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        below = np.asarray(holds(middle))
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return low
