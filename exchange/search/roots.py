"""A bracketed search for where a falling function crosses zero.

The caller keeps the loop, so searches nest without passing functions around:

    search = start(guess, low, high, stride, resolution)
    while not search.done:
        search = newton(search, f(search.at), -f'(search.at), tolerance)

The function may jump, be flat or be infinite. Where it has no root the search ends at a bound.
"""

import math
from typing import NamedTuple

from msrlab.exchange.compiled.kernel import kernel

MOST_STEPS = 200
EPSILON = 2.0**-52


class Search(NamedTuple):
    at: float  # The point to try next, and at the end the root.
    done: bool
    low: float
    high: float
    low_value: float  # NaN until a point on that side has been tried.
    high_value: float
    steepness: float  # The latest estimate of -f'.
    stride: float  # The longest step towards an infinite bound.
    resolution: float  # Points closer than this count as one.
    last_step: float
    earlier_step: float
    steps: int


@kernel
def start(guess: float, low: float, high: float, stride: float, resolution: float) -> Search:
    at, unknown = max(low, min(guess, high)), math.nan
    return Search(
        at, False, low, high, unknown, unknown, unknown, stride, resolution, math.inf, math.inf, 0
    )


@kernel
def newton(search: Search, value: float, steepness: float, tolerance: float) -> Search:
    """Take in the value at `search.at`. Within `tolerance`, finish with one last Newton step."""
    at, stride, rightwards = search.at, search.stride, value > 0
    low, low_value = (at, value) if rightwards else (search.low, search.low_value)
    high, high_value = (search.high, search.high_value) if rightwards else (at, value)
    width, resolution = high - low, search.resolution + EPSILON * abs(at)
    step = abs(value) / steepness if 0 < steepness < math.inf else math.inf
    stalling = step > 0.5 * search.earlier_step
    done = not abs(value) > tolerance or width <= 2 * resolution or search.steps == MOST_STEPS
    if done:
        step = step if step < width else 0.0
    elif not (math.isnan(low_value) or math.isnan(high_value)):
        step = max(resolution, 0.5 * width if stalling or step >= width else step)
    else:
        step = max(resolution, step, 2 * search.last_step if stalling else 0.0)
        if width == math.inf and step > stride:
            step, stride = stride, 8 * stride
        elif step >= width:
            step = _short_of_bound(step, width, resolution)
    at = at + step if rightwards else at - step
    return Search(
        at, done, low, high, low_value, high_value, steepness, stride, search.resolution,
        step, search.last_step, search.steps + 1,
    )  # fmt: skip


@kernel
def _short_of_bound(step: float, distance: float, resolution: float) -> float:
    """The same step in the logarithm of the distance, since an untried bound may be a pole."""
    if step == math.inf:
        return 0.5 * distance
    return distance - max(resolution, distance * math.exp(-step / distance))


@kernel
def secant(search: Search, value: float, first_steepness: float, tolerance: float) -> Search:
    """Like `newton`, with the slope of a chord. A chord on one side cannot straddle a kink."""
    near, near_value, far, far_value = search.low, search.low_value, search.high, search.high_value
    if not value > 0:
        near, near_value, far, far_value = far, far_value, near, near_value
    if math.isnan(near_value) or (
        math.isfinite(far_value) and abs(far - search.at) < 0.5 * abs(near - search.at)
    ):
        near, near_value = far, far_value
    if math.isnan(near_value):
        return newton(search, value, first_steepness, tolerance)
    return newton(search, value, (near_value - value) / (search.at - near), tolerance)
