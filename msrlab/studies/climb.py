"""Maximising a function on the unit cube without derivatives.

An attacker's gain has plateaus, where it does nothing or a limit binds, cliffs, where a payment has
a threshold, and narrow peaks beside both. So scans find where to start, and Nelder and Mead's
simplex finishes. `height` is asked about some points again, so it should remember its answers.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

Point: TypeAlias = tuple[float, ...]
Height: TypeAlias = Callable[[Point], float]

SCANNED = 12  # For each dimension, at least.
MOST_CORNERS = 16
APART = 0.3
LINE = np.linspace(0, 1, 13).tolist()
HALVINGS = 5
ROUNDS = 3
WIDE_STEP, ROUGHLY = 0.15, 0.02
NARROW_STEP, FINELY = 0.04, 5e-4
NOISE = 1e-9  # A smaller rise is rounding.
WORTH_ANOTHER_ROUND = 0.005


def scan(height: Height, dimensions: int) -> list[Point]:
    """Where to start: points all over the cube and well apart, the highest first."""
    from scipy.stats import qmc

    if not dimensions:
        return [()]
    spread = qmc.Sobol(dimensions, rng=0).random_base2(math.ceil(math.log2(SCANNED * dimensions)))
    corners = itertools.islice(itertools.product((1.0, 0.0), repeat=dimensions), MOST_CORNERS)
    return apart([*corners, *map(tuple, spread.tolist())], height, APART)


def apart(points: Iterable[Point], height: Height, distance: float) -> list[Point]:
    """The points, highest first, less any that lie within `distance` of a higher one."""
    kept: list[Point] = []
    for point in sorted(points, key=lambda point: -_rounded(height(point))):
        if all(math.dist(point, other) > distance for other in kept):
            kept.append(point)
    return kept


def climb(height: Height, start: Point) -> Point:
    # The simplex goes first, or a line would lead every start to the same peak.
    point = _simplex(height, start, WIDE_STEP, ROUGHLY) if len(start) > 1 else start
    for _ in range(ROUNDS if start else 0):
        before = height(point)
        for axis in range(len(point)):
            point = _along(height, point, axis)
        point = _simplex(height, point, NARROW_STEP, FINELY)
        if len(point) == 1 or height(point) <= before + WORTH_ANOTHER_ROUND * abs(before):
            break
    return point


def first_highest(heights: Sequence[float]) -> int:
    """On a plateau the order decides. Rounding must not, since it differs between processors."""
    top = max(heights)
    return next(at for at, each in enumerate(heights) if not is_rise(each, top))


def is_rise(before: float, after: float) -> bool:
    return after - before > NOISE * max(1.0, abs(after))


def _along(height: Height, point: Point, axis: int) -> Point:
    """The best of a whole line, looking closer at where each plateau ends."""

    def at(share: float) -> Point:
        return (*point[:axis], share, *point[axis + 1 :])

    def level(one: float, other: float) -> bool:
        return _rounded(height(at(one))) == _rounded(height(at(other)))

    tried = [point[axis], *LINE]
    for line in (LINE, LINE[::-1]):
        for before, on, off in zip([line[0], *line], line, line[1:], strict=False):
            # A small attack nearly always pays, and lies just past where it does nothing.
            if (
                level(before, on)
                and not level(on, off)
                and not is_rise(height(at(on)), height(point))
            ):
                for _ in range(HALVINGS):
                    tried.append(middle := (on + off) / 2)
                    on, off = (middle, off) if level(on, middle) else (on, middle)
    return at(tried[first_highest([height(at(share)) for share in tried])])


def _simplex(height: Height, start: Point, step: float, tolerance: float) -> Point:
    from scipy.optimize import minimize

    def depth(point: Any) -> float:
        return min(-_rounded(height(tuple(point.clip(0, 1).tolist()))), 1e300)

    origin = np.array(start)
    steps = np.diag(np.where(origin > 0.5, -step, step))
    options: Any = {"initial_simplex": [origin, *(origin + steps)], "maxfev": 30 * len(start)}
    # With bounds of its own, a simplex that meets a wall would flatten against it.
    found = minimize(
        depth,
        origin,
        method="Nelder-Mead",
        options=options | {"xatol": tolerance, "fatol": math.inf},
    )
    end = tuple(found.x.clip(0, 1).tolist())
    return end if is_rise(height(start), height(end)) else start


def _rounded(height: float) -> float:
    return float(f"{round(height, 9):.8e}")
