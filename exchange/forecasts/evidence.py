"""Evidence accounts: bets that start at 1 and, if a forecaster is right, expect no gain.

Such an account ever reaches 1/α with probability at most α (Ville 1939), however often one
looks. Balances are kept as natural logarithms.
"""

import math

import numpy as np

from msrlab.exchange.arrays import Flags, Vector

# Sums of logarithms round, and a balance of exactly the threshold has reached it.
SLACK = 1e-9


def log_account(first: Vector, second: Vector) -> Vector:
    """ln Π p(y)/q(y) after each question, from the chances that the two gave to each result.

    It is +inf once the second has ruled out a result, -inf once the first has, and nan once both
    have. Swapping the two negates it exactly.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.cumsum(np.log(first) - np.log(second))


def reached(log_balance: Vector, threshold: float) -> Flags:
    return log_balance >= math.log(threshold) - SLACK


def first_crossing(log_balance: Vector, threshold: float) -> int | None:
    """How many questions the account took to reach `threshold`."""
    crossed = reached(log_balance, threshold)
    return int(crossed.argmax()) + 1 if crossed.any() else None


def log_peak(log_balance: Vector) -> float:
    """The highest balance, counting the opening one."""
    return float(np.fmax.reduce(log_balance, initial=0.0))


def ville_bound(log_balance: Vector, tests: int = 1) -> float:
    """The most chance of so high a peak in any of `tests` accounts against right forecasters."""
    return min(1.0, tests * math.exp(-log_peak(log_balance)))


def better_informed(log_balance: Vector, threshold: float) -> int | None:
    """0 or 1 for the forecaster that the likelihood ratio names, or None for neither.

    The derivative test for comparing experts names one when the ratio tends to infinity or
    to 0. A finite record replaces the limit by the last balance, and infinity by `threshold`.
    """
    sides = reached(np.array([log_balance[-1], -log_balance[-1]]), threshold)
    return int(sides.argmax()) if sides.any() else None
