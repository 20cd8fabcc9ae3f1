"""What a contract's terms pay on two declared forecasts, from the definitions of the rules."""

import math
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.scenario.contracts.plan import ContractPlan

# Of the longest distance. The solver of linear programmes is no more exact.
TRANSPORT_TOLERANCE = 1e-6


def stage_payments(plan: ContractPlan, buyer: Vector, seller: Vector) -> Matrix:
    """By stage and band, for one size. Not for the transport rule, which can have many answers."""
    count = len(buyer)
    known = [np.zeros(count), *plan.terms.observation.early, np.arange(count)]
    paid = np.zeros((len(known) - 1, count))
    for stage, row in enumerate(paid):
        for history in set(known[stage].tolist()):
            still = known[stage] == history
            _, answer = np.unique(known[stage + 1][still], return_inverse=True)
            p, q = (_given(np.bincount(answer, forecast[still])) for forecast in (buyer, seller))
            row[still] = _units(plan, p, q)[answer]
    with np.errstate(over="ignore"):
        return _as_money(plan, paid)


def _given(weights: Any) -> Vector:
    return np.asarray(weights / weights.sum() if weights.any() else (weights + 1) / len(weights))


def _units(plan: ContractPlan, p: Vector, q: Vector) -> Vector:
    rule: Any = plan.terms.rule
    name, happens = plan.spec.rule, np.eye(len(p))
    if name == "brier":
        return np.asarray(((q - happens) ** 2 - (p - happens) ** 2).sum(axis=1) / 2)
    if name == "ranked":
        errors = [np.cumsum(forecast - happens, axis=1)[:, :-1] ** 2 for forecast in (q, p)]
        return np.asarray((errors[0] - errors[1]) @ rule.weights)
    with np.errstate(all="ignore"):
        units = {
            "log": rule.scale * (np.log(p) - np.log(q)),
            "ratio": (p - q) / q,
            "hellinger": 1 - np.sqrt(q) / np.sqrt(p),
        }
    return np.where(p == q, 0.0, units[name])


def _as_money(plan: ContractPlan, units: Matrix) -> Matrix:
    spec = plan.spec
    money: Matrix = np.clip(spec.unit * units, -spec.cap, spec.cap)
    if spec.form == "option":
        return np.maximum(money - spec.strike, 0.0)
    return np.maximum(money, -(spec.principal or math.inf))


def is_transport_schedule(
    plan: ContractPlan, buyer: Vector, seller: Vector, paid: Vector, doubt: float
) -> bool:
    """Whether some best schedule under the distances comes to `paid`, once it is limited."""
    from scipy.optimize import linprog
    from scipy.sparse import eye_array

    rule: Any = plan.terms.rule
    if rule.distances.ndim == 1:
        order = np.argsort(rule.distances)
        one, other = np.r_[order[1:], order[:-1]], np.r_[order[:-1], order[1:]]
        apart = np.abs(rule.distances[one] - rule.distances[other])
    else:
        one, other = np.nonzero(~np.eye(len(paid), dtype=bool))
        apart = rule.distances[one, other]
    longest, pick = apart.max() or 1.0, eye_array(len(paid), format="csr")
    least, most = _as_money(plan, np.array([-math.inf, math.inf]))
    low = np.where(paid <= least + doubt, -math.inf, paid - doubt)
    high = np.where(paid >= most - doubt, math.inf, paid + doubt)
    bounds = (np.column_stack([low, high]) + plan.spec.strike) / (plan.spec.unit * longest)
    problem: Any = {"c": seller - buyer, "A_ub": pick[one] - pick[other], "b_ub": apart / longest}
    held = linprog(**problem, bounds=bounds)
    free = linprog(**problem, bounds=(0, len(paid)))
    within_limits = least - doubt <= paid.min() and paid.max() <= most + doubt
    return bool(within_limits and held.success and held.fun <= free.fun + TRANSPORT_TOLERANCE)
