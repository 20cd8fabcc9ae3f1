"""Maximising a function on the unit cube without derivatives.

An attacker's gain has plateaus, where a limit binds, and cliffs, where a payment has a threshold.
So a scan of the whole cube comes first, then compass search (Hooke and Jeeves 1961) from its best.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

Point: TypeAlias = tuple[float, ...]
Height: TypeAlias = Callable[[Point], float]

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19)
SCANNED = 12  # For each dimension.
STARTS = 4
MOST_CORNERS = 16
FIRST_STEP, LAST_STEP = 1 / 4, 1 / 1024
ROUGH_STEP = 1 / 16  # Rival starts are followed only this far.
NOISE = 1e-9  # A smaller rise is rounding.


def climb(height: Height, dimensions: int) -> Point:
    """`height` is asked about some points more than once, so it should remember its answers."""
    corners = itertools.product((1.0, 0.0), repeat=dimensions)
    scan = [*_halton(dimensions), *itertools.islice(corners, MOST_CORNERS)]
    peaks = []
    for _ in range(STARTS if dimensions > 1 else 1):
        start = scan.pop(first_highest([height(point) for point in scan]))
        peaks.append(_compass(height, start, FIRST_STEP, ROUGH_STEP))
    best = peaks[first_highest([height(peak) for peak in peaks])]
    return _compass(height, best, ROUGH_STEP / 2, LAST_STEP)


def first_highest(heights: Sequence[float]) -> int:
    """On a plateau the order decides. Rounding must not, since it differs between processors."""
    top = max(heights)
    return next(at for at, each in enumerate(heights) if not _is_rise(each, top))


def _halton(dimensions: int) -> Iterator[Point]:
    """Points that fill the cube evenly (Halton 1960)."""
    for index in range(1, SCANNED * dimensions + 1):
        yield tuple(_mirrored(index, base) for base in PRIMES[:dimensions])


def _mirrored(index: int, base: int) -> float:
    return (index % base + _mirrored(index // base, base)) / base if index else 0.0


def _compass(height: Height, point: Point, step: float, last: float) -> Point:
    moves = list(_moves(len(point)))
    while step >= last:
        for move in moves:
            trial = _inside([x + step * way for x, way in zip(point, move, strict=True)])
            if _is_rise(height(point), height(trial)):
                point = trial
                moves.insert(0, moves.pop(moves.index(move)))  # What paid is tried first.
                break
        else:
            step /= 2
    return point


def _moves(dimensions: int) -> Iterator[list[int]]:
    """Along one axis, then along two: more accounts pay only together with a higher price."""
    for count in (1, 2):
        for axes in itertools.combinations(range(dimensions), count):
            for signs in itertools.product((1, -1), repeat=count):
                ways = dict(zip(axes, signs, strict=True))
                yield [ways.get(axis, 0) for axis in range(dimensions)]


def _inside(point: list[float]) -> Point:
    return tuple(min(max(x, 0.0), 1.0) for x in point)


def _is_rise(before: float, after: float) -> bool:
    return after - before > NOISE * max(1.0, abs(after))
