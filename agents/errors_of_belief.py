"""Normal errors of belief. Their size is a standard deviation in log odds.

Each outcome's log probability gets an error of its own, with half the variance, so that the log
odds of any two outcomes have the whole.
"""

import math

import numpy as np

from msrlab.agents.streams import uniform_at
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.compiled.kernel import subroutine

BY_OUTCOME = math.sqrt(0.5)
WHIMS = 2**20  # Where they start in an arrival's stream, past all that a strategy draws.


def draw_errors(size: float, rows: int, outcomes: int, random: np.random.Generator) -> Matrix:
    return size * BY_OUTCOME * random.standard_normal((rows, outcomes))


@subroutine
def add_whim(size: float, draw: np.uint64, log_belief: Vector) -> None:
    """An error for this arrival alone, by the method of Box and Muller."""
    for k in range(0, len(log_belief), 2):
        radius = size * BY_OUTCOME * math.sqrt(-2 * math.log(1 - uniform_at(draw, WHIMS + k)))
        angle = 2 * math.pi * uniform_at(draw, WHIMS + k + 1)
        log_belief[k] += radius * math.cos(angle)
        if k + 1 < len(log_belief):
            log_belief[k + 1] += radius * math.sin(angle)
