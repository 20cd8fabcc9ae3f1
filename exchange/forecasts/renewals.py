"""How long an evidence account takes to reach a threshold, over independent renewals.

A renewal is given as the buyer's forecast p and the steps ln(p/q) of the account's logarithm.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.evidence import reached

Renewal: TypeAlias = tuple[Vector, Vector]

# Balances this close, in logarithms, differ only by rounding.
SAME_BALANCE = 1e-10
NEGLIGIBLE_MASS = 1e-18
FINISHED = 1e-13
MOST_BALANCES = 5_000
MOST_WORK = 60_000_000
# If the seller is right, an account this far down, in logarithms, has under 1e-9 of recovering.
HOPELESS = 21.0


class Wait(NamedTuple):
    """The law of T, the first renewal at which the balance K reaches the threshold."""

    survival: Vector
    """P(T > n) under the buyer's forecast, from n = 0 to the last renewal followed."""
    false_alarm: Vector
    """Q(T ≤ n) under the seller's, which is E_P[1/K_T; T ≤ n]."""
    log_crossing: float
    """E_P[ln K_T; T ≤ the last renewal followed]."""
    exact: bool
    """False if there were too many different balances, and near ones were merged."""


def wait_law(renewals: Iterable[Renewal], threshold: float) -> Wait:
    """Carry forward the law of the balances that have not crossed, and collect those that do.

    It stops when the renewals end, nearly all have crossed, or `MOST_WORK` balances were moved.
    """
    balances, masses = np.zeros(1), np.ones(1)
    survival, false_alarm = [1.0], [0.0]
    log_crossing, exact, work = 0.0, True, 0
    for chances, steps in renewals:
        balances, masses = np.add.outer(steps, balances).ravel(), np.outer(chances, masses).ravel()
        work += len(balances)
        crossed = reached(balances, threshold)
        log_crossing += float(masses[crossed] @ balances[crossed])
        false_alarm.append(false_alarm[-1] + float(masses[crossed] @ np.exp(-balances[crossed])))
        waiting = ~crossed & (masses > NEGLIGIBLE_MASS)
        survival.append(min(masses[waiting].sum(), survival[-1]))
        if survival[-1] < FINISHED or work > MOST_WORK:
            break
        balances, masses, coarsened = _merge(balances[waiting], masses[waiting])
        exact &= not coarsened
    return Wait(np.array(survival), np.array(false_alarm), float(log_crossing), exact)


def _merge(balances: Vector, masses: Vector) -> tuple[Vector, Vector, bool]:
    """Join equal balances, and if too many remain, near ones at their mean."""
    order = balances.argsort(kind="stable")
    balances, masses = balances[order], masses[order]
    starts = np.flatnonzero(np.diff(balances, prepend=-np.inf) > SAME_BALANCE)
    if len(starts) <= MOST_BALANCES:
        return balances[starts], np.add.reduceat(masses, starts), False
    cells = np.floor((balances - balances[0]) * (MOST_BALANCES / np.ptp(balances)))
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    totals = np.add.reduceat(masses, starts)
    return np.add.reduceat(masses * balances, starts) / totals, totals, True


def mean_wait(wait: Wait, renewal: Renewal, threshold: float) -> tuple[float, float]:
    """Bounds on E_P[T] for an unchanging renewal, from Wald's identity E[ln K_T] = D(p‖q) E[T].

    They differ only by how far the accounts still waiting may overshoot the threshold.
    """
    chances, steps = renewal
    drift = float(chances @ (np.expm1(-steps) + steps))  # Σ p ln(p/q), in terms that are all ≥ 0.
    least = wait.log_crossing + wait.survival[-1] * math.log(threshold)
    return least / drift, (least + wait.survival[-1] * steps.max()) / drift


def simulate_waits(
    renewals: Iterable[Renewal],
    threshold: float,
    runs: int,
    generator: np.random.Generator,
    *,
    seller_is_right: bool,
) -> Vector:
    """The wait in each of `runs` histories: inf where the renewals ended first."""
    waits = np.full(runs, np.inf)
    waiting, balances = np.arange(runs), np.zeros(runs)
    given_up = -HOPELESS if seller_is_right else -np.inf
    for count, (chances, steps) in enumerate(renewals, start=1):
        law = chances * np.exp(-steps) if seller_is_right else chances
        balances += steps[law.cumsum()[:-1].searchsorted(generator.random(len(waiting)), "right")]
        crossed = reached(balances, threshold)
        waits[waiting[crossed]] = count
        going_on = ~crossed & (balances > given_up)
        waiting, balances = waiting[going_on], balances[going_on]
        if not len(waiting):
            break
    return waits
