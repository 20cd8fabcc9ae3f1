"""The outcome manipulator's choice: whether to pay for a different result."""

from typing import NamedTuple

import numpy as np

from msrlab.agents.strategies.traits import Traits
from msrlab.agents.utility.exponential import certainty_equivalent_from_python
from msrlab.exchange.arrays import Vector


class Tampering(NamedTuple):
    target: int
    success: float  # The chance that the attempt works.
    record_only: bool  # Then shares pay on the target, while exposures follow what happened.


def worth_of(
    tampering: Tampering, log_belief: Vector, exposure: Vector, payoff: Vector, tolerance: float
) -> float:
    """The most that it would pay to try. It decides before the result is known."""
    target, honest = tampering.target, exposure + payoff
    rigged = payoff[target] + (
        exposure if tampering.record_only else 0 * exposure + exposure[target]
    )
    chances = np.array([1 - tampering.success, tampering.success])
    values = np.array(
        [certainty_equivalent_from_python(log_belief, w, tolerance) for w in (honest, rigged)]
    )
    possible = chances > 0
    tried = certainty_equivalent_from_python(np.log(chances[possible]), values[possible], tolerance)
    return float(tried - values[0])


TRAITS = Traits(attacks=True, tampers=True)
