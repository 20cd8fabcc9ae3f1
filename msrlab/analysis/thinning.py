"""Choosing what to show of more than fits."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from msrlab.exchange.arrays import Indices, Vector

SLICES = 400
POINTS_A_SLICE = 3


def thin(time: Vector, values: Vector, slices: int = SLICES) -> Indices:
    """Which points to keep: the first, and the lowest, highest and last in each slice of time.

    So every spike survives, and a line drawn in steps holds the right value between slices.
    """
    if len(time) <= POINTS_A_SLICE * slices:
        return np.arange(len(time))
    starts = np.searchsorted(time, np.linspace(time[0], time[-1], slices, endpoint=False))
    kept = [0]
    for first, end in pairwise(np.unique(np.append(starts, len(time))).tolist()):
        part = values[first:end]
        kept += [first + int(part.argmin()), first + int(part.argmax()), end - 1]
    return np.unique(kept)


def spread_out(count: int, most: int) -> Indices:
    """At most `most` of the places up to `count`, evenly spaced, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def largest(values: Sequence[float] | Vector, most: int | None = None) -> list[int]:
    """The places of the largest values, the largest first."""
    places: list[int] = np.argsort(np.negative(values), kind="stable")[:most].tolist()
    return places
