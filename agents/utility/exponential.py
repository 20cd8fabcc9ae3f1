"""Exponential utility."""

import math

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import expm1, log1p
from msrlab.exchange.compiled.intrinsics import plus
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.vectors import lowest


@kernel
def certainty_equivalent(
    log_belief: Vector, belief: Vector, wealth: Vector, tolerance: float
) -> float:
    """The certainty equivalent -τ ln Σ p exp(-w/τ), to full precision at any τ."""
    least, total = lowest(wealth), 0.0
    if math.isinf(tolerance):
        for k in range(len(wealth)):
            total += belief[k] * wealth[k]
        return total
    for k in range(len(wealth)):
        total = plus(total, belief[k] * expm1((least - wealth[k]) * (1 / tolerance)))
    if total > -0.5:
        return least - tolerance * log1p(total)
    # The worst outcome is unlikely, so 1 + total would cancel: sum the logarithms instead.
    top, total = -math.inf, 0.0
    for k in range(len(wealth)):
        top = max(top, log_belief[k] + (least - wealth[k]) / tolerance)
    for k in range(len(wealth)):
        total += math.exp(log_belief[k] + (least - wealth[k]) / tolerance - top)
    return least - tolerance * (top + math.log(total))


@entry
def _certainty_equivalent(
    log_belief: Vector, belief: Vector, wealth: Vector, tolerance: float
) -> float:
    return certainty_equivalent(log_belief, belief, wealth, tolerance)


def certainty_equivalent_from_python(log_belief: Vector, wealth: Vector, tolerance: float) -> float:
    """The sure amount that is as good as `wealth` by outcome. `log_belief` is normalised."""
    logs = np.array(log_belief, dtype=float)
    return _certainty_equivalent(
        logs, np.exp(logs), np.array(wealth, dtype=float), float(tolerance)
    )
